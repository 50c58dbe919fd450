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

// `row` may be read one pixel beyond each end. Magnitudes are multiplied by `unit`.
void gradients(const float* above, const float* row, const float* below, int width, float unit,
               int16_t* magnitudes, int16_t* directions) {
  const hn::Rebind<int16_t, Floats> half;
  for (int x = 0; x < width; x += kWidth) {
    const Vf dx = load(row + x + 1) - load(row + x - 1);
    const Vf dy = load(below + x) - load(above + x);
    store_rounded(hn::Sqrt(hn::MulAdd(dx, dx, dy * dy)) * splat(unit), magnitudes + x);

    // Count the boundaries passed within a quadrant, at 10, 30, 50 and 70 degrees; then unfold.
    const Vf run = hn::Abs(dx);
    const Vf rise = hn::Abs(dy);
    Vf bin = splat(0);
    SALIENCY_UNROLL
    for (const float slope : {0.17632698F, 0.57735027F, 1.19175359F, 2.74747742F}) {
      bin = hn::IfThenElse(rise > run * splat(slope), bin + splat(1), bin);
    }
    bin = hn::IfThenElse(dx < splat(0), splat(kUnsigned) - bin, bin);
    bin = hn::IfThenElse(hn::And(dy < splat(0), bin > splat(0)), splat(kDirections) - bin, bin);
    hn::StoreU(hn::DemoteTo(half, hn::NearestInt(bin)), half, directions + x);
  }
}

// Shares a band of rows between the cell row above it, which that finishes, and the one below.
template <int kCell>
HWY_INLINE void share_rows(const int16_t* band, ptrdiff_t stride, int16_t* sums) {
  for (ptrdiff_t x = 0; x < stride; x += ptrdiff_t{2} * kWidth) {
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

void share_band(const int16_t* band, int cell, int stride, int16_t* sums) {
  cell == 8 ? share_rows<8>(band, stride, sums) : share_rows<4>(band, stride, sums);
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
          const Vf a = hn::Min(one * norms[block], splat(0.2F));
          const Vf b = hn::Min(opposite * norms[block], splat(0.2F));
          sums = {sums[0] + a, sums[1] + b, sums[2] + hn::Min(a + b, splat(0.2F))};
          texture[block] = texture[block] + a + b;
        }
        SALIENCY_UNROLL
        for (size_t k = 0; k < 3; ++k) store(sums[k] * splat(0.5F), out + (d + k * kUnsigned) * pitch);
      }
      SALIENCY_UNROLL
      for (size_t block = 0; block < 4; ++block) {
        store(texture[block] * splat(0.2357F), out + (kDirections + kUnsigned + block) * pitch);
      }
    }
  }
}

}  // namespace
}  // namespace saliency::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saliency {

HWY_EXPORT(gradients);
HWY_EXPORT(share_band);
HWY_EXPORT(normalise_blocks);

void Hog::gather(const Planes& luma, int cell) {
  // A column's weights sum to `cell`, and a magnitude is at most 1.8 in a picture that overshoots
  // its range, so this keeps the sums within 15 bits.
  constexpr float kUnit = 16384;
  const int width = luma.width();
  if (luma.size() != luma_size_ || histograms_.width() * cell != width) {
    across_ = RowFilter<int16_t>(triangle_filter(width, width / cell), 1 / kUnit);
    luma_size_ = luma.size();
  }
  histograms_.reshape({width / cell, luma.height() / cell}, kDirections);
  const ptrdiff_t stride = round_up(width, 2 * kLanes);
  float* row = grow(padded_row_, stride + 2 * ptrdiff_t{kLanes}) + kLanes;
  int16_t* band = grow(band_, stride * 2 * cell);
  int16_t* sums = grow(sums_, stride * 2 * kDirections);
  std::fill_n(sums + kDirections * stride, kDirections * stride, 0);

  for (int below = 0; below <= histograms_.height(); ++below) {
    for (int r = 0; r < cell; ++r) {
      const int y = std::clamp(below * cell - cell / 2 + r, 0, luma.height() - 1);
      std::ranges::copy(luma.line(y), row);
      row[-1] = row[0];
      row[width] = row[width - 1];
      SALIENCY_DISPATCH(gradients)
      (luma.clamped_row(y - 1), row, luma.clamped_row(y + 1), width, kUnit / static_cast<float>(cell),
       band + r * stride, band + (cell + r) * stride);
    }
    SALIENCY_DISPATCH(share_band)(band, cell, static_cast<int>(stride), sums);
    if (below == 0) continue;
    across_.apply(sums, static_cast<int>(stride), kDirections, histograms_.row(below - 1),
                  static_cast<int>(histograms_.pitch()));
  }
}

void Hog::compute(const Planes& luma, Planes& cells, int first) {
  gather(luma, luma.width() / cells.width());
  energy_.reshape({cells.stride() + 2, cells.height()});
  SALIENCY_DISPATCH(normalise_blocks)(histograms_, energy_, cells, first);
}

}  // namespace saliency
#endif
