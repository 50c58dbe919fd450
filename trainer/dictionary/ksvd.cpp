// SPDX-License-Identifier: LGPL-2.1-or-later

#include "trainer/dictionary/ksvd.h"

#include <algorithm>
#include <numeric>

namespace saliency {
namespace {

// Two atoms whose |cosine| is higher count as duplicates. Lower replaces more atoms each round.
constexpr float kMaxCoherence = 0.99F;
// A sample with a smaller squared error is already explained, so it does not become an atom.
constexpr float kMinError = 1e-10F;
// A refitted atom with a smaller squared length has no direction, so the old one is kept.
constexpr float kMinSquaredNorm = 1e-20F;
// Noise on the first atoms, so that they differ where a sample is drawn twice or is zero.
constexpr double kInitialNoise = 1e-3;
// Avoids 0 / 0 when all the samples are zero.
constexpr double kEpsilon = 1e-30;

// A sample whose code includes a given atom, and that atom's coefficient in it.
struct Use {
  int sample;
  float value;
};

void refit(std::vector<Use>& uses, Matrix::RowXpr atom, Matrix& residual) {
  // The error without this atom is residual + value * atom; it is never formed.
  Eigen::RowVectorXf fitted = Eigen::RowVectorXf::Zero(atom.size());
  float energy = 0;
  for (const Use& use : uses) {
    fitted += use.value * residual.row(use.sample);
    energy += use.value * use.value;
  }
  fitted += energy * atom;
  if (fitted.squaredNorm() < kMinSquaredNorm) return;
  fitted.normalize();
  const float overlap = fitted.dot(atom);
  for (const Use& use : uses) {
    const float value = residual.row(use.sample).dot(fitted) + use.value * overlap;
    residual.row(use.sample) += use.value * atom - value * fitted;
  }
  atom = fitted;
}

// Replaces unused and duplicate atoms with the samples that have the largest errors.
void replace_wasted(const Matrix& samples, const Matrix& residual,
                    const std::vector<std::vector<Use>>& uses, Matrix& atoms, ThreadPool& pool) {
  const Eigen::VectorXf errors = residual.rowwise().squaredNorm();
  std::vector<int> worst(samples.rows());
  std::iota(worst.begin(), worst.end(), 0);
  std::ranges::stable_sort(worst, [&](int a, int b) { return errors[a] > errors[b]; });
  const Matrix gram = row_products(atoms, atoms, pool);
  auto next = worst.begin();
  for (int k = 0; k < atoms.rows() && next != worst.end() && errors[*next] > kMinError; ++k) {
    const bool repeated = k > 0 && gram.row(k).head(k).cwiseAbs().maxCoeff() > kMaxCoherence;
    if (repeated || uses[k].empty()) atoms.row(k) = samples.row(*next++).normalized();
  }
}

}  // namespace

SparseCodes sparse_codes(const Matrix& samples, const Matrix& atoms, int sparsity,
                         ThreadPool& pool) {
  const Gram gram(values_of(atoms), static_cast<int>(atoms.rows()));
  const Matrix correlations = row_products(samples, atoms, pool);
  SparseCodes codes(samples.rows());
  std::vector<Omp> coders(pool.size());
  pool.for_each(static_cast<int>(codes.size()), [&](int sample, int thread) {
    Buffer<float> padded(gram.stride);
    std::copy_n(&correlations(sample, 0), gram.atoms, padded.data());
    const auto code = coders[thread].code(gram, padded.data(), sparsity);
    codes[sample].assign(code.begin(), code.end());
  });
  return codes;
}

Matrix initial_atoms(const Matrix& samples, int count, Random& random) {
  std::vector<int> order(samples.rows());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, random);
  Matrix atoms(count, samples.cols());
  for (int k = 0; k < count; ++k) {
    for (float& value : atoms.row(k))
      value = static_cast<float>(uniform(random, -kInitialNoise, kInitialNoise));
    atoms.row(k) += samples.row(order[k % order.size()]).normalized();
    atoms.row(k).normalize();
  }
  return atoms;
}

double ksvd_round(const Matrix& samples, Matrix& atoms, int sparsity, ThreadPool& pool) {
  const SparseCodes codes = sparse_codes(samples, atoms, sparsity, pool);
  Matrix residual = samples;
  pool.for_each(static_cast<int>(codes.size()), [&](int sample, int) {
    for (const auto [atom, value] : codes[sample]) residual.row(sample) -= value * atoms.row(atom);
  });
  std::vector<std::vector<Use>> uses(atoms.rows());
  for (int sample = 0; sample < std::ssize(codes); ++sample) {
    for (const auto [atom, value] : codes[sample]) uses[atom].push_back({sample, value});
  }
  for (int k = 0; k < atoms.rows(); ++k) refit(uses[k], atoms.row(k), residual);
  replace_wasted(samples, residual, uses, atoms, pool);
  return residual.rowwise().squaredNorm().cast<double>().sum() /
         (samples.rowwise().squaredNorm().cast<double>().sum() + kEpsilon);
}

}  // namespace saliency
