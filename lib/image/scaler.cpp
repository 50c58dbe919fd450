// SPDX-License-Identifier: LGPL-2.1-or-later

#include "image/scaler.h"

#include <numeric>

#include "image/colour.h"
#include "image/row_sums.h"

namespace saliency {
namespace {

constexpr int kAverage = 32768;  // Row weights sum to this.

// Luma is scaled in strips of a multiple of this many rows. Fewer stay in the cache better, and
// take more calls.
constexpr int kStripRows = 24;

// The shift that moves a stored sample to the top of 16 bits.
int top_shift(const PixelFormat& format) {
  return 16 - format.depth - format.shift;
}

}  // namespace

Scaler::RowSums Scaler::plan_rows(int plane, int outputs, int kept) const {
  RowSums rows;
  rows.samples = layout_.format->samples_of(rect_, plane);
  rows.stride = round_up(rows.samples.width, 2 * kLanes);
  // mix_samples() reads whole groups of pixels, so it may read beyond the last row.
  rows.sums.resize(static_cast<size_t>(rows.stride) * kept + size_t{8} * kLanes);
  const double unit = 1 << layout_.format->coarsest_in(plane).shift_y;
  // Averaging over at least two lines merges the fields, so that combing is not seen as detail.
  const Filter filter =
      area_filter(rows.samples.height, outputs, rect_.y / unit - rows.samples.y,
                  (rect_.y + rect_.height) / unit - rows.samples.y, layout_.interlaced ? 2 : 1);
  for (const Filter::Taps& taps : filter.outputs) {
    const std::vector<int> weights = fixed_point(taps.weights, kAverage);
    rows.taps.push_back({rows.samples.y + taps.first, {weights.begin(), weights.end()}});
  }
  return rows;
}

Filter Scaler::plan_columns(int component, int outputs) const {
  const Component& c = layout_.format->components[component];
  const Rect samples = layout_.format->samples_of(rect_, c.plane);
  const double unit = 1 << c.shift_x;
  const int first = rect_.x >> c.shift_x;
  const int count = ((rect_.x + rect_.width - 1) >> c.shift_x) + 1 - first;
  Filter filter =
      area_filter(count, outputs, rect_.x / unit - first, (rect_.x + rect_.width) / unit - first);
  // Spread the taps over the interleaved samples.
  filter.inputs = samples.width;
  for (Filter::Taps& taps : filter.outputs) {
    std::vector<float> spread((taps.weights.size() - 1) * c.step + 1);
    for (size_t k = 0; k < taps.weights.size(); ++k) spread[k * c.step] = taps.weights[k];
    taps = {(first + taps.first) * c.step + c.offset - samples.x, std::move(spread)};
  }
  return filter;
}

RowFilter<int16_t> Scaler::normalising(const Filter& filter, int component) const {
  const SampleRange range = layout_.range(component);
  const float per_level = static_cast<float>(1 << top_shift(*layout_.format)) / 2;
  return RowFilter<int16_t>(filter, 1 / (per_level * range.span), -range.zero / range.span);
}

void Scaler::plan(const FrameLayout& layout, const Rect& rect, const PictureSpec& spec) {
  layout_ = layout;
  rect_ = rect;
  spec_ = spec;
  grid_ = spec.grid(layout.pixel_aspect * rect.width / rect.height);
  const PixelFormat& format = *layout.format;
  const Size luma = grid_ * spec.luma_side;
  const Size colour = grid_ * spec.rgb_side;

  const int ratio = spec.luma_side / spec.rgb_side;
  const std::vector<int> mean =
      fixed_point(std::vector<float>(ratio, 1.F / static_cast<float>(ratio)), kAverage);
  strip_mean_.assign(mean.begin(), mean.end());
  strip_rows_ = std::lcm(ratio, kStripRows);
  strip_ = plan_rows(0, luma.height, strip_rows_);
  for (int plane = 0; plane < format.plane_count(); ++plane) {
    coarse_[plane] = plan_rows(plane, colour.height, colour.height);
  }
  for (int c = 0; c < format.component_count; ++c) {
    colour_filters_[c] = normalising(
        format.rgb ? area_filter(rect.width, colour.width) : plan_columns(c, colour.width), c);
  }

  luma_filter_ = normalising(
      format.rgb ? area_filter(rect.width, luma.width) : plan_columns(0, luma.width), 0);
}

// RGB is mixed down to one sample a pixel first, since the filter is slow on widely spread taps.
void Scaler::filter_rows(RowFilter<int16_t>& filter, RowSums& sums, int rows,
                         const std::array<float, 3>& rgb_mix, float* to, int to_stride) {
  const PixelFormat& format = *layout_.format;
  if (!format.rgb) {
    filter.apply(sums.row(0), sums.stride, rows, to, to_stride);
    return;
  }
  std::array<int16_t, 4> weights{};
  for (int c = 0; c < 3; ++c)
    weights[format.components[c].offset] =
        static_cast<int16_t>(std::lround(rgb_mix[c] * INT16_MAX));
  const int stride = round_up(rect_.width, 2 * kLanes);
  int16_t* mixed = grow(mixed_, static_cast<size_t>(stride) * rows);
  for (int y = 0; y < rows; ++y)
    mix_samples(sums.row(y), rect_.width, format.components[0].step, weights,
                mixed + ptrdiff_t{y} * stride);
  filter.apply(mixed, stride, rows, to, to_stride);
}

void Scaler::read_planes(const Frame& frame, Planes& luma, Planes& colour) {
  const PixelFormat& format = *layout_.format;
  const auto sum = [&](int plane, const RowSums& rows, int y, int16_t* to) {
    const RowSums::Taps& taps = rows.taps[y];
    sum_rows({frame.row(plane, taps.first) + ptrdiff_t{rows.samples.x} * format.sample_bytes(),
              frame.strides[plane], rows.samples.width, format.sample_bytes(), top_shift(format),
              format.alpha},
             taps.weights, to);
  };

  const auto ratio = static_cast<int>(strip_mean_.size());
  for (int top = 0; top < luma.height(); top += strip_rows_) {
    const int rows = std::min(strip_rows_, luma.height() - top);
    for (int y = 0; y < rows; ++y) sum(0, strip_, top + y, strip_.row(y));
    filter_rows(luma_filter_, strip_, rows, kLumaWeights, luma.row(top), luma.stride());
    // The first plane's coarse rows come from the strip, so the frame is read only once.
    for (int y = 0; y < rows; y += ratio) {
      sum_rows({reinterpret_cast<const uint8_t*>(strip_.row(y)), ptrdiff_t{2} * strip_.stride,
                strip_.stride, 2, 1},
               strip_mean_, coarse_[0].row((top + y) / ratio));
    }
  }
  for (int plane = 1; plane < format.plane_count(); ++plane) {
    for (int y = 0; y < colour.height(); ++y) sum(plane, coarse_[plane], y, coarse_[plane].row(y));
  }
  if (format.component_count == 1) std::fill_n(colour.row(0, 1), 2 * colour.pitch(), 0);
  for (int c = 0; c < format.component_count; ++c) {
    std::array<float, 3> only{};
    only[c] = 1;
    filter_rows(colour_filters_[c], coarse_[format.components[c].plane], colour.height(), only,
                colour.row(0, c), colour.stride());
  }
}

void Scaler::scale(const Frame& frame, const Rect& rect, const PictureSpec& spec,
                   Picture& picture) {
  if (frame.layout != layout_ || rect != rect_ || spec != spec_) plan(frame.layout, rect, spec);
  picture.spec = spec;
  picture.placement = {Area::of(rect, frame.visible()), layout_.orientation};
  picture.luma.reshape(grid_ * spec.luma_side);
  picture.rgb.reshape(grid_ * spec.rgb_side, 3);
  read_planes(frame, picture.luma, picture.rgb);

  if (!layout_.format->rgb) ycbcr_to_rgb(layout_.colorimetry, picture.rgb);
  for (Planes* planes : {&picture.luma, &picture.rgb}) {
    to_sdr(layout_.colorimetry, *planes);
    if (layout_.orientation != Orientation{}) {
      reorient(*planes, layout_.orientation, spare_);
      *planes = spare_;
    }
  }
}

}  // namespace saliency
