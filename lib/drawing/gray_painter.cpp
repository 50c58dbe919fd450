// SPDX-License-Identifier: LGPL-2.1-or-later

#include "drawing/gray_painter.h"

#include <array>
#include <cmath>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "drawing/gray_painter.cpp"
#include <hwy/foreach_target.h>

#include "core/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace saliency::HWY_NAMESPACE {
namespace {

template <typename Level>
HWY_INLINE void paint_levels(const Planes& rows, const Filter::Taps& taps, float gain,
                             uint8_t* out) {
  const hn::Rebind<Level, Floats> levels;
  const hn::Repartition<uint8_t, decltype(levels)> bytes;
  const ptrdiff_t width = rows.width();
  const ptrdiff_t stride = rows.stride();
  const float* first = rows.row(taps.first);
  const std::span<const float> weights = taps.weights;
  const auto run = [&](const auto& value_at) HWY_ATTR {
    const auto at = [&](ptrdiff_t x) HWY_ATTR {
      return hn::BitCast(bytes, hn::DemoteTo(levels, hn::NearestInt(value_at(x))));
    };
    ptrdiff_t x = 0;
    for (; x + kWidth <= width; x += kWidth) hn::StoreU(at(x), bytes, out + x * sizeof(Level));
    if (x == width) return;
    std::array<uint8_t, kWidth * sizeof(Level)> tail{};
    hn::StoreU(at(x), bytes, tail.data());
    std::memcpy(out + x * sizeof(Level), tail.data(), (width - x) * sizeof(Level));
  };
  if (weights.size() == 2) {  // Nearly every row of an enlargement.
    const Vf upper = splat(weights[0] * gain);
    const Vf lower = splat(weights[1] * gain);
    run([&](ptrdiff_t x) HWY_ATTR {
      return hn::MulAdd(load(first + x), upper, load(first + stride + x) * lower);
    });
    return;
  }
  run([&](ptrdiff_t x) HWY_ATTR {
    Vf sum = splat(0);
    for (const float weight : weights) {
      sum = hn::MulAdd(load(first + x), splat(weight * gain), sum);
      x += stride;
    }
    return sum;
  });
}

void paint_row(const Planes& rows, const Filter::Taps& taps, float white, int bits, uint8_t* out) {
  if (bits == 8) {
    paint_levels<uint8_t>(rows, taps, 255 / white, out);
  } else {
    paint_levels<uint16_t>(rows, taps, 65535 / white, out);
  }
}

}  // namespace
}  // namespace saliency::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saliency {

HWY_EXPORT(paint_row);

void GrayPainter::paint(const Planes& values, const Area& area, float white,
                        const GrayImage& image) {
  if (values.size() != cells_ || area != area_ || image.size != size_) {
    cells_ = values.size();
    area_ = area;
    size_ = image.size;
    across_ = RowFilter<float>(placing_filter(cells_.width, area.left, area.right, size_.width));
    down_ = placing_filter(cells_.height, area.top, area.bottom, size_.height);
  }
  rows_.reshape({size_.width, cells_.height});
  across_.apply(values.row(0), values.stride(), cells_.height, rows_.row(0), rows_.stride());
  for (int y = 0; y < size_.height; ++y) {
    SALIENCY_DISPATCH(paint_row)(rows_, down_.outputs[y], white, image.bits,
                                 image.data + y * image.stride);
  }
}

}  // namespace saliency
#endif
