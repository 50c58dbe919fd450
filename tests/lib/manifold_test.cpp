// SPDX-License-Identifier: LGPL-2.1-or-later

#include <gtest/gtest.h>

#include <Eigen/Eigenvalues>

#include "analysis/frame_analyser.h"
#include "analysis/registry.h"
#include "manifold/lpp.h"
#include "support/pictures.h"

namespace saliency::test {
namespace {

using Eigen::MatrixXd;

// W, from its definition: the 12 nearest cells are those within a distance of 2.
MatrixXd dense_weights(const MatrixXd& x, Size size, double heat) {
  const auto cells = static_cast<int>(x.cols());
  MatrixXd linked = MatrixXd::Zero(cells, cells);
  MatrixXd lengths = linked;
  for_each_cell({cells, cells}, [&](int i, int j) {
    const int dx = i % size.width - j % size.width;
    const int dy = i / size.width - j / size.width;
    if (i == j || dx * dx + dy * dy > 4) return;
    linked(i, j) = 1;
    lengths(i, j) = (x.col(i) - x.col(j)).squaredNorm();
  });
  if (heat == 0) return linked;
  return linked.array() * (-lengths.array() / (heat * lengths.sum() / linked.sum())).exp();
}

void check_lpp(double heat) {
  Dice dice;
  Tensor codes;
  codes.reshape({13, 11}, 16);
  for_each_cell(codes.size, [&](int x, int y) {
    for (int k = 0; k < 16; ++k)
      codes.at(x, y)[k] =
          static_cast<float>(std::sin(0.11 * k * x + 0.07 * (16 - k) * y + k)) + 0.4F * dice.real();
  });
  const MatrixXd x = Eigen::MatrixXf::Map(codes.at(0, 0), 16, 143).cast<double>();
  const MatrixXd w = dense_weights(x, codes.size, heat);
  const MatrixXd d = w.rowwise().sum().asDiagonal();
  const MatrixXd left = x * (d - w) * x.transpose() / d.trace();
  const MatrixXd right = x * d * x.transpose() / d.trace();
  const Eigen::GeneralizedSelfAdjointEigenSolver<MatrixXd> reference(left, right);

  Lpp lpp;
  ThreadPool pool(2);
  lpp.solve(codes, {heat, 5, 1e-8}, pool);
  PackedMatrix<float> projection = lpp.projection();
  for (int k = 0; k < 5; ++k) {
    Eigen::VectorXd p(16);
    for (int i = 0; i < 16; ++i) p[i] = projection.at(i, k);
    EXPECT_NEAR(lpp.eigenvalues()[k], reference.eigenvalues()[k], 1e-3);
    EXPECT_LT((left * p - lpp.eigenvalues()[k] * right * p).norm(), 1e-3);
    EXPECT_NEAR(p.dot(right * p), 1, 1e-3);
  }
  Planes map;
  lpp.project(codes, pool, map);
  const Eigen::RowVectorXd norms =
      (reference.eigenvectors().leftCols(5).transpose() * x).cwiseAbs().colwise().sum();
  for_each_cell(codes.size, [&](int column, int row) {
    EXPECT_NEAR(map.at(column, row), norms[row * 13 + column], 0.02);
  });
}

TEST(Lpp, SolvesItsEigenEquationWithEitherWeights) {
  on_each_target([] {
    check_lpp(0);
    check_lpp(1);
  });
}

// A grid of 8x6 bars on gray, of which the one in column 5 and row 1 may differ.
Painting display(Rgb odd_colour, bool odd_turned) {
  return [=](double x, double y) {
    const bool odd = static_cast<int>(x * 8) == 5 && static_cast<int>(y * 6) == 1;
    double along = std::abs(std::fmod(y * 6, 1) - 0.5);
    double across = std::abs(std::fmod(x * 8, 1) - 0.5);
    if (odd && odd_turned) std::swap(along, across);
    if (along > 0.33 || across > 0.07) return Rgb{0.3F, 0.3F, 0.3F};
    return odd ? odd_colour : Rgb{0.2F, 0.8F, 0.2F};
  };
}

TEST(Manifold, PeaksAtTheOddItemOfAPopOutDisplay) {
  const Point odd{5.5 / 8, 1.5 / 6};
  for (const char* name : {"manifold/paper", "manifold/default"}) {
    FrameAnalyser analyser(load_model(name), {.center_bias = 0});
    EXPECT_LT(distance(peak_of(analyser.analyse(
                           TestFrame("RGB", {512, 384}, display({0.9F, 0.2F, 0.2F}, false)).frame)),
                       odd),
              0.06)
        << name;
    EXPECT_LT(distance(peak_of(analyser.analyse(
                           TestFrame("RGB", {512, 384}, display({0.2F, 0.8F, 0.2F}, true)).frame)),
                       odd),
              0.06)
        << name;
  }
}

}  // namespace
}  // namespace saliency::test
