// SPDX-License-Identifier: LGPL-2.1-or-later

#include <gtest/gtest.h>

#include <cmath>
#include <map>
#include <numeric>

#include "analysis/frame_analyser.h"
#include "analysis/registry.h"
#include "lcksvd/feature_windows.h"
#include "lcksvd/omp.h"
#include "network/winograd.h"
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

void check_convolution(const Windows& windows, const Planes& input, WindowShape shape,
                       Precision precision, Dice& dice) {
  const int atoms = dice.integer(1, 50);
  const std::vector<float> weights =
      dice.reals(static_cast<size_t>(shape.taps()) * input.channels() * atoms);
  const Convolution correlator(weights, shape.taps(), input.channels(), atoms, precision);
  Tensor out;
  out.reshape(input.size(), correlator.columns());
  ThreadPool pool;
  correlator.apply(windows, 0, input.size().area(), {out.at(0, 0), out.atoms}, pool);
  // Rounding errors add up over the channels.
  const double tolerance =
      (precision == Precision::kFloat ? 1e-4 : 0.06) * std::max(1, input.channels() / 32);
  Tensor quick = out;
  if (precision == Precision::kInt16 && shape.side == 3 && windows.layout().item_step == 1) {
    std::ranges::fill(quick.values(), 1e9F);
    WinogradConvolution(weights, input.channels(), atoms)
        .apply(windows, {quick.at(0, 0), out.atoms}, pool);
  }
  for_each_cell({input.width(), input.height() * atoms}, [&](int x, int row) {
    const int y = row / atoms;
    double sum = 0;
    for_each_cell({input.channels(), shape.taps()}, [&](int c, int tap) {
      const int column =
          std::clamp(x + tap % shape.side * shape.dilation - shape.margin(), 0, input.width() - 1);
      sum += weights[(tap * input.channels() + c) * atoms + row % atoms] *
             input.clamped_row(y + tap / shape.side * shape.dilation - shape.margin(), c)[column];
    });
    for (const Tensor* result : {&out, &quick})
      ASSERT_NEAR(result->at(x, y)[row % atoms], sum, tolerance);
  });
}

TEST(Convolution, MatchesAPlainConvolutionInBothPrecisionsAndLayouts) {
  on_each_target([] {
    Dice dice;
    Windows windows;
    for (const Precision precision : {Precision::kFloat, Precision::kInt16}) {
      for (const WindowShape shape : {WindowShape{1}, {3}, {3}, {3, 2}, {3, 3}, {3, 8}, {7}}) {
        const Size size{dice.integer(1, 19), dice.integer(1, 11)};
        Planes planar = dice.planes(size, 5, -3, 3);
        std::vector<Channel> channels(5);
        for (int c = 0; c < 5; ++c) channels[c] = {&planar, c, 1, 0.5F};
        windows.assign(channels, shape, precision);
        for_each_cell({size.width, 5 * size.height},
                      [&](int x, int row) { planar.at(x, row) = (planar.at(x, row) - 1) / 2; });
        check_convolution(windows, planar, shape, precision, dice);

        const int atoms = 16 * (shape.side == 3 ? dice.integer(1, 8) : 1);
        const Planes values = dice.planes(size, atoms, -3, 3);
        Tensor codes;
        codes.reshape(size, atoms);
        for_each_cell({size.width, atoms * size.height}, [&](int x, int row) {
          codes.at(x, row % size.height)[row / size.height] = values.at(x, row);
        });
        windows.assign(codes, shape, precision);
        check_convolution(windows, values, shape, precision, dice);
      }
    }
  });
}

TEST(Convolution, CannotOverflow) {
  Tensor codes;
  codes.reshape({1, 1}, 128);
  std::ranges::fill(codes.values(), 1000);
  Windows windows;
  windows.assign(codes, {5}, Precision::kInt16);
  Buffer<float> out(kLanes);
  ThreadPool pool;
  Convolution(std::vector<float>(size_t{25} * 128, 2), 25, 128, 1, Precision::kInt16)
      .apply(windows, 0, 1, {out.data(), kLanes}, pool);
  EXPECT_NEAR(out[0] / (25 * 128 * 2000), 1, 0.01);

  windows.assign(codes, {3}, Precision::kInt16);
  WinogradConvolution(std::vector<float>(size_t{9} * 128, 2), 128, 1)
      .apply(windows, {out.data(), kLanes}, pool);
  EXPECT_NEAR(out[0] / (9 * 128 * 2000), 1, 0.01);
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
