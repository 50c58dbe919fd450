// SPDX-License-Identifier: LGPL-2.1-or-later

// saliencycrop's exact sizes, layouts and plans.
#include "check/harness.h"
#include "core/files.h"
#include "framing/plan_file.h"

namespace saliency::test {
namespace {

constexpr Size kSize{320, 180};

// The middle of what is bright in a frame, in fractions of it.
Point bright_middle(const Harness& harness, GstBuffer* buffer, const Area& within = {}) {
  const gst::MappedFrame mapped(buffer, harness.out_info(), GST_MAP_READ);
  const Frame& frame = mapped.frame();
  const auto [zero, span] = frame.layout.range(0);
  const Rect part = within.pixels(frame.layout.size);
  Point sum{0, 0};
  double total = 0;
  for_each_cell(part.size(), [&](int x, int y) {
    const double weight = std::max(
        (static_cast<float>(frame.read(0, part.x + x, part.y + y)) - zero) / span - 0.5, 0.0);
    sum = {sum.x + weight * (part.x + x + 0.5), sum.y + weight * (part.y + y + 0.5)};
    total += weight;
  });
  return {sum.x / total / frame.layout.size.width, sum.y / total / frame.layout.size.height};
}

TEST(Reframe, GivesTheExactSizeInEveryFormatWithoutBarsAndTheMetasFollow) {
  const Area picture{0, 0.2, 1, 0.8};
  const Point subject{0.7, 0.4};
  Density map = bumps({{{0.7, 1.0 / 3}, 1}}, 0.02);
  map.area = picture;
  for (const PixelFormat& format : PixelFormat::all()) {
    const std::string caps =
        caps_of(std::string(format.name), kSize, ",framerate=30/1,pixel-aspect-ratio=4/3");
    Harness harness("saliencycrop width=135 height=240", caps);
    Owned<GstBuffer> in = with_map(
        buffer_of(caps, with_dot(boxed(flat(0.3F), picture), subject, 0.02), true), map, kSize);
    gst_buffer_add_video_region_of_interest_meta(in.get(), "ball", 219, 67, 10, 10);
    const Owned<GstBuffer> out = harness.run(std::move(in));
    const GstVideoInfo info = harness.out_info();
    ASSERT_EQ((Size{info.width, info.height}), (Size{135, 240}));
    EXPECT_EQ(info.par_n, info.par_d);
    const gst::MappedFrame mapped(out.get(), info, GST_MAP_READ);
    for (const int y : {0, 239})
      EXPECT_NEAR(mapped.frame().read(0, 0, y), mapped.frame().layout.encode({0.3F, 0.3F, 0.3F})[0],
                  1 << format.shift)
          << format.name;

    const Point shown = bright_middle(harness, out.get());
    EXPECT_LT(distance(shown, {0.5, 1.0 / 3}), 0.08) << format.name;
    EXPECT_LT(distance(peak_of(harness.map_of(out.get()).value_or(bumps({}))), shown), 0.07);
    const Area ball = gst::area_of(*gst::region_metas(out.get()).at(0), {0, 0, 135, 240});
    EXPECT_LT(distance(ball.middle(), shown), 0.01);
    EXPECT_NEAR(ball.width() * 135 / (ball.height() * 240), 4.0 / 3, 0.1);
  }
}

TEST(Reframe, OneSideGivesTheOtherAndTheColoursKeepTheirMeaning) {
  const std::string caps = caps_of("I420", kSize);
  Harness harness("saliencycrop height=1280", caps);
  harness.run(flat(0.5F));
  EXPECT_EQ(harness.out_info().width, 720);
  EXPECT_EQ(harness.out_info().colorimetry.matrix, info_of(caps).colorimetry.matrix);
  harness.set("width", "90");
  gst_harness_push_event(harness.raw(), orientation_event("rotate-90"));
  harness.run(flat(0.5F));
  EXPECT_EQ((Size{harness.out_info().width, harness.out_info().height}), (Size{1280, 90}));
}

TEST(Reframe, StacksTwoPeopleWithTheirMapsAndFitsAWholePicture) {
  const std::string caps = caps_of("NV12", kSize);
  const Painting painting = with_dot(with_dot(flat(0.3F), {0.3, 0.4}, 0.02), {0.75, 0.5}, 0.02);
  const auto frame = [&] {
    return with_map(buffer_of(caps, painting), people({{{0.3, 0.4}, 1}, {{0.75, 0.5}, 1.3F}}),
                    kSize);
  };
  for (const std::string size : {"", "width=90 height=160"}) {
    Harness harness("saliencycrop layout=auto post-messages=true " + size, caps);
    const Owned<GstBuffer> stacked = harness.run(frame());
    EXPECT_STREQ(gst_structure_get_string(harness.element_messages().at(0).get(), "layout"),
                 "stack");
    EXPECT_LT(distance(bright_middle(harness, stacked.get(), {0, 0, 1, 0.5}), {0.5, 0.22}), 0.1);
    const Point lower = bright_middle(harness, stacked.get(), {0, 0.5, 1, 1});
    EXPECT_LT(distance(lower, {0.5, 0.72}), 0.1);
    EXPECT_LT(distance(peak_of(harness.map_of(stacked.get()).value_or(bumps({}))), lower), 0.04);

    harness.set("layout", "fit");
    const Owned<GstBuffer> fitted = harness.run(frame());
    EXPECT_LT(
        distance(bright_middle(harness, fitted.get(), {0, 0, 0.5, 1}), {0.3, 0.5 - 0.1 * 81 / 256}),
        0.01);
    const gst::MappedFrame mapped(fitted.get(), harness.out_info(), GST_MAP_READ);
    EXPECT_NEAR(mapped.frame().read(0, 5, 5),
                mapped.frame().layout.encode({0.21F, 0.21F, 0.21F})[0], 2);
  }
}

TEST(Reframe, TakesTheSmallestAndTheOddestFramesInEveryLayout) {
  for (const Size size : {Size{1, 1}, {2, 2}, {3, 301}, {301, 3}}) {
    for (const char* properties : {"layout=fit", "layout=stack", "layout=auto width=1 height=1",
                                   "width=300 height=2", "layout=stack width=7 height=301"}) {
      const std::string caps = caps_of("I420", size);
      Harness harness(std::string("saliencycrop ") + properties, caps);
      const Owned<GstBuffer> in =
          with_map(buffer_of(caps, flat(0.5F)), people({{{0.2, 0.4}, 1}, {{0.8, 0.4}, 1}}), size);
      const Owned<GstBuffer> out = harness.run(gst::share(in.get()));
      ASSERT_TRUE(out) << properties;
      const gst::MappedFrame mapped(out.get(), harness.out_info(), GST_MAP_READ);
      for_each_cell(mapped.frame().layout.size, [&](int x, int y) {
        ASSERT_NEAR(mapped.frame().read(0, x, y), 110, 20) << properties;
      });
    }
  }
}

TEST(Reframe, FollowsAPlanBetweenPixelsWithoutAMap) {
  const Scratch folder;
  write_file(folder / "plan",
             plan_text({kSize, {90, 160}, 2, {{0, {}, {{0, {0.5}}, {2, {0.51}}}}}}));
  const std::string caps = caps_of("GRAY8", kSize);
  Harness harness("saliencycrop width=270 height=480 plan=" + (folder / "plan").string(), caps);
  for (int frame = 0; frame < 60; ++frame) {
    const double t = frame / 60.0;
    const Owned<GstBuffer> out = harness.run(with_dot(flat(0.3F), {0.5, 0.5}));
    // A tenth of one of the input's pixels.
    ASSERT_NEAR(bright_middle(harness, out.get()).x, 0.5 - 0.01 * t * t * (3 - 2 * t) * 256 / 81,
                0.001)
        << frame;
  }
  EXPECT_TRUE(harness.complaints(GST_MESSAGE_WARNING).empty());
}

TEST(Reframe, SavesItsPlanAtTheEndAndReplacesNothingButAPlan) {
  const Scratch folder;
  const auto play = [&](const std::string& property) {
    return Pipeline(fmt::format("videotestsrc num-buffers=3 ! video/x-raw,width=320,height=180 ! "
                                "lcksvdsaliency ! "
                                "saliencycrop {}={} ! fakesink",
                                property, (folder / "plan").string()))
        .run();
  };
  EXPECT_TRUE(mentions(play("plan"), "No such file"));
  for (const char* property : {"save-plan", "save-plan", "plan"}) EXPECT_EQ(play(property), "");
  const Plan plan = read_plan(folder / "plan");
  EXPECT_EQ(plan.output, (Size{102, 180}));
  EXPECT_NEAR(plan.last_frame, 2.0 / 30, 0.001);

  write_file(folder / "plan", "my notes");
  EXPECT_TRUE(mentions(play("save-plan"), "replaces only a plan"));
  EXPECT_EQ(read_file(folder / "plan", 100), "my notes");
}

}  // namespace
}  // namespace saliency::test
