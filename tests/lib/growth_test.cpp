// SPDX-License-Identifier: LGPL-2.1-or-later

// The soak's check of memory.
#include "support/growth.h"

#include <gtest/gtest.h>

#include <random>

namespace saliency::test {
namespace {

// How many of 10,000 series are said to grow. Each is noise of a deviation of 1 about `level(i)`.
int count_growing(double (*level)(double)) {
  std::mt19937 random(1);
  std::normal_distribution<double> noise;
  std::vector<double> readings(kFewestReadings);
  int count = 0;
  for (int series = 0; series < 10000; ++series) {
    for (size_t i = 0; i < readings.size(); ++i)
      readings[i] = level(static_cast<double>(i)) + noise(random);
    count += keeps_growing(readings, 0) ? 1 : 0;
  }
  return count;
}

TEST(Growth, IsFoundInALeakButNotInNoise) {
  EXPECT_GT(count_growing([](double i) { return i; }), 9990);
  EXPECT_EQ(count_growing([](double) { return 0.0; }), 0);
  EXPECT_EQ(count_growing([](double i) { return -i; }), 0);
}

TEST(Growth, IsNotFoundInOneStep) {
  std::vector<double> readings(kFewestReadings, 100);
  for (double& reading : readings) {
    reading = 10;
    EXPECT_FALSE(keeps_growing(readings, 0));
  }
}

}  // namespace
}  // namespace saliency::test
