// SPDX-License-Identifier: LGPL-2.1-or-later

#include "trainer/dictionary/ica.h"

#include <Eigen/Eigenvalues>

#include "core/error.h"

namespace saliency {
namespace {

constexpr uint32_t kPurpose = 3;
const char* const kStage = "ICA";

using Solver = Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd>;

Matrix whitening(const Matrix& centred, int count, ThreadPool& pool) {
  const Solver solver(column_products(centred, centred, pool).cast<double>() /
                      static_cast<double>(centred.rows()));
  const double largest = solver.eigenvalues().maxCoeff();
  if (largest < 1e-8)
    throw InputError("the pictures are flat, so there is nothing to learn from them");
  // The floor keeps the filters finite where nothing varies, as in the colour of gray pictures.
  const Eigen::VectorXd gains =
      solver.eigenvalues().tail(count).cwiseMax(1e-7 * largest).cwiseSqrt().cwiseInverse();
  return (gains.asDiagonal() * solver.eigenvectors().rightCols(count).transpose()).cast<float>();
}

// The nearest orthogonal matrix, (W W')^(-1/2) W.
Matrix decorrelated(const Matrix& rows) {
  const Eigen::MatrixXd w = rows.cast<double>();
  const Solver solver(w.lazyProduct(w.transpose()));
  const Eigen::MatrixXd root =
      solver.eigenvectors() *
      solver.eigenvalues().cwiseMax(1e-20).cwiseSqrt().cwiseInverse().asDiagonal();
  return (root * (solver.eigenvectors().transpose() * w)).cast<float>();
}

}  // namespace

Matrix learn_ica(Matrix samples, int count, int rounds, Job& job) {
  ThreadPool& pool = job.pool();
  const auto total = static_cast<float>(samples.rows());
  samples.rowwise() -= samples.cast<double>().colwise().mean().cast<float>().eval();
  const Matrix whitener = whitening(samples, count, pool);
  samples = row_products(samples, whitener, pool);

  Matrix rotation(count, count);
  Random random = job.random(kPurpose);
  for (float& value : rotation.reshaped()) value = static_cast<float>(uniform(random, -1, 1));
  rotation = decorrelated(rotation);
  int round = 0;
  if (const auto saved = job.restore(kStage)) {
    read_matrix(*saved, "rotation", rotation);
    round = saved->metadata.integer("round", {0, rounds});
  }

  while (round < rounds) {
    Matrix responses = row_products(samples, rotation, pool);
    responses = responses.array().tanh();
    Eigen::RowVectorXf squares = Eigen::RowVectorXf::Zero(count);
    for (const auto& row : responses.rowwise()) squares += row.cwiseAbs2();
    const Eigen::VectorXf slopes = 1 - squares.transpose().array() / total;
    const Matrix next = decorrelated(column_products(responses, samples, pool) / total -
                                     slopes.asDiagonal() * rotation);
    const float turn = 1 - next.cwiseProduct(rotation).rowwise().sum().cwiseAbs().minCoeff();
    rotation = next;
    round = turn < 1e-6F ? rounds : round + 1;
    job.progress(kStage, round, rounds, fmt::format("largest turn {:.1e}", turn));
    job.save(kStage, [&] {
      ModelFile state{{}, {{"rotation", tensor_of(rotation)}}};
      state.metadata.set("round", round);
      return state;
    });
  }
  return rotation * whitener;
}

}  // namespace saliency
