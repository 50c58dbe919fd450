// SPDX-License-Identifier: LGPL-2.1-or-later

#include "features/rarity.h"

#include <array>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "features/rarity.cpp"
#include <hwy/foreach_target.h>

#include "core/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace saliency::HWY_NAMESPACE {
namespace {

using Matrix = std::array<std::array<float, kRarityTerms>, kRarityTerms>;

// Writes the terms, with zeros in the padding, and returns their sums.
std::array<float, kRarityTerms> write_terms(const Planes& rgb, Planes& terms) {
  const int width = rgb.width();
  std::array<float, kRarityTerms> totals{};
  for (int c = 0; c < 3; ++c) {
    const Vf origin = splat(rgb.at(0, 0, c));  // Keeps the variance of a flat picture exact.
    std::array<Vf, 4> sums{splat(0), splat(0), splat(0), splat(0)};
    for (int y = 0; y < rgb.height(); ++y) {
      for (int x = 0; x < rgb.stride(); x += kWidth) {
        const Vf own = load(rgb.row(y, c) + x);
        const auto [left, right] = load_beside(rgb.row(y, c), x, width);
        const Vf above = load(rgb.clamped_row(y - 1, c) + x);
        const Vf below = load(rgb.clamped_row(y + 1, c) + x);
        const std::array values{own - origin, right - left, below - above,
                                (left + right + above + below) * splat(0.25F) - own};
        SALIENCY_UNROLL
        for (int k = 0; k < 4; ++k) {
          const Vf value = hn::IfThenElseZero(hn::FirstN(kF32, std::max(width - x, 0)), values[k]);
          store(value, terms.row(y, 3 * k + c) + x);
          sums[k] = sums[k] + value;
        }
      }
    }
    for (int k = 0; k < 4; ++k) totals[3 * k + c] = lane_sum(sums[k]);
  }
  return totals;
}

// The Cholesky factor of the terms' covariance, with its diagonal inverted.
Matrix factor_covariance(const Planes& terms, const std::array<float, kRarityTerms>& mean) {
  const size_t pitch = terms.pitch();
  Matrix factor{};
  SALIENCY_UNROLL  // So that `j <= i` is settled outside the loop over the cells.
      for (size_t i = 0; i < kRarityTerms; ++i) {
    std::array<Vf, kRarityTerms> sums;
    SALIENCY_UNROLL
    for (Vf& sum : sums) sum = splat(0);
    for (const float* at = terms.row(0); at < terms.row(0, 1); at += kWidth) {
      const Vf own = load(at + i * pitch);
      SALIENCY_UNROLL
      for (size_t j = 0; j < kRarityTerms; ++j) {
        if (j <= i) sums[j] = hn::MulAdd(own, load(at + j * pitch), sums[j]);
      }
    }
    for (size_t j = 0; j <= i; ++j) {
      float value = lane_sum(sums[j]) / static_cast<float>(terms.size().area()) - mean[i] * mean[j];
      for (size_t k = 0; k < j; ++k) value -= factor[i][k] * factor[j][k];
      factor[i][j] =
          j < i ? value * factor[j][j] : 1 / std::sqrt(std::max(value, 0.F) + kRarityFloor);
    }
  }
  return factor;
}

void distances(const Planes& rgb, Planes& cells, int first, Planes& terms) {
  terms.reshape(rgb.size(), kRarityTerms);
  std::array<float, kRarityTerms> mean = write_terms(rgb, terms);
  for (float& sum : mean) sum /= static_cast<float>(rgb.size().area());
  const Matrix factor = factor_covariance(terms, mean);
  const size_t pitch = terms.pitch();
  const float* in = terms.row(0);
  float* out = cells.row(0, first);
  for (size_t at = 0; at < pitch; at += kWidth) {
    std::array<Vf, kRarityTerms> whitened;
    Vf squares = splat(0);
    SALIENCY_UNROLL
    for (size_t i = 0; i < kRarityTerms; ++i) {
      Vf value = load(in + i * pitch + at) - splat(mean[i]);
      SALIENCY_UNROLL
      for (size_t k = 0; k < i; ++k) value = hn::NegMulAdd(whitened[k], splat(factor[i][k]), value);
      whitened[i] = value * splat(factor[i][i]);
      squares = hn::MulAdd(whitened[i], whitened[i], squares);
      if (i == 2) store(hn::Sqrt(squares * splat(1.F / 3)), out + at);
    }
    store(hn::Sqrt(squares * splat(1.F / kRarityTerms)), out + pitch + at);
  }
}

}  // namespace
}  // namespace saliency::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saliency {

HWY_EXPORT(distances);

void rarity(const Planes& rgb, Planes& cells, int first, Planes& scratch) {
  SALIENCY_DISPATCH(distances)(rgb, cells, first, scratch);
}

}  // namespace saliency
#endif
