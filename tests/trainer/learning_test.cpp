// SPDX-License-Identifier: LGPL-2.1-or-later

#include <gtest/gtest.h>

#include "core/plane_math.h"
#include "support/pictures.h"
#include "trainer/dictionary/ica.h"
#include "trainer/dictionary/ksvd.h"
#include "trainer/scores/rate_curve.h"

namespace saliency::test {
namespace {

Matrix normal_matrix(int rows, int columns, Dice& dice) {
  return Matrix::NullaryExpr(rows, columns, [&] { return dice.normal(); });
}

TEST(Matrix, ProductsAgreeWithEigen) {
  Dice dice;
  ThreadPool pool(2);
  const Matrix a = normal_matrix(1100, 7, dice);
  const Matrix b = normal_matrix(1100, 19, dice);
  EXPECT_TRUE(column_products(a, b, pool).isApprox(a.transpose() * b, 1e-5F));
  EXPECT_TRUE(row_products(b, b.topRows(37), pool).isApprox(b * b.topRows(37).transpose(), 1e-5F));
}

TEST(Ksvd, RecoversAPlantedDictionary) {
  Dice dice;
  ThreadPool pool(2);
  const Matrix planted = normal_matrix(50, 30, dice).rowwise().normalized();
  Matrix samples = 0.005F * normal_matrix(2000, 30, dice);
  for_each_cell({3, 2000}, [&](int, int row) {
    samples.row(row) += dice.normal() * planted.row(dice.integer(0, 49));
  });
  Random random(1);
  Matrix atoms = initial_atoms(samples, 50, random);
  double error = 1;
  for (int round = 0; round < 80; ++round) error = ksvd_round(samples, atoms, 3, pool);
  EXPECT_LT(error, 0.02);
  EXPECT_GE(
      (row_products(planted, atoms, pool).cwiseAbs().rowwise().maxCoeff().array() > 0.99F).count(),
      45);
}

TEST(Ica, UnmixesKnownSources) {
  Dice dice;
  ThreadPool pool(2);
  Job job(pool, [](const std::string&) {});
  const Matrix sources = normal_matrix(8000, 6, dice).array().cube();
  const Matrix mixing = normal_matrix(6, 6, dice);
  const Matrix filters = learn_ica(row_products(sources, mixing, pool).array() + 3, 6, 100, job);
  // Each filter picks out one source, and no two the same.
  const Matrix picked = (filters * mixing).rowwise().normalized().cwiseAbs();
  EXPECT_GT(picked.rowwise().maxCoeff().minCoeff(), 0.995);
  EXPECT_GT(picked.colwise().maxCoeff().minCoeff(), 0.995);
}

TEST(RateCurve, FindsAConstantSaving) {
  const std::array<RatePoint, 3> base{{{100, 30}, {200, 33}, {400, 36}}};
  const std::array<RatePoint, 2> other{{{70 * 8, 39}, {70 * 2, 33}}};
  EXPECT_NEAR(rate_change(base, other), -30, 1e-9);
}

}  // namespace
}  // namespace saliency::test
