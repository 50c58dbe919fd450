// SPDX-License-Identifier: LGPL-2.1-or-later

#include <gtest/gtest.h>

#include <cmath>
#include <map>
#include <numeric>

#include "analysis/frame_analyser.h"
#include "analysis/registry.h"
#include "lcksvd/feature_windows.h"
#include "lcksvd/omp.h"
#include "support/pictures.h"

namespace saliency::test {
namespace {

std::vector<float> unit_atoms(int atoms, int length, Dice& dice) {
  std::vector<float> values(static_cast<size_t>(atoms) * length);
  std::ranges::generate(values, [&] { return dice.normal(); });
  for (auto atom = values.begin(); atom != values.end(); atom += length) {
    const float norm = std::sqrt(std::inner_product(atom, atom + length, atom, 0.F));
    std::for_each(atom, atom + length, [norm](float& value) { value /= norm; });
  }
  return values;
}

Buffer<float> correlate(std::span<const float> dictionary, const Gram& gram,
                        const std::vector<float>& signal) {
  Buffer<float> correlations(gram.stride);
  for (int k = 0; k < gram.atoms; ++k) {
    correlations[k] =
        std::inner_product(signal.begin(), signal.end(), &dictionary[k * signal.size()], 0.F);
  }
  return correlations;
}

TEST(Omp, RecoversAPlantedSparseCode) {
  on_each_target([] {
    constexpr int kAtoms = 203;
    constexpr size_t kLength = 160;
    Dice dice;
    const std::vector<float> dictionary = unit_atoms(kAtoms, kLength, dice);
    const Gram gram(dictionary, kAtoms);
    Omp omp;
    for (int trial = 0; trial < 20; ++trial) {
      std::map<int, float> planted;
      while (planted.size() < 6)
        planted[dice.integer(0, kAtoms - 1)] = dice.real(1, 2) * (dice.real() < 0 ? -1.F : 1.F);
      std::vector<float> signal(kLength);
      for (const auto& [atom, value] : planted) {
        for (size_t i = 0; i < kLength; ++i) signal[i] += value * dictionary[atom * kLength + i];
      }
      const auto code = omp.code(gram, correlate(dictionary, gram, signal).data(), 10);
      ASSERT_EQ(code.size(), planted.size());
      for (const auto [atom, value] : code) EXPECT_NEAR(value, planted[atom], 1e-4);
    }
  });
}

TEST(Omp, LeavesAResidualOrthogonalToItsAtoms) {
  on_each_target([] {
    Dice dice;
    const std::vector<float> dictionary = unit_atoms(90, 40, dice);
    const Gram gram(dictionary, 90);
    std::vector<float> signal = dice.reals(40);
    Omp omp;
    const auto code = omp.code(gram, correlate(dictionary, gram, signal).data(), 20);
    ASSERT_EQ(code.size(), 20);
    for (const auto [atom, value] : code) {
      for (int i = 0; i < 40; ++i) signal[i] -= value * dictionary[atom * 40 + i];
    }
    for (const auto [atom, value] : code)
      EXPECT_NEAR(correlate(dictionary, gram, signal)[atom], 0, 1e-4);
    EXPECT_TRUE(omp.code(gram, Buffer<float>(gram.stride).data(), 20).empty());
  });
}

TEST(FeatureWindows, HaveThePapersLength) {
  EXPECT_EQ(FeatureWindows::length({}, 7), 1533);
}

TEST(Models, GiveAStillTheSameMapWhateverCameBefore) {
  for (const char* name : {"lcksvd/default", "lcksvd/fast", "manifold/default"}) {
    Dice dice;
    FrameAnalyser used(load_model(name));
    for (int i = 0; i < 20; ++i) {
      const TestFrame picture("RGB", {32 * dice.integer(1, 5), 32 * dice.integer(1, 4)},
                              landscape(i));
      EXPECT_EQ(largest_difference(used.analyse(picture.frame).values,
                                   FrameAnalyser(load_model(name)).analyse(picture.frame).values),
                0)
          << name << " " << i;
    }
  }
}

TEST(Models, GiveNearlyOneMapOnEveryInstructionSet) {
  const TestFrame picture("NV12", {320, 180}, landscape(3));
  for (const char* name : {"lcksvd/default", "lcksvd/fast", "manifold/default"}) {
    const Density expected = FrameAnalyser(load_model(name)).analyse(picture.frame);
    on_each_target([&] {
      EXPECT_GT(correlation(FrameAnalyser(load_model(name)).analyse(picture.frame), expected),
                0.9995)
          << name;
    });
  }
}

}  // namespace
}  // namespace saliency::test
