// SPDX-License-Identifier: LGPL-2.1-or-later

#include "features/pixels.h"

#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "features/pixels.cpp"
#include <hwy/foreach_target.h>

#include "core/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace saliency::HWY_NAMESPACE {
namespace {

// Added to a cell's deviation before dividing by it. More damps noise, and faint texture with it.
constexpr float kDeviationFloor = 0.04F;

// Splits the samples of kWidth neighbouring cells by their column within the cell.
template <typename Read>
HWY_INLINE std::array<Vf, 4> by_column(const Read& read) {
  const Vf a = read(0);
  const Vf b = read(kWidth);
  const Vf c = read(2 * kWidth);
  const Vf d = read(3 * kWidth);
  const Vf even_low = hn::ConcatEven(kF32, b, a);
  const Vf even_high = hn::ConcatEven(kF32, d, c);
  const Vf odd_low = hn::ConcatOdd(kF32, b, a);
  const Vf odd_high = hn::ConcatOdd(kF32, d, c);
  return {hn::ConcatEven(kF32, even_high, even_low), hn::ConcatEven(kF32, odd_high, odd_low),
          hn::ConcatOdd(kF32, even_high, even_low), hn::ConcatOdd(kF32, odd_high, odd_low)};
}

void normalised_patches(const Planes& luma, Planes& cells, int first) {
  const size_t pitch = cells.pitch();
  for (int y = 0; y < cells.height(); ++y) {
    for (ptrdiff_t x = 0; x < cells.width(); x += kWidth) {
      std::array<Vf, 16> samples;
      Vf mean = splat(0);
      SALIENCY_UNROLL
      for (int r = 0; r < 4; ++r) {
        const float* row = luma.row(4 * y + r) + 4 * x;
        const auto columns = by_column([row](int at) HWY_ATTR { return load(row + at); });
        SALIENCY_UNROLL
        for (int c = 0; c < 4; ++c) samples[4 * r + c] = columns[c];
        mean = mean + ((columns[0] + columns[1]) + (columns[2] + columns[3])) * splat(1.F / 16);
      }
      Vf squares = splat(0);
      SALIENCY_UNROLL
      for (Vf& sample : samples) {
        sample = sample - mean;
        squares = hn::MulAdd(sample, sample, squares);
      }
      const Vf deviation = hn::Sqrt(squares * splat(1.F / 16));
      const Vf gain = splat(1) / (deviation + splat(kDeviationFloor));
      float* out = cells.row(y, first) + x;
      SALIENCY_UNROLL
      for (size_t i = 0; i < 16; ++i) store(samples[i] * gain, out + i * pitch);
      store(hn::Sqrt(deviation), out + 16 * pitch);
    }
  }
}

void differences(const Planes& luma, const Planes& other, Planes& cells) {
  const ptrdiff_t stride = luma.stride();
  for (int y = 0; y < cells.height(); ++y) {
    for (ptrdiff_t x = 0; x < cells.width(); x += kWidth) {
      const float* one = luma.row(4 * y) + 4 * x;
      const float* two = other.row(4 * y) + 4 * x;
      const auto columns = by_column([=](int at) HWY_ATTR {
        Vf sum = splat(0);
        for (int r = 0; r < 4; ++r) {
          sum = sum + hn::Abs(load(one + r * stride + at) - load(two + r * stride + at));
        }
        return sum;
      });
      store(((columns[0] + columns[1]) + (columns[2] + columns[3])) * splat(1.F / 16),
            cells.row(y) + x);
    }
  }
}

}  // namespace
}  // namespace saliency::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saliency {

HWY_EXPORT(normalised_patches);
HWY_EXPORT(differences);

void pixel_features(const Planes& luma, Planes& cells, int first) {
  SALIENCY_DISPATCH(normalised_patches)(luma, cells, first);
}

void cell_differences(const Planes& luma, const Planes& other, Planes& cells) {
  cells.reshape({luma.width() / kPatchSide, luma.height() / kPatchSide});
  SALIENCY_DISPATCH(differences)(luma, other, cells);
}

}  // namespace saliency
#endif
