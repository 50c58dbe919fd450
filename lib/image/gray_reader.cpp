// SPDX-License-Identifier: LGPL-2.1-or-later

#include "image/gray_reader.h"

#include <cmath>
#include <cstring>

#include "core/plane_math.h"
#include "image/colour.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "image/gray_reader.cpp"
#include <hwy/foreach_target.h>

#include "core/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace saliency::HWY_NAMESPACE {
namespace {

template <typename Sample>
HWY_INLINE void add_samples(const uint8_t* row, int count, float black, float weight, float* sums) {
  const hn::Rebind<Sample, Floats> samples;
  const hn::Repartition<uint8_t, decltype(samples)> bytes;
  const auto add = [&](const uint8_t* from, float* to) HWY_ATTR {
    const Vi levels = hn::PromoteTo(kI32, hn::BitCast(samples, hn::LoadU(bytes, from)));
    store(hn::MulAdd(hn::ConvertTo(kF32, levels) - splat(black), splat(weight), load(to)), to);
  };
  size_t x = 0;
  for (; x + kWidth <= static_cast<size_t>(count); x += kWidth)
    add(row + x * sizeof(Sample), sums + x);
  if (x == static_cast<size_t>(count)) return;
  std::array<uint8_t, kWidth * sizeof(Sample)> tail{};
  std::memcpy(tail.data(), row + x * sizeof(Sample), (count - x) * sizeof(Sample));
  add(tail.data(), sums + x);
}

// sums += weight * (row - black)
void add_row(const uint8_t* row, int count, int bytes, float black, float weight, float* sums) {
  if (bytes == 1) {
    add_samples<uint8_t>(row, count, black, weight, sums);
  } else {
    add_samples<uint16_t>(row, count, black, weight, sums);
  }
}

}  // namespace
}  // namespace saliency::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saliency {

HWY_EXPORT(add_row);

void GrayReader::plan(const FrameLayout& layout, const Rect& visible) {
  constexpr double kMostCells = 128 * 72;  // More keeps finer detail, and slows every use of a map.
  layout_ = layout;
  visible_ = visible;
  const double shrink =
      std::min(1.0, std::sqrt(kMostCells / static_cast<double>(visible.size().area())));
  const auto side = [shrink](int pixels) {
    return std::clamp(static_cast<int>(std::lround(pixels * shrink)), 1, kMaxMapSide);
  };
  cells_ = {side(visible.width), side(visible.height)};
  down_ = area_filter(visible.height, cells_.height);

  // Rows are summed as they are stored. The filter along them then picks out or mixes the luma.
  const PixelFormat& format = *layout.format;
  samples_ = format.samples_of(visible, 0);
  Filter luma{samples_.width, std::vector<Filter::Taps>(visible.width)};
  for (int x = 0; x < visible.width; ++x) {
    for (int c = 0; c < (format.rgb ? 3 : 1); ++c) {
      const Component& component = format.components[c];
      luma.outputs[x].add((visible.x + x) * component.step + component.offset - samples_.x,
                          format.rgb ? kLumaWeights[c] : 1);
    }
  }
  across_ = RowFilter<float>(area_filter(visible.width, cells_.width).after(luma));
}

void GrayReader::read(const Frame& frame, Planes& values) {
  if (frame.layout != layout_ || frame.visible() != visible_) plan(frame.layout, frame.visible());
  const ptrdiff_t bytes = layout_.format->sample_bytes();
  const float black = layout_.range(0).zero;
  sums_.reshape({samples_.width, cells_.height});
  sums_.fill(0);
  for (int cell = 0; cell < cells_.height; ++cell) {
    int y = samples_.y + down_.outputs[cell].first;
    for (const float weight : down_.outputs[cell].weights) {
      SALIENCY_DISPATCH(add_row)(frame.row(0, y++) + samples_.x * bytes, samples_.width,
                                 static_cast<int>(bytes), black, weight, sums_.row(cell));
    }
  }
  values.reshape(cells_);
  across_.apply(sums_.row(0), sums_.stride(), cells_.height, values.row(0), values.stride());
  for (int y = 0; y < cells_.height; ++y) {
    for (float& value : values.line(y)) value = std::max(value, 0.F);
  }
  normalise_mean(values);
}

}  // namespace saliency
#endif
