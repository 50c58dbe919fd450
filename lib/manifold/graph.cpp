// SPDX-License-Identifier: LGPL-2.1-or-later

#include "manifold/graph.h"

#include "manifold/lpp.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "manifold/graph.cpp"
#include <hwy/foreach_target.h>

#include <hwy/contrib/math/math-inl.h>

#include "core/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace saliency::HWY_NAMESPACE {
namespace {

constexpr float kLeastExponent = -30;  // Keeps the weights well clear of denormal numbers.

HWY_INLINE bool inside(Size size, int x, int y) {
  return x >= 0 && x < size.width && y >= 0 && y < size.height;
}

void lengths(const Tensor& codes, int y, Planes& edges) {
  const Size size = codes.size;
  const ptrdiff_t channels = codes.channels;
  for (int n = 0; n < std::ssize(Lpp::kNeighbours); ++n) {
    const auto [dx, dy] = Lpp::kNeighbours[n];
    const ptrdiff_t step = (dy * size.width + dx) * channels;
    const float* code = codes.at(0, y);
    float* out = edges.row(y, n);
    for (int x = 0; x < size.width; ++x, code += channels) {
      out[x] = -1;
      if (!inside(size, x + dx, y + dy)) continue;
      Vf sum = splat(0);
      for (int k = 0; k < channels; k += kWidth) {
        const Vf difference = load(code + k) - load(code + step + k);
        sum = hn::MulAdd(difference, difference, sum);
      }
      out[x] = lane_sum(sum);
    }
  }
}

void weights(Planes& edges, float rate) {
  float* values = edges.row(0);
  for (size_t i = 0, end = edges.pitch() * edges.channels(); i < end; i += kWidth) {
    const Vf length = load(values + i);
    const Vf weight =
        hn::Exp(kF32, hn::Clamp(length * splat(-rate), splat(kLeastExponent), splat(0)));
    store(hn::IfThenElseZero(length >= splat(0), weight), values + i);
  }
}

float laplacian(const Tensor& codes, const Planes& edges, int y, float* out) {
  const Size size = codes.size;
  const ptrdiff_t channels = codes.channels;
  const float* code = codes.at(0, y);
  float total = 0;
  for (int x = 0; x < size.width; ++x, code += channels, out += 2 * channels) {
    std::array<const float*, 12> others{};
    std::array<Vf, 12> weight;
    float degree = 0;
    SALIENCY_UNROLL
    for (int n = 0; n < 12; ++n) {
      const int sign = n < 6 ? 1 : -1;
      const int dx = sign * Lpp::kNeighbours[n % 6][0];
      const int dy = sign * Lpp::kNeighbours[n % 6][1];
      const bool present = inside(size, x + dx, y + dy);
      others[n] = present ? code + (dy * size.width + dx) * channels : code;
      float value = 0;
      if (present) value = n < 6 ? edges.at(x, y, n) : edges.at(x + dx, y + dy, n - 6);
      weight[n] = splat(value);
      degree += value;
    }
    for (int k = 0; k < channels; k += kWidth) {
      const Vf own = load(code + k) * splat(degree);
      std::array<Vf, 2> sums{own, splat(0)};
      SALIENCY_UNROLL
      for (int n = 0; n < 12; ++n)
        sums[n % 2] = hn::NegMulAdd(load(others[n] + k), weight[n], sums[n % 2]);
      store(sums[0] + sums[1], out + k);
      store(own, out + channels + k);
    }
    total += degree;
  }
  return total;
}

void absolute_sums(const float* rows, int count, int length, float* norms) {
  for (int i = 0; i < count; ++i, rows += length) {
    Vf sum = splat(0);
    for (int k = 0; k < length; k += kWidth) sum = sum + hn::Abs(load(rows + k));
    norms[i] = lane_sum(sum);
  }
}

}  // namespace
}  // namespace saliency::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saliency {

HWY_EXPORT(lengths);
HWY_EXPORT(weights);
HWY_EXPORT(laplacian);
HWY_EXPORT(absolute_sums);

void edge_lengths(const Tensor& codes, int y, Planes& edges) {
  SALIENCY_DISPATCH(lengths)(codes, y, edges);
}

void heat_kernel(Planes& edges, float rate) {
  SALIENCY_DISPATCH(weights)(edges, rate);
}

float apply_graph(const Tensor& codes, const Planes& edges, int y, float* out) {
  return SALIENCY_DISPATCH(laplacian)(codes, edges, y, out);
}

void l1_norms(const float* rows, int count, int length, float* norms) {
  SALIENCY_DISPATCH(absolute_sums)(rows, count, length, norms);
}

}  // namespace saliency
#endif
