// SPDX-License-Identifier: LGPL-2.1-or-later

#include <gtest/gtest.h>

#include <atomic>
#include <cmath>
#include <numeric>

#include "core/files.h"
#include "core/plane_math.h"
#include "core/product.h"
#include "core/settings.h"
#include "core/simd.h"
#include "support/pictures.h"
#include "support/scratch.h"

namespace saliency::test {
namespace {

double times(float a, float b) {
  return static_cast<double>(a) * b;
}
double times(Pair a, Pair b) {
  return a.first * b.first + a.second * b.second;
}

template <typename T>
void check_products(const std::function<T(Dice&)>& draw, double tolerance) {
  Dice dice;
  for (int trial = 0; trial < 25; ++trial) {
    const int columns = kLanes * dice.integer(1, 5);
    std::vector<T> left(1000);
    for (T& value : left) value = draw(dice);
    std::vector<int32_t> rows(dice.integer(1, 420));
    std::vector<int32_t> terms(dice.integer(0, 40));
    for (auto* table : {&rows, &terms})
      std::ranges::generate(*table, [&] { return dice.integer(0, 499); });
    PackedMatrix<T> right;
    right.reset(static_cast<int>(terms.size()), columns);
    for_each_cell({columns, static_cast<int>(terms.size())},
                  [&](int n, int k) { right.at(k, n) = draw(dice); });
    const std::vector<float> scale = dice.reals(columns);
    const std::vector<float> bias = dice.reals(columns);
    const std::vector<float> addend = dice.reals(rows.size() * columns);
    const bool rectify = trial % 2 == 0;

    std::vector<float> out = addend;
    ThreadPool pool(1 + trial % 3);
    multiply(Gathered<T>{left.data(), rows, terms}, right.panels(),
             {out.data(), columns, 0.5F, scale.data(), bias.data(), out.data(), rectify}, pool);
    for (size_t i = 0; i < out.size(); ++i) {
      const auto n = static_cast<int>(i % columns);
      double sum = 0;
      for (int k = 0; k < std::ssize(terms); ++k)
        sum += times(left[rows[i / columns] + terms[k]], right.at(k, n));
      sum = 0.5 * scale[n] * sum + bias[n] + addend[i];
      ASSERT_NEAR(out[i], rectify ? std::max(sum, 0.0) : sum, tolerance * (1 + std::abs(sum)));
    }
  }
}

TEST(Product, FloatsMatchThePlainSum) {
  on_each_target([] { check_products<float>([](Dice& dice) { return dice.real(); }, 1e-5); });
}

TEST(Product, PairsMatchThePlainSum) {
  on_each_target([] {
    check_products<Pair>(
        [](Dice& dice) {
          return Pair{static_cast<int16_t>(dice.integer(-4000, 4000)),
                      static_cast<int16_t>(dice.integer(-4000, 4000))};
        },
        1e-6);
  });
}

TEST(PlaneMath, MatchesThePlainFormulas) {
  on_each_target([] {
    Dice dice;
    for (const Size size : {Size{1, 1}, {7, 3}, {16, 2}, {37, 9}}) {
      const Planes a = dice.planes(size, 1, 0.1F, 5);
      const Planes b = dice.planes(size, 1, 0.1F, 5);
      std::vector<double> values;
      for_each_cell(size, [&](int x, int y) { values.push_back(a.at(x, y)); });
      const auto count = static_cast<double>(values.size());
      const double mean = std::reduce(values.begin(), values.end()) / count;
      const Moments found = moments(a);
      EXPECT_NEAR(found.mean, mean, 1e-5);
      EXPECT_NEAR(std::pow(found.deviation, 2),
                  std::inner_product(values.begin(), values.end(), values.begin(), 0.0) / count -
                      mean * mean,
                  1e-4);
      EXPECT_NEAR(found.lowest, std::ranges::min(values), 1e-6);
      EXPECT_NEAR(found.highest, std::ranges::max(values), 1e-6);

      const auto check = [&](const std::function<void(Planes&)>& operation,
                             const std::function<double(double, double)>& formula) {
        Planes result = a;
        Planes expected = a;
        operation(result);
        for_each_cell(size, [&](int x, int y) {
          expected.at(x, y) = static_cast<float>(formula(a.at(x, y), b.at(x, y)));
        });
        EXPECT_LT(largest_difference(result, expected), 1e-5);
      };
      check([&](Planes& p) { blend(p, 2, b, -3); },
            [](double p, double q) { return 2 * p - 3 * q; });
      check([&](Planes& p) { modulate(p, b); }, [](double p, double q) { return p * q; });
      check([](Planes& p) { rescale(p, 2, 1); }, [](double p, double) { return 2 * p + 1; });
      check(exponentiate, [&](double p, double) { return std::exp(p - found.highest); });
      check(take_logarithm, [](double p, double) { return std::log(p); });
      check(normalise_mean, [&](double p, double) { return p / mean; });
    }
  });
}

TEST(ThreadPool, RunsEachItemOnceAndRethrows) {
  ThreadPool pool(3);
  std::vector<std::atomic<int>> visits(100);
  pool.for_each(100, [&](int item, int thread) { visits[item] += thread < pool.size() ? 1 : 5; });
  EXPECT_TRUE(std::ranges::all_of(visits, [](const auto& count) { return count == 1; }));
  const auto fail_once = [](int item, int) {
    if (item == 7) throw InputError("seven");
  };
  EXPECT_TRUE(refuses([&] { pool.for_each(50, fail_once); }, "seven"));
}

TEST(Simd, RefusesAnUnknownName) {
  EXPECT_TRUE(refuses([] { simd::cap("mmx"); }, "mmx"));
}

TEST(Settings, NamesTheKeyAtFault) {
  const CheckedSettings settings(
      parse_key_file("# A comment\r\n[a]\r\ncount = 3 \r\nshare=0,5\nflag = yes\nspare = 1\n"));
  EXPECT_EQ(settings.integer("a.count", {1, 5}), 3);
  EXPECT_EQ(settings.number("a.absent", {0, 1, 0.25}), 0.25);
  EXPECT_TRUE(refuses([&] { settings.integer("a.count", {4, 5}); }, "a.count is \"3\""));
  EXPECT_TRUE(refuses([&] { settings.number("a.share", {0, 1}); }, "a.share"));
  EXPECT_TRUE(refuses([&] { settings.flag("a.flag"); }, "true, false"));
  EXPECT_TRUE(refuses([&] { settings.reject_unread("a data set"); }, "a.spare"));
}

TEST(Files, KeepToTheirLimits) {
  const Scratch scratch;
  write_file(scratch / "a", "hello");
  EXPECT_EQ(read_file(scratch / "a", 5), "hello");
  EXPECT_TRUE(refuses([&] { read_file(scratch / "a", 4); }, "limit"));
  EXPECT_TRUE(refuses([&] { write_file(scratch / "", "x"); }, "not a regular file"));
  EXPECT_EQ(sha256("abc").substr(0, 4), "\xBA\x78\x16\xBF");
}

}  // namespace
}  // namespace saliency::test
