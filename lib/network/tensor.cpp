// SPDX-License-Identifier: LGPL-2.1-or-later

#include "network/tensor.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "network/tensor.cpp"
#include <hwy/foreach_target.h>

#include "core/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace saliency::HWY_NAMESPACE {
namespace {

void add_parents(const Tensor& coarse, Tensor& fine) {
  const ptrdiff_t atoms = fine.atoms;
  const int width = coarse.size.width;
  float* pair = fine.at(0, 0);
  for (int y = 0; y < fine.size.height; ++y) {
    const float* parent = coarse.at(0, y / 2);
    for (int x = 0; x < width; ++x, parent += atoms, pair += 2 * atoms) {
      for (int k = 0; k < atoms; k += kWidth) {
        const Vf shared = load(parent + k);
        store(load(pair + k) + shared, pair + k);
        store(load(pair + atoms + k) + shared, pair + atoms + k);
      }
    }
  }
}

void mask_inactive(const float* codes, std::span<float> values) {
  for (size_t i = 0; i < values.size(); i += kWidth) {
    store(hn::IfThenElseZero(load(codes + i) > splat(0), load(values.data() + i)),
          values.data() + i);
  }
}

void average_cells(const Tensor& codes, float* mean) {
  const auto values = codes.values();
  const size_t atoms = codes.atoms;
  for (size_t k = 0; k < atoms; k += kWidth) {
    Vf sum = splat(0);
    for (size_t i = k; i < values.size(); i += atoms) sum = sum + load(values.data() + i);
    store(sum / splat(static_cast<float>(codes.size.area())), mean + k);
  }
}

void dot_cells(const Tensor& codes, const float* weights, Planes& map) {
  const auto [width, height] = codes.size;
  const int atoms = codes.atoms;
  const float* code = codes.at(0, 0);
  for (int y = 0; y < height; ++y) {
    float* out = map.row(y);
    for (int x = 0; x < width; ++x, code += atoms) {
      Vf sum = splat(0);
      for (int k = 0; k < atoms; k += kWidth)
        sum = hn::MulAdd(load(code + k), load(weights + k), sum);
      out[x] = lane_sum(sum);
    }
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

HWY_EXPORT(add_parents);
HWY_EXPORT(mask_inactive);
HWY_EXPORT(average_cells);
HWY_EXPORT(dot_cells);
HWY_EXPORT(largest);

void add_enlarged(const Tensor& coarse, Tensor& fine) {
  SALIENCY_DISPATCH(add_parents)(coarse, fine);
}

void keep_where_active(const Tensor& codes, Tensor& values) {
  SALIENCY_DISPATCH(mask_inactive)(codes.at(0, 0), values.values());
}

void mean_code(const Tensor& codes, std::span<float> mean) {
  SALIENCY_DISPATCH(average_cells)(codes, mean.data());
}

void read_out(const Tensor& codes, std::span<const float> weights, Planes& map) {
  map.reshape(codes.size);
  SALIENCY_DISPATCH(dot_cells)(codes, weights.data(), map);
}

float largest_magnitude(std::span<const float> values) {
  return SALIENCY_DISPATCH(largest)(values);
}

}  // namespace saliency
#endif
