// SPDX-License-Identifier: LGPL-2.1-or-later

#include "network/cell_kernels.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "network/cell_kernels.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>

#include "core/product-inl.h"

HWY_BEFORE_NAMESPACE();
namespace saliency::HWY_NAMESPACE {
namespace {

void write_all(const Tensor& from, const Tensor* factor, const Product& to) {
  const auto [width, height] = from.size;
  for (int y = 0; y < height; ++y) {
    for (int channel = 0; channel < from.channels; channel += kWidth) {
      const ColumnWriter writer(to, channel);
      for (int x = 0; x < width; ++x) {
        Vf value = load(from.at(x, y) + channel);
        if (factor != nullptr) value = value * load(factor->at(x, y) + channel);
        writer.write(value, ptrdiff_t{y} * width + x);
      }
    }
  }
}

// Combines vectors that lie `step` floats apart.
template <bool kMaximum>
HWY_INLINE Vf combine(const float* from, ptrdiff_t step, std::span<const float> weights) {
  Vf result = splat(kMaximum ? -INFINITY : 0);
  for (const float weight : weights) {
    result = kMaximum ? hn::Max(result, load(from)) : hn::MulAdd(load(from), splat(weight), result);
    from += step;
  }
  return result;
}

template <bool kMaximum>
HWY_INLINE void filter_with(const CellFilter& filter, const Tensor& from, const Product& to,
                            float* combined) {
  const ptrdiff_t channels = from.channels;
  const ptrdiff_t row_length = from.size.width * channels;
  ptrdiff_t first_cell = 0;
  for (const Filter::Taps& rows : filter.down.outputs) {
    const float* row = from.at(0, rows.first);
    if (rows.weights.size() != 1 || rows.weights[0] != 1) {
      for (ptrdiff_t i = 0; i < row_length; i += kWidth)
        store(combine<kMaximum>(row + i, row_length, rows.weights), combined + i);
      row = combined;
    }
    for (int channel = 0; channel < channels; channel += kWidth) {
      const ColumnWriter writer(to, channel);
      ptrdiff_t cell = first_cell;
      for (const Filter::Taps& columns : filter.across.outputs) {
        const float* first = row + columns.first * channels + channel;
        writer.write(combine<kMaximum>(first, channels, columns.weights), cell++);
      }
    }
    first_cell += filter.across.size();
  }
}

void filter_cells(const CellFilter& filter, const Tensor& from, const Product& to, float* row) {
  if (filter.maximum) {
    filter_with<true>(filter, from, to, row);
  } else {
    filter_with<false>(filter, from, to, row);
  }
}

void sigmoid(std::span<float> values) {
  constexpr float kSaturated = 30;
  for (size_t i = 0; i < values.size(); i += kWidth) {
    const Vf x = hn::Clamp(load(values.data() + i), splat(-kSaturated), splat(kSaturated));
    store(splat(1) / (splat(1) + hn::Exp(kF32, hn::Neg(x))), values.data() + i);
  }
}

void gate_values(const float* gate, std::span<float> values) {
  for (size_t i = 0; i < values.size(); i += kWidth) {
    store(hn::IfThenElseZero(load(gate + i) > splat(0), load(values.data() + i)),
          values.data() + i);
  }
}

float largest(std::span<const float> values) {
  // Non-negative floats order as their bits do, and the integer maximum is the quicker.
  Vi top = hn::Zero(kI32);
  for (size_t i = 0; i < values.size(); i += kWidth) {
    top = hn::Max(top, hn::BitCast(kI32, hn::Abs(load(values.data() + i))));
  }
  return lane_max(hn::BitCast(kF32, top));
}

}  // namespace
}  // namespace saliency::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saliency {

HWY_EXPORT(write_all);
HWY_EXPORT(filter_cells);
HWY_EXPORT(sigmoid);
HWY_EXPORT(gate_values);
HWY_EXPORT(largest);

void write_cells(const Tensor& from, const Tensor* factor, const Product& to) {
  SALIENCY_DISPATCH(write_all)(from, factor, to);
}

void CellFilter::apply(const Tensor& from, const Product& to, Buffer<float>& row) const {
  SALIENCY_DISPATCH(filter_cells)(*this, from, to,
                                  grow(row, static_cast<size_t>(from.size.width) * from.channels));
}

void apply_sigmoid(Tensor& tensor) {
  SALIENCY_DISPATCH(sigmoid)(tensor.values());
}

void keep_where_positive(const Tensor& gate, Tensor& values) {
  SALIENCY_DISPATCH(gate_values)(gate.at(0, 0), values.values());
}

float largest_magnitude(const Tensor& tensor) {
  return SALIENCY_DISPATCH(largest)(tensor.values());
}

}  // namespace saliency
#endif
