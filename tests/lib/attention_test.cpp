// SPDX-License-Identifier: LGPL-2.1-or-later

#include <gtest/gtest.h>

#include <cmath>

#include "analysis/frame_analyser.h"
#include "analysis/registry.h"
#include "core/plane_math.h"
#include "support/pictures.h"

namespace saliency::test {
namespace {

constexpr double kPeriod = 1.0 / 30;
constexpr Step kNextFrame{kPeriod, false};

TEST(Smoother, HalvesFlickerAtLeast) {
  Dice dice;
  Smoother smoother;
  std::array<double, 2> flicker{};
  std::array<std::vector<float>, 2> peaks;
  for (int frame = 0; frame < 60; ++frame) {
    Density density = bumps({{{0.3, 0.5}, dice.real(0.7F, 1.3F)}, {{0.7, 0.5}, 1}});
    peaks[0].push_back(density.values.at(19, 18));
    smoother.smooth(density.values, kPeriod, AnalyserOptions().smoothing);
    peaks[1].push_back(density.values.at(19, 18));
    for (int i = 0; i < 2 && frame >= 2; ++i)
      flicker[i] += std::abs(peaks[i][frame] - 2 * peaks[i][frame - 1] + peaks[i][frame - 2]);
  }
  EXPECT_LT(flicker[1], 0.3 * flicker[0]);
}

TEST(Analyser, PeakTrailsAMovingDotByUnder100Ms) {
  for (const auto& [name, speed] : {std::pair{"lcksvd/default", 0.12},
                                    {"lcksvd/default", 0.3},
                                    {"lcksvd/default", 0.6},
                                    {"lcksvd/fast", 0.3}}) {
    FrameAnalyser analyser(load_model(name));
    double lag = 0;
    int counted = 0;
    for (int frame = 0; speed * frame * kPeriod < 0.6; ++frame) {
      const double time = frame * kPeriod;
      const Point dot{0.2 + speed * time, 0.5};
      const Point peak = peak_of(analyser.analyse(
          TestFrame("GRAY8", {320, 180}, with_dot(flat(0.3F), dot, 0.025)).frame, time));
      if (time > 0.2) lag += ((dot.x - peak.x) / speed - lag) / ++counted;
    }
    EXPECT_LT(std::abs(lag), 0.1) << name << " " << speed;
  }
}

TEST(Analyser, FirstFrameAfterACutIsAsAStillPicture) {
  for (const char* name : {"lcksvd/default", "manifold/default"}) {
    FrameAnalyser analyser(load_model(name));
    uint32_t shot = 0;
    for (int frame = 0; frame < 20; ++frame) {
      const Painting painting = landscape(1 + frame / 5);
      const TestFrame panned("I420", {320, 180}, [&](double x, double y) {
        return painting(x + 0.005 * (frame % 5), y);
      });
      const Density& density = analyser.analyse(panned.frame, frame * kPeriod);
      EXPECT_EQ(std::exchange(shot, density.shot) != density.shot, frame % 5 == 0) << frame;
      const double difference = largest_difference(
          density.values, FrameAnalyser(load_model(name)).analyse(panned.frame).values);
      EXPECT_EQ(difference == 0, frame % 5 == 0) << frame;
    }
  }
}

TEST(Analyser, FeaturelessFrameGivesThePriorAlone) {
  const auto model = load_model("lcksvd/default");
  const Density density =
      FrameAnalyser(model).analyse(TestFrame("RGB", {320, 180}, flat(0.4F)).frame);
  Planes prior(density.values.size());
  model->prior().draw(1, {}, prior);
  normalise_mean(prior);
  EXPECT_LT(largest_difference(density.values, prior), 1e-4);
  EXPECT_LT(distance(peak_of(density), {0.5, 0.5}), 0.1);
}

TEST(Analyser, WithoutThePriorNoPlaceIsFavoured) {
  FrameAnalyser analyser(load_model("lcksvd/default"), {.center_bias = 0});
  const Painting pair = with_dot(with_dot(flat(0.4F), {0.5, 0.5}), {0.1875, 0.278});
  const Planes& map = analyser.analyse(TestFrame("RGB", {512, 288}, pair).frame).values;
  const auto around = [&](double x, double y) {
    float sum = 0;
    for_each_cell({12, 12}, [&](int i, int j) {
      sum += map.at(static_cast<int>(x * map.width()) - 6 + i,
                    static_cast<int>(y * map.height()) - 6 + j);
    });
    return sum;
  };
  EXPECT_NEAR(around(0.5, 0.5) / around(0.1875, 0.278), 1, 0.3);
}

TEST(Density, RegionsTakeTheirShare) {
  Density density = bumps({});
  boost_regions(std::array{Area{0.6, 0.2, 0.8, 0.6}}, 0.4, density);
  EXPECT_NEAR(moments(density.values).mean, 1, 1e-4);
  EXPECT_NEAR(moments(density.values).lowest, 0.6, 1e-4);
  EXPECT_LT(distance(peak_of(density), {0.7, 0.4}), 0.02);
}

TEST(Regions, AreRankedByTheirShare) {
  HillFinder finder;
  const auto regions =
      finder.find(bumps({{{0.2, 0.3}, 1}, {{0.7, 0.6}, 3}, {{0.72, 0.62}, 1}}), {});
  ASSERT_EQ(regions.size(), 2);
  EXPECT_LT(distance(regions[0].focus, {0.705, 0.605}), 0.01);
  EXPECT_LT(distance(regions[1].focus, {0.2, 0.3}), 0.01);
  EXPECT_NEAR(regions[0].share / regions[1].share, 4.8, 0.8);
  EXPECT_NEAR(regions[1].area.width(), 2 * 0.04 * std::sqrt(-2 * std::log(0.4)), 0.02);
  EXPECT_TRUE(finder.find(bumps({}), {}).empty());
}

TEST(Regions, KeepTheirIdsAsTheyMoveSwapRankAndBlinkButNotPastACut) {
  RegionFollower tracker;
  std::array<std::set<int>, 2> ids;
  for (int frame = 0; frame < 40; ++frame) {
    const float growing = frame == 20 ? 0 : 0.5F + 0.03F * static_cast<float>(frame);
    const Density density = bumps({{{0.1 + 0.01 * frame, 0.25}, 1}, {{0.8, 0.75}, growing}});
    for (const Region& region : tracker.update(&density, {}, kNextFrame)) {
      ids[region.focus.y < 0.5 ? 0 : 1].insert(region.id);
    }
  }
  EXPECT_EQ(ids[0], std::set{1});
  EXPECT_EQ(ids[1], std::set{2});
  const Density next = bumps({{{0.8, 0.75}, 1}});
  EXPECT_EQ(tracker.update(&next, {}, {kPeriod, true})[0].id, 3);
}

}  // namespace
}  // namespace saliency::test
