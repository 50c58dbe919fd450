// SPDX-License-Identifier: LGPL-2.1-or-later

#include "trainer/dictionary/lcksvd.h"

#include <Eigen/Cholesky>

#include "trainer/dictionary/ksvd.h"

namespace saliency {
namespace {

constexpr uint32_t kPurpose = 2;  // Selects this stage's random numbers; see Job::random().
const char* const kStage = "LC-KSVD";

// The label consistency target between blocks of one class at different scales. At 1 the scales
// would not be told apart; at 0 they would be as distinct as the classes.
constexpr double kOtherScaleTarget = 0.5;
// Bounds the weight of an atom that lies almost wholly in the label columns of the stacked problem.
constexpr float kMinAtomNorm = 1e-3F;

int first_atom(int block, int blocks, int atoms) {
  return block * atoms / blocks;
}

// Builds Z' of Eq. 5. Each row is a sample's window, its label consistency targets U and its label.
// U is equal for all the atoms of a block, so one column for each block, scaled by the square root
// of its number of atoms, gives the same objective. The targets are centred, as the codes are.
Matrix stack_targets(WindowSamples samples, int atoms, const LcksvdOptions& options) {
  const auto blocks = static_cast<int>(samples.windows.size());
  const Eigen::Index length = samples.windows[0].cols();
  Eigen::Index rows = 0;
  for (const Matrix& block : samples.windows) rows += block.rows();
  Matrix stacked = Matrix::Zero(rows, length + blocks + 1);
  for (Eigen::Index first = 0, block = 0; block < blocks; ++block) {
    const Matrix windows = std::move(samples.windows[block]);
    auto part = stacked.middleRows(first, windows.rows());
    part.leftCols(length) = windows;
    for (int other = 0; other < blocks; ++other) {
      if (2L * other / blocks != 2 * block / blocks) continue;  // The other class.
      const int size = first_atom(other + 1, blocks, atoms) - first_atom(other, blocks, atoms);
      part.col(length + other)
          .setConstant(static_cast<float>((other == block ? 1 : kOtherScaleTarget) *
                                          std::sqrt(options.alpha * size)));
    }
    part.rightCols(1) = samples.labels[block] * std::sqrt(options.beta);
    first += windows.rows();
  }
  auto targets = stacked.rightCols(blocks + 1);
  targets.rowwise() -= targets.colwise().mean().eval();
  return stacked;
}

// The matrix M that minimises |targets - X M|^2 + |M|^2.
Matrix ridge(const SparseCodes& codes, Eigen::Index atoms, const Matrix& targets) {
  Eigen::MatrixXd normal = Eigen::MatrixXd::Identity(atoms, atoms);
  Eigen::MatrixXd right = Eigen::MatrixXd::Zero(atoms, targets.cols());
  for (int sample = 0; sample < std::ssize(codes); ++sample) {
    for (const Coefficient& one : codes[sample]) {
      for (const Coefficient& other : codes[sample])
        normal(other.atom, one.atom) += one.value * other.value;
      right.row(one.atom) += one.value * targets.row(sample).cast<double>();
    }
  }
  return normal.llt().solve(right).cast<float>();
}

// Learns each block's atoms by plain K-SVD on that block's samples.
Matrix initial_dictionary(const WindowSamples& samples, const OmpShape& shape, int rounds,
                          Job& job) {
  const auto blocks = static_cast<int>(samples.windows.size());
  Matrix atoms(shape.atoms, samples.windows[0].cols());
  job.for_each("K-SVD by block", blocks, [&](int block, int) {
    const int first = first_atom(block, blocks, shape.atoms);
    const int count = first_atom(block + 1, blocks, shape.atoms) - first;
    Random random = job.random(kPurpose, block);
    ThreadPool alone;
    Matrix own = initial_atoms(samples.windows[block], count, random);
    for (int round = 0; round < rounds; ++round)
      ksvd_round(samples.windows[block], own, shape.sparsity, alone);
    atoms.middleRows(first, count) = own;
  });
  return atoms;
}

}  // namespace

LcksvdOptions LcksvdOptions::read(const Settings& recipe) {
  LcksvdOptions options;
  options.samples = recipe.integer("lcksvd.samples", {1, 1000, options.samples});
  options.share = recipe.number("lcksvd.share", {0.001, 0.5, options.share});
  options.alpha = recipe.number("lcksvd.alpha", {0, 1e6, options.alpha});
  options.beta = recipe.number("lcksvd.beta", {1e-6, 1e6, options.beta});
  options.block_rounds = recipe.integer("lcksvd.block-rounds", {0, 10000, options.block_rounds});
  options.rounds = recipe.integer("lcksvd.rounds", {0, 10000, options.rounds});
  return options;
}

LabelledDictionary learn_lcksvd(WindowSamples samples, const OmpShape& shape,
                                const LcksvdOptions& options, Job& job) {
  const std::optional<ModelFile> saved = job.restore(kStage);
  const Matrix start = initial_dictionary(samples, shape, saved ? 0 : options.block_rounds, job);
  const Eigen::Index length = start.cols();
  const Matrix stacked = stack_targets(std::move(samples), shape.atoms, options);

  Matrix atoms(shape.atoms, stacked.cols());
  int round = 0;
  if (saved) {
    read_matrix(*saved, "atoms", atoms);
    round = saved->metadata.integer("round", {0, options.rounds});
  } else {
    const SparseCodes codes =
        sparse_codes(stacked.leftCols(length), start, shape.sparsity, job.pool());
    atoms << start, ridge(codes, shape.atoms, stacked.rightCols(stacked.cols() - length));
    atoms.rowwise().normalize();
  }
  while (round < options.rounds) {
    const double error = ksvd_round(stacked, atoms, shape.sparsity, job.pool());
    job.progress(kStage, ++round, options.rounds, fmt::format("{:.1f}% unexplained", 100 * error));
    job.save(kStage, [&] {
      ModelFile state{{}, {{"atoms", tensor_of(atoms)}}};
      state.metadata.set("round", round);
      return state;
    });
  }

  const Eigen::VectorXf norms = atoms.leftCols(length).rowwise().norm().cwiseMax(kMinAtomNorm);
  return {norms.cwiseInverse().asDiagonal() * atoms.leftCols(length),
          atoms.col(atoms.cols() - 1).cwiseQuotient(norms) / std::sqrt(options.beta)};
}

}  // namespace saliency
