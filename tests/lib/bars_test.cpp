// SPDX-License-Identifier: LGPL-2.1-or-later

#include "analysis/bars.h"

#include <gtest/gtest.h>

#include "support/footage.h"

namespace saliency::test {
namespace {

constexpr Rect kWhole{0, 0, 480, 270};
constexpr Rect kLetterbox{0, 35, 480, 200};
constexpr Rect kPillarbox{60, 0, 360, 270};

Painting film_in(const Rect& picture, const Painting& painting = patchwork(1)) {
  return boxed(painting, Area::of(picture, kWhole));
}

Rect find(BarFinder& finder, const Painting& painting, double time = 0) {
  const TestFrame frame({&PixelFormat::named("I420"), kWhole.size(), {.full_range = false}},
                        painting);
  return finder.find(frame.frame, time);
}

Rect find_afresh(const Painting& painting) {
  BarFinder finder;
  return find(finder, painting);
}

TEST(Bars, AreFoundOnEitherAxisAndKeptThroughAFade) {
  for (const Rect picture : {Rect{0, 46, 640, 268}, {80, 0, 480, 360}, {219, 0, 202, 360}}) {
    const Area area = Area::of(picture, {0, 0, 640, 360});
    BarFinder finder;
    EXPECT_EQ(finder.find(TestFrame("NV12", {640, 360}, boxed(landscape(1), area)).frame), picture);
    EXPECT_EQ(finder.find(TestFrame("NV12", {640, 360}, flat(0)).frame), picture);
    EXPECT_EQ(finder.find(TestFrame("NV12", {640, 360}, landscape(1)).frame),
              (Rect{0, 0, 640, 360}));
  }
}

TEST(Bars, AreNotSeenInADarkScene) {
  for (const Painting& dark :
       {flat(0), with_dot(flat(0), {0.5, 0.5}, 0.15), with_dot(flat(0), {0.1, 0.1}),
        boxed(landscape(1), {0, 0.3, 1, 1})}) {
    EXPECT_EQ(BarFinder().find(TestFrame("RGB", {640, 360}, dark).frame), (Rect{0, 0, 640, 360}));
  }
}

TEST(Bars, MayHoldSubtitlesAndLogos) {
  const auto with_logo = [](const Painting& painting, Area logo) -> Painting {
    return [=](double x, double y) {
      return logo.intersection({x, y, x + 1e-6, y + 1e-6}).empty() ? painting(x, y)
                                                                   : Rgb{1, 0.8F, 0};
    };
  };
  const Painting film = film_in(kLetterbox);
  const Painting one_line = with_text(film, {0.3, 0.91, 0.7, 0.96});
  const std::vector<std::pair<Painting, Rect>> cases{
      {one_line, kLetterbox},
      {with_text(film, {0.08, 0.89, 0.92, 0.97}), kLetterbox},
      {with_text(film, {0.2, 0.83, 0.8, 0.93}), kLetterbox},  // Across the picture's edge.
      {with_text(one_line, {0.2, 0.04, 0.8, 0.09}), kLetterbox},
      {with_logo(one_line, {0.85, 0, 1, 0.1}), kLetterbox},
      {with_logo(film_in(kPillarbox), {0.02, 0.05, 0.1, 0.2}), kPillarbox},
      {with_text(film_in(kPillarbox), {0.05, 0.85, 0.95, 0.92}), kPillarbox}};
  for (const auto& [painting, picture] : cases) {
    BarFinder finder;
    EXPECT_EQ(find(finder, painting), picture);
    EXPECT_EQ(find(finder, film_in(picture), 1), picture);
    EXPECT_EQ(find(finder, painting, 20), picture);
  }
}

TEST(Bars, MayHoldASubtitleInALargeBox) {
  const Painting film = film_in(kLetterbox);
  const Painting in_a_box = [&](double x, double y) {
    return std::abs(x - 0.5) < 0.35 && y > 0.885 && y < 0.985 ? flat(0.2F)(x, y) : film(x, y);
  };
  BarFinder finder;
  EXPECT_EQ(find(finder, in_a_box), kLetterbox);
  EXPECT_EQ(find(finder, film, 1), kLetterbox);
  EXPECT_EQ(find(finder, in_a_box, 20), kLetterbox);
}

TEST(Bars, MayBeGrainy) {
  Dice dice;
  BarFinder finder;
  const Painting film = film_in(kLetterbox, exposed(patchwork(1), 0.7F, 0.3F));
  const Painting grainy = [&](double x, double y) {
    Rgb colour = film(x, y);
    const float grain = dice.real(0, 0.1F);
    for (float& level : colour) level = 0.9F * level + grain;
    return colour;
  };
  for (int frame = 0; frame < 8; ++frame)
    EXPECT_EQ(find(finder, grainy, frame), kLetterbox) << frame;
}

TEST(Bars, MayRingAndNeedNotBeQuiteBlackNorEqual) {
  Dice dice;
  BarFinder finder;
  for (int frame = 0; frame < 8; ++frame) {
    const Painting film = film_in(kLetterbox, exposed(patchwork(frame), 0.6F));
    const Painting ringing = [&](double x, double y) {
      const double depth = std::max(35 - y * 270, y * 270 - 235);
      return depth > 0 && depth < frame ? flat(dice.real(0, 0.05F))(x, y) : film(x, y);
    };
    EXPECT_EQ(find(finder, ringing), kLetterbox) << frame;
    EXPECT_EQ(find_afresh(ringing), kLetterbox) << frame;
  }
  EXPECT_EQ(find_afresh(exposed(film_in(kLetterbox), 0.86F, 0.063F)), kLetterbox);
  EXPECT_EQ(find_afresh(exposed(film_in(kLetterbox), 0.06F)), kLetterbox);
  EXPECT_EQ(find_afresh(film_in({0, 16, 480, 200})), (Rect{0, 16, 480, 200}));
}

TEST(Bars, OutlastAFlashButNotAPictureThatFillsTheFrame) {
  BarFinder finder;
  const Painting film = film_in(kLetterbox);
  find(finder, film);
  EXPECT_EQ(find(finder, exposed(film, 1.6F, 0.24F), 0.04), kLetterbox);
  EXPECT_EQ(find(finder, film, 0.08), kLetterbox);
  EXPECT_EQ(find(finder, with_dot(flat(1), {0.5, 0.5}, 0.1, {}), 1), kWhole);

  // A lamp in the dark is taken for a logo at first.
  find(finder, film, 2);
  const Painting lamp = with_dot(flat(0), {0.8, 0.05}, 0.02);
  EXPECT_EQ(find(finder, lamp, 3), kLetterbox);
  EXPECT_EQ(find(finder, lamp, 8), kWhole);

  // A figure in the dark that reaches into both bars is not.
  find(finder, film, 9);
  EXPECT_EQ(find(finder, boxed(flat(0.3F), {0.45, 0.05, 0.55, 1}), 9.04), kWhole);
}

TEST(Bars, AreNotTwoPostsAtTheSides) {
  EXPECT_EQ(find_afresh(film_in({5, 0, 466, 270})), kWhole);
  EXPECT_EQ(find_afresh(film_in({8, 0, 464, 270})), (Rect{8, 0, 464, 270}));
}

TEST(Bars, AreNotTheMarginsOfCredits) {
  Painting credits = flat(0);
  for (const double top : {0.2, 0.32, 0.44, 0.56, 0.68})
    credits = with_text(credits, {0.05, top, 0.95, top + 0.06});
  EXPECT_EQ(find_afresh(credits).height, kWhole.height);
}

}  // namespace
}  // namespace saliency::test
