// SPDX-License-Identifier: LGPL-2.1-or-later

#include "trainer/dictionary/ica.h"

#include <Eigen/Eigenvalues>

#include "core/error.h"

namespace saliency {
namespace {

constexpr uint32_t kPurpose = 3;  // Selects this stage's random numbers; see Job::random().
const char* const kStage = "ICA";

// Samples whose largest principal variance is below this are refused as flat.
constexpr double kMinVariance = 1e-8;
// Whitening raises smaller variances to this share of the largest. That keeps the filters finite
// where nothing varies, as in the colour of gray pictures.
constexpr double kVarianceFloor = 1e-7;
// Keeps the inverse square root of a singular matrix finite.
constexpr double kEigenvalueFloor = 1e-20;
// Learning stops once 1 - |cos| of each filter's turn in a round is less. Lower takes more rounds.
constexpr float kTolerance = 1e-6F;

using Solver = Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd>;

Matrix whitening(const Matrix& centred, int count, ThreadPool& pool) {
  const Solver solver(column_products(centred, centred, pool).cast<double>() /
                      static_cast<double>(centred.rows()));
  const double largest = solver.eigenvalues().maxCoeff();
  if (largest < kMinVariance)
    throw InputError("the pictures are flat, so there is nothing to learn from them");
  const Eigen::VectorXd gains = solver.eigenvalues()
                                    .tail(count)
                                    .cwiseMax(kVarianceFloor * largest)
                                    .cwiseSqrt()
                                    .cwiseInverse();
  return (gains.asDiagonal() * solver.eigenvectors().rightCols(count).transpose()).cast<float>();
}

// The nearest orthogonal matrix, (W W')^(-1/2) W.
Matrix decorrelated(const Matrix& rows) {
  const Eigen::MatrixXd w = rows.cast<double>();
  const Solver solver(w.lazyProduct(w.transpose()));
  const Eigen::MatrixXd root =
      solver.eigenvectors() *
      solver.eigenvalues().cwiseMax(kEigenvalueFloor).cwiseSqrt().cwiseInverse().asDiagonal();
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
    const Eigen::VectorXf mean_derivatives = 1 - squares.transpose().array() / total;
    const Matrix next = decorrelated(column_products(responses, samples, pool) / total -
                                     mean_derivatives.asDiagonal() * rotation);
    const float turn = 1 - next.cwiseProduct(rotation).rowwise().sum().cwiseAbs().minCoeff();
    rotation = next;
    round = turn < kTolerance ? rounds : round + 1;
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
