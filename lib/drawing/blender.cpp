// SPDX-License-Identifier: LGPL-2.1-or-later

#include "drawing/blender.h"

#include <cmath>
#include <cstring>
#include <utility>

#include "image/colour.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "drawing/blender.cpp"
#include <hwy/foreach_target.h>

#include "core/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace saliency::HWY_NAMESPACE {
namespace {

// Prepares the interpolation between two rows of cells. It writes four rows of `stride` values: the
// upper row's colour, the difference to the lower row's, and the same two for the alpha. Colours
// are in 14-bit fixed point, and alphas in 15-bit.
void prepare_band(const Planes& wide, int upper, int lower, ptrdiff_t stride, int16_t* band) {
  for (int channel = 0; channel < 2; ++channel, band += 2 * stride) {
    const float* top = wide.row(upper, channel);
    const float* bottom = wide.row(lower, channel);
    for (int x = 0; x < wide.stride(); x += kWidth) {
      store_rounded(load(top + x), band + x);
      store_rounded(load(bottom + x) - load(top + x), band + stride + x);
    }
  }
}

template <bool kWords>
HWY_INLINE void blend_samples(const int16_t* band, ptrdiff_t stride, Vs fraction, int depth,
                              int shift, uint8_t* at) {
  const hn::Rebind<uint8_t, decltype(kI16)> bytes;
  const hn::Repartition<uint8_t, Floats> word_bytes;
  const auto between = [&](const int16_t* row) HWY_ATTR {
    return hn::LoadU(kI16, row) + hn::MulFixedPoint15(hn::LoadU(kI16, row + stride), fraction);
  };
  const auto blended = [&](Vs value, int spare) HWY_ATTR {
    value = hn::ShiftLeftSame(value, spare);
    value = value - hn::MulFixedPoint15(value, between(band + 2 * stride)) + between(band);
    return hn::MulFixedPoint15(value, hn::Set(kI16, static_cast<int16_t>(32768 >> spare)));
  };
  if constexpr (kWords) {
    const Vu raw = hn::ShiftRightSame(hn::BitCast(kU16, hn::LoadU(word_bytes, at)), shift);
    const Vs level = hn::Clamp(blended(hn::BitCast(kI16, raw), 14 - depth), hn::Zero(kI16),
                               hn::Set(kI16, static_cast<int16_t>((1 << depth) - 1)));
    hn::StoreU(hn::BitCast(word_bytes, hn::ShiftLeftSame(hn::BitCast(kU16, level), shift)),
               word_bytes, at);
  } else {
    hn::StoreU(hn::DemoteTo(bytes, blended(hn::PromoteTo(kI16, hn::LoadU(bytes, at)), 6)), bytes,
               at);
  }
}

template <bool kWords>
HWY_INLINE void blend_span(const int16_t* band, ptrdiff_t stride, Vs fraction, int depth, int shift,
                           int count, uint8_t* row) {
  constexpr ptrdiff_t kStep = ptrdiff_t{2} * kWidth;
  constexpr ptrdiff_t kBytes = kWords ? 2 : 1;
  ptrdiff_t x = 0;
  for (; x + kStep <= count; x += kStep)
    blend_samples<kWords>(band + x, stride, fraction, depth, shift, row + x * kBytes);
  if (x == count) return;
  std::array<uint8_t, kStep * kBytes> tail{};
  std::memcpy(tail.data(), row + x * kBytes, (count - x) * kBytes);
  blend_samples<kWords>(band + x, stride, fraction, depth, shift, tail.data());
  std::memcpy(row + x * kBytes, tail.data(), (count - x) * kBytes);
}

void blend_row(const int16_t* band, ptrdiff_t stride, float fraction, const PixelFormat& format,
               int count, uint8_t* row) {
  const Vs lower = hn::Set(kI16, static_cast<int16_t>(fraction * 32767));
  if (format.depth > 8) {
    blend_span<true>(band, stride, lower, format.depth, format.shift, count, row);
  } else {
    blend_span<false>(band, stride, lower, 8, 0, count, row);
  }
}

}  // namespace
}  // namespace saliency::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saliency {

HWY_EXPORT(prepare_band);
HWY_EXPORT(blend_row);

Paint mix_paint(const FrameLayout& layout, std::array<float, 3> rgb, float opacity) {
  for (float& value : rgb) value = from_sdr(layout.colorimetry.transfer, value);
  const std::array<float, 3> stored = layout.encode(rgb);
  return {stored[0] * opacity, stored[1] * opacity, stored[2] * opacity, opacity};
}

void Blender::plan(Size size, const MutableFrame& frame) {
  size_ = size;
  layout_ = frame.layout;
  visible_ = frame.visible();
  const PixelFormat& format = *layout_.format;
  planes_.clear();
  for (int plane = 0; plane < format.plane_count(); ++plane) {
    const Rect samples = format.samples_of(visible_, plane);
    Filter colour{4 * size.width, std::vector<Filter::Taps>(samples.width)};
    Filter alpha = colour;
    for (int c = 0; c < format.component_count; ++c) {
      const Component& component = format.components[c];
      if (component.plane != plane) continue;
      int sample = component.offset;
      for (const Filter::Taps& taps :
           area_filter(size.width, samples.width / component.step).outputs) {
        int cell = taps.first;
        for (const float weight : taps.weights) {
          colour.outputs[sample].add(4 * cell + c, weight);
          alpha.outputs[sample].add(4 * cell++ + 3, weight);
        }
        sample += component.step;
      }
    }
    // Linear interpolation: at most two taps, even where the plane is smaller than the grid.
    Filter down{size.height, {}};
    for (int y = 0; y < samples.height; ++y) {
      const double middle = (y + 0.5) * size.height / samples.height;
      down.outputs.push_back(area_filter(size.height, 1, middle, middle).outputs[0]);
    }
    const auto to_14_bits = static_cast<float>(std::ldexp(1.0, 14 - format.depth - format.shift));
    planes_.push_back({samples, RowFilter<float>(std::move(colour), to_14_bits),
                       RowFilter<float>(std::move(alpha), 32767), std::move(down)});
  }
}

void Blender::blend_plane(std::span<const Paint> cells, int plane, const MutableFrame& frame) {
  PlanePlan& plan = planes_[plane];
  const PixelFormat& format = *layout_.format;
  const int samples = plan.samples.width;
  wide_.reshape({samples, size_.height}, 2);
  const auto* values = reinterpret_cast<const float*>(cells.data());
  plan.colour.apply(values, 4 * size_.width, size_.height, wide_.row(0, 0), wide_.stride());
  plan.alpha.apply(values, 4 * size_.width, size_.height, wide_.row(0, 1), wide_.stride());

  const ptrdiff_t stride = round_up(samples, 2 * kLanes);
  int16_t* band = grow(band_, 4 * stride);
  int prepared = -1;
  for (int y = 0; y < plan.samples.height; ++y) {
    const Filter::Taps& taps = plan.down.outputs[y];
    const int upper = taps.first;
    const int lower = std::min(upper + 1, size_.height - 1);
    const int first = std::min(painted_[upper].first, painted_[lower].first);
    const int end = std::max(painted_[upper].second, painted_[lower].second);
    if (first >= end) continue;
    if (std::exchange(prepared, upper) != upper)
      SALIENCY_DISPATCH(prepare_band)(wide_, upper, lower, stride, band);
    // Paint spreads half a cell beyond its own, and the rest of the row stays untouched.
    constexpr int kStep = 2 * kLanes;
    // The samples of one packed pixel, which the divisions may cut into.
    constexpr int kMargin = 4;
    const int from = std::max((first - 1) * samples / size_.width - kMargin, 0) / kStep * kStep;
    const int to = std::min(round_up((end + 1) * samples / size_.width + kMargin, kStep), samples);
    SALIENCY_DISPATCH(blend_row)
    (band + from, stride, 1 - taps.weights[0], format, to - from,
     frame.row(plane, plan.samples.y + y) +
         ptrdiff_t{plan.samples.x + from} * format.sample_bytes());
  }
}

void Blender::apply(std::span<const Paint> cells, Size size, const MutableFrame& frame) {
  if (size != size_ || frame.layout != layout_ || frame.visible() != visible_) plan(size, frame);
  painted_.assign(size.height, {size.width, 0});
  for_each_cell(size, [&](int x, int y) {
    if (cells[y * size.width + x][3] > 0) painted_[y] = {std::min(painted_[y].first, x), x + 1};
  });
  for (int plane = 0; plane < std::ssize(planes_); ++plane) blend_plane(cells, plane, frame);
}

void draw_line(const MutableFrame& frame, std::array<float, 2> from, std::array<float, 2> to,
               float width, const Paint& paint) {
  constexpr float kLeastLength = 1e-3F;  // In pixels. A shorter line has no reliable direction.
  constexpr float kOverlap = 0.2F;  // Pixels added at each end, to close gaps between joined lines.
  const float length = std::hypot(to[0] - from[0], to[1] - from[1]);
  if (length < kLeastLength) return;
  const float dx = (to[0] - from[0]) / length;
  const float dy = (to[1] - from[1]) / length;
  const float reach = width / 2 + 0.5F;
  const Rect visible = frame.visible();
  const auto bound = [](float place, int side) {
    return static_cast<int>(std::clamp(place, 0.F, static_cast<float>(side)));
  };
  const int left = bound(std::min(from[0], to[0]) - reach, visible.width);
  const int top = bound(std::min(from[1], to[1]) - reach, visible.height);
  const Size box{bound(std::max(from[0], to[0]) + reach + 1, visible.width) - left,
                 bound(std::max(from[1], to[1]) + reach + 1, visible.height) - top};
  const PixelFormat& format = *frame.layout.format;
  for_each_cell(box, [&](int column, int row) {
    const float px = static_cast<float>(left + column) + 0.5F - from[0];
    const float py = static_cast<float>(top + row) + 0.5F - from[1];
    const float along = px * dx + py * dy;
    const float coverage = std::min(reach - std::abs(px * dy - py * dx), 1.F);
    if (coverage <= 0 || along < -kOverlap || along >= length + kOverlap) return;
    const int x = visible.x + left + column;
    const int y = visible.y + top + row;
    for (int c = 0; c < format.component_count; ++c) {
      // A sample that several pixels share is painted for the first of them.
      if (x % (1 << format.components[c].shift_x) != 0 ||
          y % (1 << format.components[c].shift_y) != 0)
        continue;
      frame.write(c, x, y,
                  static_cast<float>(frame.read(c, x, y)) * (1 - coverage * paint[3]) +
                      coverage * paint[c]);
    }
  });
}

}  // namespace saliency
#endif
