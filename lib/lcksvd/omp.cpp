// SPDX-License-Identifier: LGPL-2.1-or-later

#include "lcksvd/omp.h"

#include <array>
#include <cmath>

#include "core/product.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "lcksvd/omp.cpp"
#include <hwy/foreach_target.h>

#include "core/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace saliency::HWY_NAMESPACE {
namespace {

// The pursuit stops once the best correlation is below this share of the first, as rounding error.
constexpr float kNegligibleShare = 1e-5F;
// An atom with less squared length outside the span of those chosen would make the code unstable.
constexpr float kLeastRemaining = 1e-4F;
// Vectors that are orthogonalised together. More share each load, and need more registers.
constexpr int kBlockVectors = 10;

// The first index whose magnitude is `magnitude`, or -1.
int find_magnitude(const float* values, int count, float magnitude) {
  for (int i = 0; i < count; i += kWidth) {
    const auto lane = hn::FindFirstTrue(kF32, hn::Abs(load(values + i)) == splat(magnitude));
    if (lane >= 0) return i + static_cast<int>(lane);
  }
  return -1;
}

// One Gram-Schmidt step, which adds the newly chosen atom to the orthonormal basis.
struct Step {
  const float* gram_row;
  const float* overlaps;  // The new atom's dot product with each direction so far.
  int chosen;
  float inverse_length;
  float coefficient;
};

template <int kVectors>
HWY_INLINE Vf orthogonalise(const Step& step, float* basis, ptrdiff_t stride, float* correlations,
                            ptrdiff_t at, Vf top) {
  std::array<Vf, kVectors> sums;
  SALIENCY_UNROLL
  for (ptrdiff_t v = 0; v < kVectors; ++v) sums[v] = load(step.gram_row + at + v * kWidth);
  float* row = basis + at;
  for (int k = 0; k < step.chosen; ++k, row += stride) {
    const Vf overlap = splat(step.overlaps[k]);
    SALIENCY_UNROLL
    for (ptrdiff_t v = 0; v < kVectors; ++v)
      sums[v] = hn::NegMulAdd(load(row + v * kWidth), overlap, sums[v]);
  }
  SALIENCY_UNROLL
  for (ptrdiff_t v = 0; v < kVectors; ++v) {
    const Vf direction = sums[v] * splat(step.inverse_length);
    store(direction, row + v * kWidth);
    float* place = correlations + at + v * kWidth;
    const Vf left = hn::NegMulAdd(direction, splat(step.coefficient), load(place));
    store(left, place);
    top = hn::Max(top, hn::Abs(left));
  }
  return top;
}

// Chooses atoms, and leaves in `code` their coefficients along the orthonormal directions.
void pursue(const Gram& gram, float* correlations, int sparsity, float* basis, float* factor,
            std::vector<Coefficient>& code) {
  const ptrdiff_t stride = gram.stride;
  Vf top = splat(0);
  for (int i = 0; i < stride; i += kWidth) top = hn::Max(top, hn::Abs(load(correlations + i)));
  const float negligible = kNegligibleShare * lane_max(top);

  for (int chosen = 0; chosen < sparsity && lane_max(top) > negligible; ++chosen) {
    const int atom = find_magnitude(correlations, gram.stride, lane_max(top));
    if (atom < 0 || atom >= gram.atoms) break;
    const float* gram_row = gram.values.data() + atom * stride;
    float* overlaps = factor + ptrdiff_t{chosen} * sparsity;
    float remaining = gram_row[atom];
    for (int k = 0; k < chosen; ++k) {
      overlaps[k] = basis[k * stride + atom];
      remaining -= overlaps[k] * overlaps[k];
    }
    if (remaining < kLeastRemaining) break;
    overlaps[chosen] = std::sqrt(remaining);
    const Step step{gram_row, overlaps, chosen, 1 / overlaps[chosen],
                    correlations[atom] / overlaps[chosen]};
    code.push_back({atom, step.coefficient});
    if (chosen + 1 == sparsity) break;

    top = splat(0);
    ptrdiff_t at = 0;
    for (constexpr int kBlock = kBlockVectors * kWidth; at + kBlock <= stride; at += kBlock) {
      top = orthogonalise<kBlockVectors>(step, basis, stride, correlations, at, top);
    }
    for (; at < stride; at += kWidth)
      top = orthogonalise<1>(step, basis, stride, correlations, at, top);
  }
}

}  // namespace
}  // namespace saliency::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saliency {

HWY_EXPORT(pursue);

Gram::Gram(std::span<const float> dictionary, int atoms)
    : atoms(atoms), stride(round_up(atoms, kLanes)), values(static_cast<size_t>(atoms) * stride) {
  const auto length = static_cast<int>(dictionary.size() / atoms);
  std::vector<int32_t> rows;
  std::vector<int32_t> terms;
  multiply({dictionary.data(), ramp(rows, atoms, length), ramp(terms, length, 1)},
           pack_columns(dictionary, atoms).panels(), {values.data(), stride});
}

std::span<const Coefficient> Omp::code(const Gram& gram, float* correlations, int sparsity) {
  code_.clear();
  float* factor = grow(factor_, static_cast<size_t>(sparsity) * sparsity);
  float* basis = grow(basis_, static_cast<size_t>(sparsity) * gram.stride);
  SALIENCY_DISPATCH(pursue)(gram, correlations, sparsity, basis, factor, code_);
  // Back substitution turns the coefficients of the orthonormal directions into those of the atoms.
  for (ptrdiff_t k = std::ssize(code_) - 1; k >= 0; --k) {
    const float* row = factor + k * sparsity;
    const float value = code_[k].value /= row[k];
    for (int i = 0; i < k; ++i) code_[i].value -= row[i] * value;
  }
  return code_;
}

}  // namespace saliency
#endif
