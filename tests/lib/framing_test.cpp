// SPDX-License-Identifier: LGPL-2.1-or-later

#include <gtest/gtest.h>

#include "framing/patches.h"
#include "framing/planner.h"
#include "framing/spotter.h"
#include "support/pictures.h"

namespace saliency::test {
namespace {

constexpr int kRate = 25;
constexpr Shapes kVertical{{1920, 1080}, 1, 9.0 / 16};
constexpr double kSpan = 81.0 / 256;  // Its window's share of the width.
constexpr int kWholeShot = 100000;
constexpr std::array kHorizons{0, kRate, kWholeShot};

struct Take {
  int seconds;
  std::function<Density(double)> map;
  int horizon = kWholeShot;  // In frames.
  Layout layout = Layout::kCrop;
  Shapes shapes = kVertical;
  std::function<Painting(double)> pixels{};
};

std::vector<Framing> shoot(const Take& take) {
  Spotter spotter;
  Planner planner(take.shapes, true);
  std::vector<Framing> framings;
  for (int frame = 0; frame < take.seconds * kRate; ++frame) {
    const double time = 1.0 * frame / kRate;
    const Density map = take.map(time);
    std::optional<TestFrame> pixels;
    if (take.pixels) pixels.emplace("GRAY8", Size{320, 180}, take.pixels(time));
    planner.observe(
        spotter.spot({&map, pixels ? &pixels->frame : nullptr}, {1.0 / kRate, frame == 0}, {}));
    if (std::cmp_greater(planner.waiting(), take.horizon))
      framings.push_back(planner.place(take.layout, {}));
  }
  planner.finish();
  while (planner.waiting() > 0) framings.push_back(planner.place(take.layout, {}));
  return framings;
}

bool shows(const Framing& framing, Point face, const Shapes& shapes = kVertical) {
  const Area head = Face{1, face_at(face)}.head().intersection({});
  return std::ranges::any_of(compose(framing, shapes).windows, [&](const Pane& pane) {
    return pane.source.intersection(head).extent() > 0.97 * head.extent();
  });
}

std::vector<double> cut_times(const std::vector<Framing>& framings) {
  std::vector<double> times;
  for (size_t i = 0; i < framings.size(); ++i) {
    if (framings[i].cut) times.push_back(static_cast<double>(i) / kRate);
  }
  return times;
}

TEST(Patches, HaveTheirBoxesToAFractionOfACell) {
  Dice dice;
  for (int trial = 0; trial < 50; ++trial) {
    const Point middle{dice.real(0.1F, 0.4F), dice.real(0.2F, 0.8F)};
    const Density map = people({{middle, 1}, {{0.8, 0.5}, 3}});
    std::vector<Patch> patches = find_patches(map.labels[kFaces], {});
    ASSERT_EQ(patches.size(), 2);
    const Area box =
        std::ranges::min(patches, {}, [](const Patch& patch) { return patch.box.left; }).box;
    EXPECT_NEAR(box.left, face_at(middle).left, 0.2 / 64);
    EXPECT_NEAR(box.bottom, face_at(middle).bottom, 0.2 / 36);
    EXPECT_NEAR(
        attention_in(map, {0, 0, 0.613, 1}).share + attention_in(map, {0.613, -1, 2, 1}).share, 1,
        1e-4);
  }
}

TEST(Framing, KeepsALoneHeadWholeAndStillAtAnyShape) {
  Dice dice;
  for (int trial = 0; trial < 40; ++trial) {
    const Point face{dice.real(0.05F, 0.95F), dice.real(0.12F, 0.88F)};
    const Shapes shapes{{1920, 1080}, 1, std::array{9.0 / 16, 1.0, 3.0, 4.0}[trial % 4]};
    const auto swaying = [&](double time) {
      return people({{{face.x + 0.005 * std::sin(4 * time), face.y}, 1}});
    };
    const std::vector<Framing> framings =
        shoot({2, swaying, kHorizons[trial % 3], Layout::kCrop, shapes});
    EXPECT_TRUE(shows(framings.front(), face, shapes)) << trial;
    EXPECT_EQ(framings.back().crop, framings.front().crop) << trial;
  }
}

TEST(Framing, TakesInAPairThatFitsAndSlicesNoOneOfAPairThatDoesNot) {
  for (const double gap : {0.12, 0.16, 0.26, 0.3, 0.5}) {
    const Point left{0.3, 0.4};
    const Point right{0.3 + gap, 0.4};
    const Framing framing =
        shoot({1, [&](double) { return people({{left, 1.2F}, {right, 1}}); }}).front();
    EXPECT_TRUE(shows(framing, left)) << gap;
    if (gap < 0.2) {
      EXPECT_NEAR(framing.crop.x, 0.3 + gap / 2, 0.02) << gap;
    } else {
      EXPECT_LT(framing.crop.x + kSpan / 2, face_at(right).left) << gap;
    }
  }
}

TEST(Framing, ChangesToADistantSubjectByACutAndHoldsEachForTwoSeconds) {
  for (const int horizon : kHorizons) {
    for (const double turn : {0.7, 1.5, 4.0}) {
      const std::vector<Framing> framings = shoot(
          {12,
           [&](double time) {
             const bool first = std::fmod(time, 2 * turn) < turn;
             return people({{{0.2, 0.4}, first ? 3.F : 1.F}, {{0.8, 0.4}, first ? 1.F : 3.F}});
           },
           horizon});
      for (const Framing& framing : framings)
        ASSERT_TRUE(shows(framing, {0.2, 0.4}) || shows(framing, {0.8, 0.4}));
      const std::vector<double> cuts = cut_times(framings);
      for (size_t i = 1; i < cuts.size(); ++i)
        EXPECT_GE(cuts[i] - cuts[i - 1], 1.99) << horizon << " " << turn;
      if (turn < 4) continue;
      ASSERT_EQ(cuts.size(), 3) << horizon;
      EXPECT_NEAR(cuts[1], 4, horizon == 0 ? 0.7 : 0.4) << horizon;
    }
  }
}

TEST(Framing, StaysWithSomeoneWhoTurnsAwayThoughSomethingElseDrawsTheEye) {
  for (const int horizon : kHorizons) {
    const std::vector<Framing> framings =
        shoot({8,
               [](double time) {
                 return time < 3 || time > 5.5 ? people({{{0.8, 0.4}, 1}})
                                               : bumps({{{0.8, 0.4}, 1}, {{0.2, 0.5}, 1.05F}});
               },
               horizon});
    for (const Framing& framing : framings) ASSERT_TRUE(shows(framing, {0.8, 0.4})) << horizon;
  }
}

TEST(Framing, FollowsAWalkInOneSmoothMoveThatStartsInTime) {
  for (const double speed : {0.06, 0.12, 0.3}) {
    const auto place = [&](double time) {
      return Point{std::clamp(0.25 + speed * (time - 3), 0.25, 0.7), 0.4};
    };
    const std::vector<Framing> framings =
        shoot({14, [&](double time) { return people({{place(time), 1}}); }});
    int starts = 0;
    for (size_t i = 2; i < framings.size(); ++i) {
      const double step = framings[i].crop.x - framings[i - 1].crop.x;
      ASSERT_GE(step, 0);
      starts += step > 0 && framings[i - 1].crop == framings[i - 2].crop ? 1 : 0;
      ASSERT_NEAR(framings[i].crop.x, place(static_cast<double>(i) / kRate).x, 0.25 * kSpan)
          << speed << " " << i;
    }
    EXPECT_EQ(starts, 1) << speed;
    EXPECT_EQ(cut_times(framings).size(), 1);
  }
}

// A pale face whose eyes and mouth are moved aside by `turn`, and whose mouth is `open`.
Painting with_face(const Painting& background, Point middle, double turn, double open) {
  return [=](double x, double y) -> Rgb {
    const Area box = face_at(middle);
    if (!box.holds({x, y})) return background(x, y);
    const double across = (x - middle.x) / box.width() - turn;
    const double down = (y - box.top) / box.height();
    const auto stroke = [&](double at_x, double at_y, double height) {
      return std::exp(-std::pow((across - at_x) / 0.12, 2) - std::pow((down - at_y) / height, 2));
    };
    const auto level =
        static_cast<float>(0.8 - 0.6 * (stroke(-0.2, 0.4, 0.05) + stroke(0.2, 0.4, 0.05) +
                                        stroke(0, 0.78, 0.04 + open)));
    return {level, level, level};
  };
}

TEST(Framing, PrefersWhoeverTalksToSomeoneWhoOnlyNods) {
  for (const double talker : {0.2, 0.8}) {
    const auto pixels = [&](double time) {
      return with_face(with_face(flat(0.7F), {talker, 0.4}, 0, 0.03 + 0.03 * std::sin(25 * time)),
                       {1 - talker, 0.4 + 0.004 * std::sin(25 * time)}, 0, 0);
    };
    const auto map = [&](double) {
      return people({{{talker, 0.4}, 1}, {{1 - talker, 0.4}, 1.15F}});
    };
    EXPECT_TRUE(shows(shoot({.seconds = 3, .map = map, .pixels = pixels}).front(), {talker, 0.4}));
  }
}

TEST(Framing, LeavesRoomOnTheSideThatAFaceLooksTo) {
  const auto middle_for = [](double turn) {
    return shoot({.seconds = 1,
                  .map = [](double) { return people({{{0.4, 0.4}, 1}}); },
                  .pixels = [=](double) { return with_face(flat(0.7F), {0.4, 0.4}, turn, 0); }})
        .front()
        .crop.x;
  };
  EXPECT_GT(middle_for(0.18), middle_for(0) + 0.03 * kSpan);
  EXPECT_LT(middle_for(-0.18), middle_for(0) - 0.03 * kSpan);
}

TEST(Framing, AutoChoosesALayoutThatShowsEveryoneAndKeepsIt) {
  const std::vector<std::pair<std::vector<double>, Layout>> cases{{{0.7}, Layout::kCrop},
                                                                  {{0.6, 0.73}, Layout::kCrop},
                                                                  {{0.2, 0.8}, Layout::kStack},
                                                                  {{0.35, 0.62}, Layout::kStack},
                                                                  {{0.3, 0.5, 0.7}, Layout::kFit}};
  for (const auto& [places, layout] : cases) {
    std::vector<std::pair<Point, float>> peaks;
    for (const double x : places) peaks.push_back({{x, 0.35}, 1});
    for (const int horizon : kHorizons) {
      for (const Framing& framing :
           shoot({3, [&](double) { return people(peaks); }, horizon, Layout::kAuto})) {
        ASSERT_EQ(framing.staging.layout, layout) << places.size() << " " << horizon;
        for (const double x : places) ASSERT_TRUE(shows(framing, {x, 0.35})) << x;
      }
    }
  }
}

TEST(Framing, ALiveStackWaitsForItsSecondPerson) {
  const auto map = [](double time) {
    return time < 1 ? people({{{0.2, 0.4}, 1}}) : people({{{0.2, 0.4}, 1}, {{0.8, 0.4}, 1}});
  };
  const std::vector<Framing> framings = shoot({5, map, 0, Layout::kStack});
  EXPECT_EQ(framings.front().staging.layout, Layout::kCrop);
  EXPECT_TRUE(shows(framings.back(), {0.2, 0.4}) && shows(framings.back(), {0.8, 0.4}));
}

TEST(Framing, DoesNotCutToSomeoneWhoIsAboutToGo) {
  const auto map = [](double time) {
    return time > 3 && time < 4 ? people({{{0.2, 0.4}, 1}, {{0.8, 0.4}, 9}})
                                : people({{{0.2, 0.4}, 1}});
  };
  for (const Framing& framing : shoot({8, map})) ASSERT_TRUE(shows(framing, {0.2, 0.4}));
}

TEST(Framing, SubtitlesGetAStripThroughACutButNotWhereTheWindowHasThemWhole) {
  const auto plan = [](const Area& picture, const Area& text) {
    Planner planner(kVertical, true);
    for (int frame = 0; frame < 2 * kRate; ++frame) {
      planner.observe({.step = {1.0 / kRate, frame % kRate == 0},
                       .has_map = true,
                       .picture = picture,
                       .subtitles = frame < kRate + 2 ? text : kNoArea});
    }
    planner.finish();
    Framing last;
    while (planner.waiting() > 0) last = planner.place(Layout::kAuto, {});
    return last.staging.subtitles;
  };
  const Area wide{0.2, 0.85, 0.8, 0.9};
  EXPECT_EQ(plan({}, wide).intersection(wide), wide);
  EXPECT_TRUE(plan({0.342, 0, 0.658, 1}, {0.36, 0.85, 0.64, 0.9}).empty());
}

TEST(Composition, NeverDistortsNorLeavesThePictureNorABareSpot) {
  Dice dice;
  const auto area = [&] {
    const double left = dice.real(0, 0.9F);
    const double top = dice.real(0, 0.9F);
    return Area{left, top, left + dice.real(0.01F, 1), top + dice.real(0.01F, 1)}.intersection({});
  };
  const auto view = [&] { return View{dice.real(0, 1), dice.real(0, 1), dice.real(1, 3)}; };
  for (int trial = 0; trial < 600; ++trial) {
    const Shapes shapes{{dice.integer(1, 4000), dice.integer(1, 4000)},
                        dice.real(0.5F, 2),
                        std::exp(dice.real(-3, 3))};
    Framing framing{{std::array{Layout::kCrop, Layout::kFit, Layout::kStack}[trial % 3],
                     area(),
                     {},
                     trial % 2 == 0 ? area() : kNoArea},
                    view()};
    framing.staging.part = framing.staging.picture;
    if (trial % 5 > 0) framing.pair = {view(), view()};
    const Composition composition = compose(framing, shapes);
    double covered = 0;
    for (const auto& [source, target] : composition.panes()) {
      ASSERT_NEAR(source.width() / source.height() * shapes.frame_aspect() /
                      (target.width() / target.height() * shapes.output_aspect),
                  1, 1e-6);
      ASSERT_NEAR(
          source.intersection(framing.staging.picture.joined(framing.staging.subtitles)).extent(),
          source.extent(), 1e-9);
      covered += target.intersection({}).extent();
    }
    ASSERT_EQ(composition.backdrop.has_value(), covered < 1 - 1e-7);
    ASSERT_LT(covered, 1 + 1e-7);
  }
}

}  // namespace
}  // namespace saliency::test
