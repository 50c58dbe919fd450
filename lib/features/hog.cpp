// SPDX-License-Identifier: LGPL-2.1-or-later

#include "features/hog.h"

#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "features/hog.cpp"
#include <hwy/foreach_target.h>

#include "core/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace saliency::HWY_NAMESPACE {
namespace {

constexpr int kDirections = Hog::kDirections;
constexpr int kUnsigned = kDirections / 2;

// The fixed-point value of a gradient of 1. A column's weights sum to the cell's side, and a
// magnitude is at most 1.8 in a picture that overshoots its range, so the sums stay within 15 bits.
constexpr float kUnit = 16384;

// From Felzenszwalb's HOG: where a normalised bin is clipped, so that no one edge dominates, and
// the gains of a sum over 4 blocks and of one over 18 directions, 1 / sqrt(4) and 1 / sqrt(18).
constexpr float kClip = 0.2F;
constexpr float kDirectionGain = 0.5F;
constexpr float kTextureGain = 0.2357F;

// The nearest of the 18 directions to a gradient. It counts the boundaries passed within the first
// quadrant, at 10, 30, 50 and 70 degrees, and then mirrors the bin into the gradient's quadrant.
// The factors are the tangents of the first two angles and the cotangents of the others.
HWY_INLINE Vs direction_of(Vs dx, Vs dy) {
  const Vs zero = hn::Zero(kI16);
  const Vs run = hn::Abs(dx);
  const Vs rise = hn::Abs(dy);
  const auto times = [](Vs value, float tangent) HWY_ATTR {
    return hn::MulFixedPoint15(value, hn::Set(kI16, static_cast<int16_t>(tangent * 32768)));
  };
  Vs bin = zero;
  SALIENCY_UNROLL
  for (const auto passed : {rise > times(run, 0.17632698F), rise > times(run, 0.57735027F),
                            times(rise, 0.83909963F) > run, times(rise, 0.36397023F) > run}) {
    bin = bin - hn::VecFromMask(kI16, passed);
  }
  bin = hn::IfThenElse(dx < zero, hn::Set(kI16, kUnsigned) - bin, bin);
  return hn::IfThenElse(hn::And(dy<zero, bin> zero), hn::Set(kI16, kDirections) - bin, bin);
}

void gradients(const Planes& luma, int y, int cell, int16_t* magnitudes, int16_t* directions) {
  const float* above = luma.clamped_row(y - 1);
  const float* row = luma.row(y);
  const float* below = luma.clamped_row(y + 1);
  const int width = luma.width();
  const Vf share = splat(1 / static_cast<float>(cell));
  for (int x = 0; x < width; x += 2 * kWidth) {
    std::array<Vf, 2> dx;
    std::array<Vf, 2> dy;
    std::array<Vf, 2> length;
    SALIENCY_UNROLL
    for (int half = 0; half < 2; ++half) {
      const int at = x + half * kWidth;
      const auto [left, right] = load_beside(row, at, width);
      dx[half] = (right - left) * splat(kUnit);
      dy[half] = (load(below + at) - load(above + at)) * splat(kUnit);
      length[half] = hn::Sqrt(hn::MulAdd(dx[half], dx[half], dy[half] * dy[half])) * share;
    }
    hn::Store(narrowed(length[0], length[1]), kI16, magnitudes + x);
    hn::Store(direction_of(narrowed(dx[0], dx[1]), narrowed(dy[0], dy[1])), kI16, directions + x);
  }
}

// The vertical half of the bilinear binning. It splits the gradients of a band of rows between the
// row of cells above, which is then complete, and the row of cells below.
template <int kCell>
HWY_INLINE void bin_rows(const int16_t* band, int width, ptrdiff_t stride, int16_t* sums) {
  for (ptrdiff_t x = 0; x < width; x += ptrdiff_t{2} * kWidth) {
    std::array<Vs, kCell> whole;
    std::array<Vs, kCell> lower;
    std::array<Vs, kCell> direction;
    SALIENCY_UNROLL
    for (int r = 0; r < kCell; ++r) {
      whole[r] = hn::Load(kI16, band + r * stride + x);
      lower[r] = hn::MulFixedPoint15(whole[r], hn::Set(kI16, (2 * r + 1) * 16384 / kCell));
      direction[r] = hn::Load(kI16, band + (kCell + r) * stride + x);
    }
    for (int16_t d = 0; d < kDirections; ++d) {
      int16_t* pending = sums + (kDirections + d) * stride + x;
      Vs all = hn::Load(kI16, pending);
      Vs next = hn::Zero(kI16);
      SALIENCY_UNROLL
      for (int r = 0; r < kCell; ++r) {
        const auto chosen = direction[r] == hn::Set(kI16, d);
#if HWY_TARGET <= HWY_AVX3
        all = hn::IfThenElse(chosen, all + whole[r], all);  // One masked addition.
        next = hn::IfThenElse(chosen, next + lower[r], next);
#else
        all = all + hn::IfThenElseZero(chosen, whole[r]);
        next = next + hn::IfThenElseZero(chosen, lower[r]);
#endif
      }
      hn::Store(all - next, kI16, sums + d * stride + x);
      hn::Store(next, kI16, pending);
    }
  }
}

HWY_INLINE Vf add_neighbours(Vf low, Vf high) {
  return hn::ConcatEven(kF32, high, low) + hn::ConcatOdd(kF32, high, low);
}

// The horizontal half. It splits each column's sums between the two nearest cells, and writes them
// as row `y` of the histograms.
template <int kCell>
HWY_INLINE void bin_columns(int16_t* sums, int width, ptrdiff_t stride, Planes& histograms, int y) {
  HWY_ALIGN std::array<int16_t, 8> ramp{};
  for (int i = 0; i < 8; ++i) ramp[i] = static_cast<int16_t>(2 * (i % kCell) + 1);
  const Vs rising = hn::LoadDup128(kI16, ramp.data());
  const Vs falling = hn::Set(kI16, 2 * kCell) - rising;
  for (int16_t* row = sums; row < sums + kDirections * stride; row += stride) {
    std::fill_n(row - kCell / 2, kCell / 2, row[0]);
    std::fill_n(row + width, kCell / 2, row[width - 1]);
  }
  for (int d = 0; d < kDirections; ++d) {
    const int16_t* in = sums + d * stride - kCell / 2;
    float* out = histograms.row(y, d);
    for (int x = 0; x < width / kCell; x += kWidth) {
      std::array<Vf, kCell / 2> parts;
      SALIENCY_UNROLL
      for (Vf& part : parts) {
        PairSum sum;
        sum.clear();
        sum.add(hn::LoadU(kI16, in), rising);
        sum.add(hn::LoadU(kI16, in + kCell), falling);
        part = sum.total();
        in += ptrdiff_t{2} * kWidth;
      }
      Vf cells = add_neighbours(parts[0], parts[1]);
      if constexpr (kCell == 8) cells = add_neighbours(cells, add_neighbours(parts[2], parts[3]));
      store(cells * splat(1 / (kUnit * 2 * kCell * kCell)), out + x);
    }
  }
}

// `sums` is the finished cell row, then the next one, by direction and pixel column.
template <int kCell>
void bin_cells(const Planes& luma, ptrdiff_t stride, int16_t* band, int16_t* sums,
               Planes& histograms) {
  std::fill_n(sums + kDirections * stride, kDirections * stride, 0);
  for (int below = 0; below <= histograms.height(); ++below) {
    for (int r = 0; r < kCell; ++r) {
      const int y = std::clamp(below * kCell - kCell / 2 + r, 0, luma.height() - 1);
      gradients(luma, y, kCell, band + r * stride, band + (kCell + r) * stride);
    }
    bin_rows<kCell>(band, luma.width(), stride, sums);
    if (below > 0) bin_columns<kCell>(sums, luma.width(), stride, histograms, below - 1);
  }
}

void build_histograms(const Planes& luma, Buffer<int16_t>& band, Buffer<int16_t>& sums,
                      Planes& histograms) {
  constexpr ptrdiff_t kMargin = ptrdiff_t{2} * kLanes;
  const int cell = luma.width() / histograms.width();
  const ptrdiff_t stride = round_up(luma.width(), kMargin) + kMargin;
  (cell == 8 ? bin_cells<8>
             : bin_cells<4>)(luma, stride, grow(band, stride * 2 * cell),
                             grow(sums, stride * 2 * kDirections + kMargin) + kMargin, histograms);
}

// `energy` is two cells wider than the histograms: it repeats their edges.
void measure_energy(const Planes& histograms, Planes& energy) {
  const int width = histograms.width();
  for (int y = 0; y < histograms.height(); ++y) {
    float* out = energy.row(y) + 1;
    for (int x = 0; x < width; x += kWidth) {
      Vf sum = splat(0);
      for (int d = 0; d < kUnsigned; ++d) {
        const Vf both = load(histograms.row(y, d) + x) + load(histograms.row(y, d + kUnsigned) + x);
        sum = hn::MulAdd(both, both, sum);
      }
      store(sum, out + x);
    }
    out[-1] = out[0];
    out[width] = out[width - 1];
  }
}

void normalise_blocks(const Planes& histograms, Planes& energy, Planes& cells, int first) {
  measure_energy(histograms, energy);
  const size_t pitch = cells.pitch();
  for (int y = 0; y < cells.height(); ++y) {
    for (int x = 0; x < cells.width(); x += kWidth) {
      std::array<Vf, 4> norms;
      std::array<Vf, 4> texture;
      SALIENCY_UNROLL
      for (int block = 0; block < 4; ++block) {
        const float* upper = energy.clamped_row(y - 1 + block / 2) + x + block % 2;
        const float* lower = energy.clamped_row(y + block / 2) + x + block % 2;
        norms[block] = splat(1) / hn::Sqrt(load(upper) + load(upper + 1) + load(lower) +
                                           load(lower + 1) + splat(Hog::kEnergyFloor));
        texture[block] = splat(0);
      }
      const float* in = histograms.row(y) + x;
      float* out = cells.row(y, first) + x;
      for (size_t d = 0; d < kUnsigned; ++d) {
        const Vf one = load(in + d * pitch);
        const Vf opposite = load(in + (d + kUnsigned) * pitch);
        std::array<Vf, 3> sums{splat(0), splat(0), splat(0)};
        SALIENCY_UNROLL
        for (int block = 0; block < 4; ++block) {
          const Vf a = hn::Min(one * norms[block], splat(kClip));
          const Vf b = hn::Min(opposite * norms[block], splat(kClip));
          sums = {sums[0] + a, sums[1] + b, sums[2] + hn::Min(a + b, splat(kClip))};
          texture[block] = texture[block] + a + b;
        }
        SALIENCY_UNROLL
        for (size_t k = 0; k < 3; ++k)
          store(sums[k] * splat(kDirectionGain), out + (d + k * kUnsigned) * pitch);
      }
      SALIENCY_UNROLL
      for (size_t block = 0; block < 4; ++block) {
        store(texture[block] * splat(kTextureGain),
              out + (kDirections + kUnsigned + block) * pitch);
      }
    }
  }
}

}  // namespace
}  // namespace saliency::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saliency {

HWY_EXPORT(build_histograms);
HWY_EXPORT(normalise_blocks);

void Hog::compute(const Planes& luma, Planes& cells, int first) {
  histograms_.reshape(cells.size(), kDirections);
  SALIENCY_DISPATCH(build_histograms)(luma, band_, sums_, histograms_);
  energy_.reshape({cells.stride() + 2, cells.height()});
  SALIENCY_DISPATCH(normalise_blocks)(histograms_, energy_, cells, first);
}

}  // namespace saliency
#endif
