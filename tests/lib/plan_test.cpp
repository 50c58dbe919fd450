// SPDX-License-Identifier: LGPL-2.1-or-later

#include <gtest/gtest.h>

#include "core/error.h"
#include "core/files.h"
#include "framing/plan_file.h"
#include "framing/plan_recorder.h"
#include "support/pictures.h"
#include "support/scratch.h"

namespace saliency::test {
namespace {

constexpr Shapes kShapes{{1920, 1080}, 1, 9.0 / 16};

std::string format_1() {
  return read_file(TEST_DATA "/plan-1.json", 10000);
}

std::string edited(const std::string& old, const std::string& replacement) {
  std::string text = format_1();
  return text.replace(text.find(old), old.size(), replacement);
}

TEST(Plan, Format1MeansWhatItMeant) {
  const Plan plan = parse_plan(format_1());
  EXPECT_EQ(plan_text(plan), format_1());
  EXPECT_EQ(plan.at(0.5).crop, (View{0.2, 0.5, 1}));
  // A quarter of the way through an eased move, 3 t^2 - 2 t^3 is 5/32.
  EXPECT_NEAR(plan.at(1.5).crop.x, 0.2 + 0.4 * 5 / 32, 1e-9);
  EXPECT_NEAR(plan.at(2).crop.zoom, 1.5, 1e-9);
  EXPECT_EQ(plan.at(3.99).crop, (View{0.6, 0.4, 2}));
  EXPECT_EQ(plan.at(210.0 / 30).staging.layout, Layout::kStack);
  EXPECT_EQ(plan.at(211.0 / 30).staging.layout, Layout::kFit);

  // The subtitles are 1536x108 pixels, and so 1080x76 in the output.
  const Composition stacked = compose(plan.at(5), kShapes);
  ASSERT_EQ(stacked.panes().size(), 3);
  EXPECT_EQ(stacked.panes()[2].target.pixels({1080, 1920}), (Rect{0, 1844, 1080, 76}));
  EXPECT_EQ(stacked.windows[0].source.pixels({1920, 1080}), (Rect{164, 162, 632, 540}));
}

TEST(Plan, ReadsTheSameHoweverItWasSaved) {
  std::string wide = "\xFF\xFE";
  for (const char letter : format_1()) wide += {letter, '\0'};
  for (const std::string& text :
       {"\xEF\xBB\xBF" + format_1(), wide, edited("\n", " // mine\r\n"),
        edited("\"fit\"", "\"Fit\""), edited("4.000", "4"), edited(": 1,", ": 1.0,")})
    EXPECT_EQ(plan_text(parse_plan(text)), format_1());
}

TEST(Plan, NamesThePlaceAndTheCauseOfAMistake) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "not JSON"},
      {"[1]", "not a plan"},
      {std::string(100000, '['), "nested too deeply"},
      {format_1().substr(0, 300), "line 11"},
      {edited("\"format\": 1", "\"format\": 2"), "reads format 1"},
      {edited("\"fit\"", "\"auto\""), R"(shot 3, at 7.033 s: "layout" is "auto")"},
      {edited("\"layout\": \"fit", "\"layuot\": \"fit"), R"("layuot" is not a field)"},
      {edited("\"fit\",", R"("fit", "layout": "crop",)"), R"(shot 3: "layout" is given twice)"},
      {edited("0.6000", "640"),
       R"(shot 1, at 0 s: key 2 of "keys": "x" is 640; it must be a number from 0 to 1)"},
      {edited("0.6000", "\"0,6\""), R"("x" is "0,6")"},
      {edited("0.6000", "1e999"), "overflow"},
      {edited("3.000", "0.5"), "after that of the key before"},
      {edited("7.033", "3"), "after that of the shot before"},
      {edited("7.033", "70"), "last frame is at 9.96"},
      {edited("\"right\": 0.9000, \"bottom\": 1", "\"right\": 0.1, \"bottom\": 1"),
       R"(part: "right" must be more)"},
      {edited(R"("bottom": [{"time": 4.000, "x": 0.7500, "y": 0.4500, "zoom": 1.250}],)", ""),
       R"("bottom" is missing)"}};
  for (const auto& mistake : cases)
    EXPECT_TRUE(refuses([&] { parse_plan(mistake.first); }, mistake.second));
}

TEST(Plan, APathNeverOvershootsItsKeysNorJumps) {
  Dice dice;
  for (int trial = 0; trial < 100; ++trial) {
    std::vector<Key> keys;
    for (double time = 0; keys.size() < 6; time += dice.real(0.2F, 3))
      keys.push_back({time, {dice.real(0, 1)}});
    for (size_t i = 1; i < keys.size(); ++i) {
      const double direction = keys[i].view.x - keys[i - 1].view.x;
      double last = keys[i - 1].view.x;
      for (int step = 1; step <= 50; ++step) {
        const double x = view_at(keys, std::lerp(keys[i - 1].time, keys[i].time, step / 50.0)).x;
        ASSERT_GE((x - last) / direction, -1e-9);
        ASSERT_LE((x - std::exchange(last, x)) / direction, 3.0 / 50);
      }
      ASSERT_NEAR(last, keys[i].view.x, 1e-9);
    }
  }
}

TEST(Plan, ARecordingNeedsFewKeysAndRestsExactly) {
  const auto place = [](double time) { return 0.3 + 0.4 * std::clamp((time - 2) / 4, 0.0, 1.0); };
  PlanRecorder recorder;
  for (int frame = 0; frame < 300; ++frame)
    recorder.add(frame / 30.0, {.crop = {place(frame / 30.0)}});
  const Plan plan = parse_plan(plan_text(recorder.plan(kShapes, {1080, 1920})));
  ASSERT_EQ(plan.shots.size(), 1);
  EXPECT_LE(plan.shots[0].crop.size(), 7);
  for (int frame = 0; frame < 300; ++frame)
    ASSERT_NEAR(plan.at(frame / 30.0).crop.x, place(frame / 30.0),
                frame > 60 && frame < 180 ? 0.013 : 1e-9);
}

TEST(Plan, EveryCutFallsOnItsOwnFrameAtNtscRates) {
  for (const double rate : {24000.0 / 1001, 30000.0 / 1001, 60000.0 / 1001}) {
    PlanRecorder recorder;
    for (int frame = 3800; frame < 4100; ++frame)
      recorder.add(frame / rate, {.crop = {frame % 2 * 1.0}, .cut = true});
    const Plan plan = parse_plan(plan_text(recorder.plan(kShapes, {1080, 1920})));
    for (int frame = 3800; frame < 4100; ++frame)
      ASSERT_EQ(plan.at(frame / rate).crop.x, frame % 2);
  }
}

TEST(Plan, WhateverIsRecordedCanBeReadAgain) {
  Dice dice;
  for (int trial = 0; trial < 40; ++trial) {
    PlanRecorder recorder;
    Framing framing;
    double time = 0;
    for (int frame = 0; frame < 200; ++frame) {
      // Times repeat, crowd within a millisecond, and go back as after a seek.
      time =
          std::max(time + std::array{0.0, 0.0003, 0.04, 0.04, 0.04, -0.1}[dice.integer(0, 5)], 0.0);
      framing.cut = dice.integer(0, 20) == 0;
      if (dice.integer(0, 1) == 0) framing.crop.x = dice.real(0, 1);
      if (framing.cut)
        framing.pair =
            dice.integer(0, 1) == 0 ? std::optional(std::array<View, 2>{}) : std::nullopt;
      recorder.add(time, framing);
    }
    const std::string text = plan_text(recorder.plan(kShapes, {1080, 1920}));
    ASSERT_EQ(plan_text(parse_plan(text)), text);
  }
}

}  // namespace
}  // namespace saliency::test
