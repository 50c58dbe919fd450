// SPDX-License-Identifier: LGPL-2.1-or-later

#include "network/windows.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "network/windows.cpp"
#include <hwy/foreach_target.h>

#include "core/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace saliency::HWY_NAMESPACE {
namespace {

void quantise(const float* from, int count, float gain, int16_t* to) {
  for (int i = 0; i < count; i += kWidth) store_rounded(load(from + i) * splat(gain), to + i);
}

struct Standardiser {
  const float* values;
  Vf gain;
  Vf offset;
  Vf limit;

  HWY_INLINE Standardiser(const Channel& channel, float scale)
      : values(channel.planes->row(0, channel.index)),
        gain(splat(channel.gain * scale)),
        offset(splat(-channel.mean * channel.gain * scale)),
        limit(splat(kMostDeviations * scale)) {}
  HWY_INLINE Vf at(ptrdiff_t i) const {
    return hn::Clamp(hn::MulAdd(load(values + i), gain, offset), hn::Neg(limit), limit);
  }
};

void standardise(const Channel& channel, float* to, int row_step) {
  const Standardiser in(channel, 1);
  const auto [width, height] = channel.planes->size();
  const ptrdiff_t stride = channel.planes->stride();
  for (int y = 0; y < height; ++y, to += row_step) {
    for (int x = 0; x < width; x += kWidth) store(in.at(y * stride + x), to + x);
  }
}

void standardise_pair(const Channel& first, const Channel& second, Pair* to, int row_step) {
  const Standardiser low(first, Windows::kFullScale / kMostDeviations);
  const Standardiser high(second, Windows::kFullScale / kMostDeviations);
  const auto [width, height] = first.planes->size();
  const ptrdiff_t stride = first.planes->stride();
  for (int y = 0; y < height; ++y, to += row_step) {
    for (int x = 0; x < width; x += kWidth) {
      const Vi both = hn::OrAnd(hn::ShiftLeft<16>(hn::NearestInt(high.at(y * stride + x))),
                                hn::NearestInt(low.at(y * stride + x)), hn::Set(kI32, 0xFFFF));
      hn::StoreU(hn::BitCast(kI16, both), kI16, reinterpret_cast<int16_t*>(to + x));
    }
  }
}

}  // namespace
}  // namespace saliency::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saliency {

HWY_EXPORT(quantise);
HWY_EXPORT(standardise);
HWY_EXPORT(standardise_pair);

void Windows::index(const Layout& layout) {
  if (layout == layout_) return;
  layout_ = layout;
  cells_.clear();
  for_each_cell(
      size(), [&](int x, int y) { cells_.push_back(y * layout.row_step + x * layout.cell_step); });
  terms_.clear();
  for_each_cell({layout.shape.side, layout.shape.side}, [&](int x, int y) {
    const int tap = (y * layout.row_step + x * layout.cell_step) * layout.shape.dilation;
    for (int item = 0; item < layout.items; ++item) terms_.push_back(tap + item * layout.item_step);
  });
}

// Fills the margins of one padded plane whose cells are `run` items long.
template <typename Item>
void Windows::repeat_edges(Item* padded, int run) const {
  const ptrdiff_t margin = layout_.shape.margin();
  if (margin == 0) return;
  const ptrdiff_t step = layout_.row_step;
  Item* first = padded + margin * step;
  Item* last = first + (size().height - 1) * step;
  for (Item* row = first; row <= last; row += step) {
    Item* left = row + margin * run;
    Item* right = left + ptrdiff_t{size().width - 1} * run;
    for (ptrdiff_t x = 1; x <= margin; ++x) {
      std::copy_n(left, run, left - x * run);
      std::copy_n(right, run, right + x * run);
    }
  }
  for (ptrdiff_t y = 1; y <= margin; ++y) {
    std::copy_n(first, step, first - y * step);
    std::copy_n(last, step, last + y * step);
  }
}

void Windows::assign(const Tensor& codes, WindowShape shape, Precision precision) {
  const int margin = shape.margin();
  const int items = precision == Precision::kFloat ? codes.atoms : codes.atoms / 2;
  const int row_step = (codes.size.width + 2 * margin) * items;
  index({codes.size, shape, items, 1, items, row_step});
  const size_t total = static_cast<size_t>(row_step) * (size().height + 2 * margin);
  const auto start = [&](int y) {
    return ptrdiff_t{y + margin} * row_step + ptrdiff_t{margin} * items;
  };
  const int run = size().width * codes.atoms;
  if (precision == Precision::kFloat) {
    float* padded = grow(floats_, total);
    for (int y = 0; y < size().height; ++y) std::copy_n(codes.at(0, y), run, padded + start(y));
    repeat_edges(padded, items);
  } else {
    unit_ = std::max(largest_magnitude(codes.values()), 1e-10F) / kFullScale;
    Pair* padded = grow(pairs_, total + kLanes);
    for (int y = 0; y < size().height; ++y) {
      SALIENCY_DISPATCH(quantise)(codes.at(0, y), run, 1 / unit_,
                                  reinterpret_cast<int16_t*>(padded + start(y)));
    }
    repeat_edges(padded, items);
  }
}

void Windows::assign(std::span<const Channel> channels, WindowShape shape, Precision precision) {
  const Planes& grid = *channels.front().planes;
  const int margin = shape.margin();
  const auto count = static_cast<int>(channels.size());
  const int items = precision == Precision::kFloat ? count : (count + 1) / 2;
  const int row_step = grid.stride() + 2 * margin;
  // An odd number of cache lines from plane to plane spreads them over the cache's sets.
  const int item_step = round_up(row_step * (grid.height() + 2 * margin), 2 * kLanes) + kLanes;
  index({grid.size(), shape, items, item_step, 1, row_step});
  const size_t total = static_cast<size_t>(item_step) * items;
  const int start = margin * row_step + margin;
  unit_ = kMostDeviations / kFullScale;
  for (ptrdiff_t item = 0; item < items; ++item) {
    if (precision == Precision::kFloat) {
      float* padded = grow(floats_, total) + item * item_step;
      SALIENCY_DISPATCH(standardise)(channels[item], padded + start, row_step);
      repeat_edges(padded, 1);
    } else {
      Pair* padded = grow(pairs_, total) + item * item_step;
      const Channel& second = channels[std::min<ptrdiff_t>(2 * item + 1, count - 1)];
      SALIENCY_DISPATCH(standardise_pair)(channels[2 * item], second, padded + start, row_step);
      repeat_edges(padded, 1);
    }
  }
}

}  // namespace saliency
#endif
