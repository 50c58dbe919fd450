// SPDX-License-Identifier: LGPL-2.1-or-later

#include "check/harness.h"

namespace saliency::test {
namespace {

constexpr Size kSize{640, 360};

Owned<GstBuffer> frame_with(const Density& density, const std::string& format = "I420",
                            const Painting& painting = flat(0.5F)) {
  return with_map(buffer_of(caps_of(format, kSize), painting), density, kSize);
}

TEST(Overlay, DrawsAlikeInEveryFormat) {
  const Density density = bumps({{{0.25, 0.5}, 1}});
  for (const PixelFormat& format : PixelFormat::all()) {
    const std::string caps = caps_of(std::string(format.name), {161, 91});
    const Owned<GstBuffer> out =
        Harness("saliencyoverlay opacity=1", caps)
            .run(with_map(buffer_of(caps, flat(0.5F), true), density, {161, 91}));
    const gst::MappedFrame mapped(out.get(), info_of(caps), GST_MAP_READ);
    const Frame& frame = mapped.frame();
    const Rgb gray = frame.layout.encode({0.5F, 0.5F, 0.5F});
    const Rgb yellow = frame.layout.encode({0.97F, 0.95F, 0.5F});
    for (int c = 0; c < format.component_count; ++c) {
      EXPECT_NEAR(frame.read(c, 140, 45), gray[c], 0.003 * frame.layout.range(c).span)
          << format.name;
      EXPECT_NEAR(frame.read(c, 40, 45), yellow[c], 0.15 * frame.layout.range(c).span)
          << format.name;
    }
  }
}

TEST(Overlay, EachPropertyHasAnEffectAndTheOtherBranchIsUntouched) {
  const Owned<GstBuffer> in = frame_with(bumps({{{0.25, 0.5}, 1}}));
  const std::string original = bytes_of(in.get());
  std::set<std::string> pictures;
  for (const std::string properties : {"", "mode=spotlight", "mode=contour", "mode=regions",
                                       "opacity=0.3", "colormap=viridis", "opacity=0"}) {
    EXPECT_TRUE(
        pictures
            .insert(bytes_of(Harness("saliencyoverlay " + properties, caps_of("I420", kSize))
                                 .run(gst::share(in.get()))
                                 .get()))
            .second)
        << properties;
  }
  EXPECT_TRUE(pictures.contains(original));
  EXPECT_TRUE(bytes_of(in.get()) == original);
}

TEST(Overlay, PassesAFrameWithoutAMapAndWarnsOnce) {
  const std::string caps = caps_of("I420", kSize);
  Harness harness("saliencyoverlay", caps);
  for (int i = 0; i < 3; ++i)
    EXPECT_TRUE(bytes_of(harness.run(flat(0.3F)).get()) ==
                bytes_of(buffer_of(caps, flat(0.3F)).get()));
  EXPECT_EQ(harness.complaints(GST_MESSAGE_WARNING).size(), 1);
}

TEST(Crop, CutsAnExactWindowInEveryFormatAndCarriesTheMetas) {
  const Point subject{0.75, 0.4};
  for (const PixelFormat& format : PixelFormat::all()) {
    const std::string caps = caps_of(std::string(format.name), {320, 180}, ",framerate=0/1");
    Harness harness("saliencycrop post-messages=true", caps);
    const Owned<GstBuffer> in =
        with_map(buffer_of(caps, landscape(1), true), bumps({{subject, 1}}), {320, 180});
    gst_buffer_add_video_region_of_interest_meta(in.get(), "ball", 230, 10, 20, 20)->id = 7;
    gst_buffer_add_video_region_of_interest_meta(in.get(), "outside", 0, 0, 20, 20);
    const Owned<GstBuffer> out = harness.run(gst::share(in.get()));
    const int left = field(harness.element_messages().at(0).get(), "x");
    EXPECT_NEAR(left + 51, 240, 10);

    const gst::MappedFrame whole(in.get(), info_of(caps), GST_MAP_READ);
    const gst::MappedFrame part(out.get(), harness.out_info(), GST_MAP_READ);
    ASSERT_EQ(part.frame().layout.size, (Size{102, 180}));
    for_each_cell({102, 180 * format.component_count}, [&](int x, int row) {
      ASSERT_EQ(part.frame().read(row / 180, x, row % 180),
                whole.frame().read(row / 180, left + x, row % 180))
          << format.name;
    });
    EXPECT_LT(distance(peak_of(harness.map_of(out.get()).value_or(bumps({}))),
                       {(240.0 - left) / 102, 0.4}),
              0.04);
    const auto regions = gst::region_metas(out.get());
    ASSERT_EQ(regions.size(), 1);
    EXPECT_EQ(regions[0]->x + regions[0]->id, 230 - left + 7);
  }
}

TEST(Crop, KeepsAPersonsHeadIn) {
  // A full-length figure, off centre, with a face.
  Painting person = [](double x, double y) {
    const bool body = std::abs(x - 0.76) < 0.045 && y > 0.27 && y < 0.6;
    const bool legs = std::abs(std::abs(x - 0.76) - 0.022) < 0.015 && y >= 0.6 && y < 0.95;
    return body || legs ? Rgb{0.2F, 0.25F, 0.4F} : Rgb{0.6F, 0.65F, 0.6F};
  };
  person = with_dot(with_dot(person, {0.76, 0.165}, 0.04, {0.2F, 0.13F, 0.1F}), {0.76, 0.19}, 0.036,
                    {0.87F, 0.67F, 0.55F});
  for (const Point feature : {Point{0.746, 0.175}, {0.774, 0.175}, {0.755, 0.222}, {0.765, 0.222}})
    person = with_dot(person, feature, 0.005, {0.25F, 0.12F, 0.1F});
  for (const std::string ratio : {"9/16", "3/1"}) {
    Harness harness("lcksvdsaliency ! saliencycrop post-messages=true aspect-ratio=" + ratio,
                    caps_of("I420", kSize));
    harness.run(person);
    const auto messages = harness.element_messages();
    const GstStructure* window = messages.at(0).get();
    const Area head = Area{0.72, 0.095, 0.8, 0.255};
    const Area shown = Area::of(
        {field(window, "x"), field(window, "y"), field(window, "width"), field(window, "height")},
        {0, 0, 640, 360});
    EXPECT_EQ(head.intersection(shown), head) << ratio;
  }
}

// The window's left edge in each frame, as the subject changes sides at frame 30.
std::vector<int> follow_a_jump(const std::string& properties) {
  Harness harness("saliencycrop post-messages=true " + properties, caps_of("GRAY8", {160, 90}));
  for (int frame = 0; frame < 60; ++frame) {
    Owned<GstBuffer> buffer = with_map(buffer_of(caps_of("GRAY8", {160, 90}), flat(0)),
                                       bumps({{{frame < 30 ? 0.2 : 0.8, 0.5}, 1}}), {160, 90});
    if (frame > 44)
      gst_buffer_add_video_region_of_interest_meta(buffer.get(), "Face", 0, 10, 20, 20);
    harness.push(std::move(buffer));
  }
  harness.finish();
  for (GstClockTime frame = 0; frame < 60; ++frame) {
    const Owned<GstBuffer> out = harness.pull();
    EXPECT_TRUE(out && GST_BUFFER_PTS(out.get()) == frame * GST_SECOND / 30);
  }
  std::vector<int> lefts;
  for (const auto& message : harness.element_messages()) lefts.push_back(field(message.get(), "x"));
  return lefts;
}

TEST(Crop, EachPropertyHasAnEffect) {
  std::set<std::vector<int>> paths;
  for (const char* properties : {"", "look-ahead=500000000", "max-speed=0.1", "max-acceleration=5",
                                 "steadiness=0.4", "keep-faces=false", "aspect-ratio=1/1"}) {
    EXPECT_TRUE(paths.insert(follow_a_jump(properties)).second) << properties;
  }
  EXPECT_GT(follow_a_jump("look-ahead=500000000").at(42), follow_a_jump("").at(42));
}

TEST(Crop, LookAheadIsReportedAsLatencyAndDroppedByAFlush) {
  Harness harness("saliencycrop look-ahead=200000000", caps_of("I420", kSize));
  gst_harness_set_live(harness.raw(), TRUE);
  EXPECT_EQ(gst_harness_query_latency(harness.raw()), 200 * GST_MSECOND);
  for (int i = 0; i < 10; ++i) harness.push(frame_with(bumps({})));
  EXPECT_EQ(gst_harness_buffers_in_queue(harness.raw()), 4);
  harness.set("aspect-ratio", "1/1");
  harness.push(frame_with(bumps({})));
  EXPECT_EQ(harness.out_info().width, 360);
  harness.flush();
  harness.finish();
  EXPECT_EQ(gst_harness_buffers_in_queue(harness.raw()), 5);
}

TEST(Crop, WithoutAMapStaysInTheMiddleAndTurnsWithARotationTag) {
  Harness harness("saliencycrop post-messages=true aspect-ratio=3/1", caps_of("I420", kSize));
  gst_harness_push_event(harness.raw(), gst_event_new_tag(gst_tag_list_new(
                                            GST_TAG_IMAGE_ORIENTATION, "rotate-90", nullptr)));
  harness.run(flat(0));
  EXPECT_EQ(harness.out_info().width, 120);
  EXPECT_EQ(field(harness.element_messages().at(0).get(), "x"), 260);
  gst_harness_push_event(harness.raw(), gst_event_new_stream_start("upright"));
  harness.run(flat(0));
  EXPECT_EQ(harness.out_info().width, 640);
}

}  // namespace
}  // namespace saliency::test
