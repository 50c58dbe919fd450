// SPDX-License-Identifier: LGPL-2.1-or-later

#include "importance/contrast.h"

#include "importance/offset_grid.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "importance/contrast.cpp"
#include <hwy/foreach_target.h>

#include "core/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace saliency::HWY_NAMESPACE {
namespace {

template <typename Sample>
HWY_INLINE void measure(const Luma& luma, Contrast& contrast) {
  constexpr int kRows = kContrastBlock / 2;
  constexpr float kSamples = kRows * kContrastBlock;
  const hn::Rebind<Sample, Floats> stored;
  const float scale = 1.F / static_cast<float>(1 << 2 * (luma.depth - 8));
  // Samples are counted from mid gray, so that the sums of squares keep their precision.
  const Vi middle = hn::Set(kI32, 1 << (luma.depth - 1));
  const auto levels = [&](const Sample* from) HWY_ATTR {
    return hn::ConvertTo(kF32, hn::PromoteTo(kI32, hn::LoadU(stored, from)) - middle);
  };
  for (int y = 0; y < contrast.variance.height(); ++y) {
    const int top = std::max(std::min(y * kContrastBlock, luma.size.height - kContrastBlock), 0);
    std::array<const Sample*, kRows> rows;
    for (int i = 0; i < kRows; ++i) {
      rows[i] = reinterpret_cast<const Sample*>(
          luma.samples + std::min(top + 2 * i, luma.size.height - 1) * luma.stride);
    }
    for (int x = 0; x < contrast.variance.width(); ++x) {
      const int left = std::min(x * kContrastBlock, luma.size.width - kContrastBlock - 1);
      Vf sum = splat(0);
      Vf squares = splat(0);
      Vf steps = splat(0);
      SALIENCY_UNROLL
      for (const Sample* row : rows) {
        SALIENCY_UNROLL
        for (int i = 0; i < kContrastBlock; i += kWidth) {
          const Vf level = levels(row + left + i);
          const Vf step = levels(row + left + i + 1) - level;
          steps = hn::MulAdd(step, step, steps);
          sum = sum + level;
          squares = hn::MulAdd(level, level, squares);
        }
      }
      const float mean = lane_sum(sum) / kSamples;
      contrast.sharpness.at(x, y) = scale * lane_sum(steps) / kSamples;
      contrast.variance.at(x, y) =
          scale * std::max(lane_sum(squares) / kSamples - mean * mean, 0.F);
    }
  }
}

void measure_any(const Luma& luma, Contrast& contrast) {
  if (luma.depth > 8) {
    measure<uint16_t>(luma, contrast);
  } else {
    measure<uint8_t>(luma, contrast);
  }
}

}  // namespace
}  // namespace saliency::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saliency {

HWY_EXPORT(measure_any);

void measure_contrast(const Luma& luma, Contrast& contrast) {
  contrast.variance.reshape(blocks_over(luma.size, kContrastBlock));
  contrast.sharpness.reshape(contrast.variance.size());
  if (luma.samples == nullptr || luma.size.width <= kContrastBlock) {
    contrast.variance.fill(0);
    contrast.sharpness.fill(0);
  } else {
    SALIENCY_DISPATCH(measure_any)(luma, contrast);
  }
}

}  // namespace saliency
#endif
