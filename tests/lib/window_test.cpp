// SPDX-License-Identifier: LGPL-2.1-or-later

// A window that the map leads, with nothing seen ahead.
#include <gtest/gtest.h>

#include "analysis/shots.h"
#include "framing/window_finder.h"
#include "image/picture.h"
#include "support/pictures.h"

namespace saliency::test {
namespace {

constexpr double kPeriod = 1.0 / 30;

class Operator {
 public:
  // The window's middle, as a share of the width.
  double shoot(const Density& density, std::span<const Area> faces = {}) {
    planner_.observe(spotter_.spot({&density, nullptr, faces},
                                   shots_.next(&density, clock_.tick({}, kPeriod)), {}));
    return planner_.place(Layout::kCrop, {}).crop.x;
  }

 private:
  Spotter spotter_;
  Planner planner_{{{1024, 576}, 1, 9.0 / 16}, false};
  StreamClock clock_;
  ShotFollower shots_;
};

TEST(Window, WindowIsTheLargestThatFits) {
  EXPECT_EQ(crop_size({1024, 576}, 9.0 / 16), (Size{324, 576}));
  EXPECT_EQ(crop_size({1920, 1080}, 3), (Size{1920, 640}));
  EXPECT_EQ(crop_size({321, 241}, 321.0 / 241), (Size{321, 241}));
  EXPECT_EQ(crop_size({720, 576}, 1, 64.0 / 45), (Size{406, 576}));
  EXPECT_EQ(crop_size({1, 1}, 0.01), (Size{1, 1}));
}

TEST(Window, HoldsStillWhileTheSubjectStaysInside) {
  Operator camera;
  const double start = camera.shoot(bumps({{{0.3, 0.5}, 1}}));
  EXPECT_NEAR(start, 0.3, 0.03);
  for (int frame = 0; frame < 200; ++frame)
    ASSERT_EQ(camera.shoot(bumps({{{0.3 + 0.05 * std::sin(frame / 9.0), 0.5}, 1}})), start);
}

TEST(Window, ChoosesOneOfTwoDistantSubjects) {
  for (const double gap : {0.3, 0.6}) {
    Operator camera;
    std::set<double> places;
    for (int frame = 0; frame < 100; ++frame) {
      places.insert(camera.shoot(bumps(
          {{{0.5 - gap / 2, 0.5}, 1}, {{0.5 + gap / 2, 0.5}, frame % 20 < 10 ? 0.9F : 1.1F}})));
    }
    EXPECT_LT(*places.rbegin() - *places.begin(), 0.02);
    // One is well inside the window, and the other is outside.
    EXPECT_NEAR(std::abs(*places.begin() - 0.5), gap / 2, 0.1);
    EXPECT_GT(std::abs(*places.begin() - 0.5) + gap / 2, 0.19);
  }
}

TEST(Window, KeepsToItsLimitsOfSpeedAndAccelerationAndArrives) {
  const CropOptions limits;
  Dice dice;
  Operator camera;
  std::vector<double> path;
  Point subject;
  for (int move = 0; move < 60; ++move) {
    subject.x = dice.real(0, 1);
    const int stay = dice.integer(0, 3) == 0 ? 150 : dice.integer(1, 40);
    double middle = 0;
    for (int frame = 0; frame < stay; ++frame) {
      middle = camera.shoot(bumps({{subject, 1}}));
      path.push_back(middle);
    }
    EXPECT_TRUE(stay < 150 || std::abs(middle - subject.x) < 0.16) << move;
  }
  for (size_t i = 2; i < path.size(); ++i) {
    ASSERT_LE(std::abs(path[i] - path[i - 1]) / kPeriod, limits.max_speed * 1.0001) << i;
    ASSERT_LE(std::abs(path[i] - 2 * path[i - 1] + path[i - 2]) / kPeriod / kPeriod,
              limits.max_acceleration * 1.0001)
        << i;
  }
}

TEST(Window, ShowsTheSameWindowHoweverTheFrameIsStored) {
  const Density upright = bumps({{{0.3, 0.45}, 1}, {{0.4, 0.7}, 0.5F}});
  const Area face{0.25, 0.3, 0.32, 0.45};
  for (const Size window : {Size{324, 576}, {1024, 340}}) {
    for (const size_t faces : {0, 1}) {
      std::set<std::pair<int, int>> corners;
      for (int bits = 0; bits < 8; ++bits) {
        const Orientation orientation{(bits & 1) != 0, (bits & 2) != 0, (bits & 4) != 0};
        Density density;
        reorient(upright.values, orientation.inverse(), density.values);
        const Size frame = orientation.apply(Size{1024, 576});
        const Area stored_face = orientation.inverse().apply(face);
        WindowFinder path(frame, orientation.apply(window), orientation);
        path.observe(&density, {&stored_face, faces}, {});
        const Rect shown =
            orientation.apply(Area::of(path.place({}), {0, 0, frame.width, frame.height}))
                .pixels({1024, 576});
        corners.emplace(shown.x, shown.y);
      }
      EXPECT_EQ(corners.size(), 1) << window.width << " " << faces;
    }
  }
}

TEST(Window, JumpsAtACutAndKeepsAFace) {
  Operator camera;
  camera.shoot(bumps({{{0.2, 0.5}, 1}}));
  Density next = bumps({{{0.8, 0.5}, 1}});
  ++next.shot;
  EXPECT_NEAR(camera.shoot(next), 0.8, 0.03);
  EXPECT_NEAR(Operator().shoot(next, std::array{Area{0.2, 0.1, 0.3, 0.3}}), 0.25, 0.1);
}

}  // namespace
}  // namespace saliency::test
