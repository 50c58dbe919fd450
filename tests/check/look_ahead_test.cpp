// SPDX-License-Identifier: LGPL-2.1-or-later

// What saliencycrop owes the rest of a pipeline while it holds frames.
#include <gst/controller/gstdirectcontrolbinding.h>
#include <gst/controller/gstinterpolationcontrolsource.h>

#include <atomic>

#include "check/harness.h"

namespace saliency::test {
namespace {

// Plays to the end, and returns the warnings.
std::vector<std::string> warnings_of(const Pipeline& pipeline) {
  gst_element_set_state(pipeline.raw(), GST_STATE_PLAYING);
  std::vector<std::string> texts;
  while (texts.size() < 3) {
    texts.push_back(pipeline.wait_for(GST_MESSAGE_EOS | GST_MESSAGE_ERROR | GST_MESSAGE_WARNING));
    if (texts.back().empty() || texts.back() == "the pipeline stalled") break;
  }
  std::erase(texts, "");
  return texts;
}

void count_frames(const Pipeline& pipeline, std::atomic<int>& frames) {
  g_signal_connect(
      pipeline.element("out").get(), "handoff",
      G_CALLBACK(+[](GstElement*, GstBuffer*, GstPad*, std::atomic<int>* count) { ++*count; }),
      &frames);
}

constexpr const char* kSource =
    "videotestsrc num-buffers=60 ! video/x-raw,width=64,height=36 ! lcksvdsaliency";
constexpr const char* kCrop = "saliencycrop look-ahead=1000000000";

TEST(LookAhead, IsGivenUpWithOneWarningWhereItWouldStarveUpstream) {
  // Another sink waits for the preroll; and an aggregator, like a muxer, waits for each frame.
  for (const char* rest :
       {"{1} ! fakesink name=out signal-handoffs=true t. ! {2} ! fakesink",
        "{1} ! compositor name=mix ! fakesink name=out signal-handoffs=true t. ! {2} ! mix."}) {
    const Pipeline pipeline(
        fmt::format(fmt::runtime(std::string("{0} ! tee name=t ! queue ! ") + rest), kSource, kCrop,
                    "queue max-size-buffers=7"));
    std::atomic<int> frames = 0;
    count_frames(pipeline, frames);
    const std::vector<std::string> warnings = warnings_of(pipeline);
    ASSERT_EQ(warnings.size(), 1) << rest;
    EXPECT_TRUE(mentions(warnings[0], "Giving up some of the look-ahead"));
    EXPECT_EQ(frames, 60);
  }
}

TEST(LookAhead, IsKeptThroughAPause) {
  const Pipeline pipeline(fmt::format(
      "{} ! tee name=t ! {} ! queue max-size-time=0 ! fakesink t. ! queue max-size-time=0 "
      "max-size-buffers=40 ! fakesink",
      kSource, kCrop));
  gst_element_set_state(pipeline.raw(), GST_STATE_PAUSED);
  ASSERT_EQ(gst_element_get_state(pipeline.raw(), nullptr, nullptr, 60 * GST_SECOND),
            GST_STATE_CHANGE_SUCCESS);
  g_usleep(G_USEC_PER_SEC * 3 / 2);
  EXPECT_EQ(warnings_of(pipeline), std::vector<std::string>{});
}

TEST(LookAhead, ComesBackAfterTheSourceHasPaused) {
  Harness harness(kCrop, caps_of("GRAY8", {64, 36}));
  const auto held_after = [&harness](int frames) {
    for (int frame = 0; frame < frames; ++frame)
      harness.push(buffer_of(caps_of("GRAY8", {64, 36}), flat(0)));
    return harness.frames - gst_harness_buffers_received(harness.raw());
  };
  const uint64_t whole = held_after(30);
  while (harness.pull()) {
  }
  // The source goes on just as the first frames are given up, as if they had been the cause.
  ASSERT_TRUE(Owned<GstBuffer>(gst_harness_pull(harness.raw())));
  EXPECT_EQ(held_after(60), whole);
}

TEST(LookAhead, KeepsItsFramesThroughAShortGapWhichKeepsItsPlace) {
  Harness harness(kCrop, caps_of("GRAY8", {64, 36}));
  const auto push = [&harness](int frames) {
    for (int frame = 0; frame < frames; ++frame)
      harness.push(buffer_of(caps_of("GRAY8", {64, 36}), flat(0)));
    return gst_harness_buffers_received(harness.raw());
  };
  const guint sent = push(45);
  const guint events = gst_harness_events_received(harness.raw());
  gst_harness_push_event(harness.raw(), gst_event_new_gap(GST_SECOND * 44 / 30, GST_MSECOND));
  EXPECT_EQ(push(0), sent);
  while (push(1) < 44) EXPECT_EQ(gst_harness_events_received(harness.raw()), events);
  EXPECT_EQ(push(1), 45);
  EXPECT_EQ(gst_harness_events_received(harness.raw()), events + 1);

  // A gap that is longer than the look-ahead leaves nothing to wait for.
  gst_harness_push_event(harness.raw(),
                         gst_event_new_gap(GST_SECOND * harness.frames / 30, 2 * GST_SECOND));
  EXPECT_EQ(push(0), harness.frames);
  EXPECT_EQ(gst_harness_events_received(harness.raw()), events + 2);
}

TEST(LookAhead, DoesNotMakeAControllerActEarly) {
  constexpr Size kSize{160, 90};
  Harness harness("saliencycrop look-ahead=1000000000 post-messages=true", caps_of("GRAY8", kSize));
  const Owned<GstElement> crop(gst_harness_find_element(harness.raw(), "saliencycrop"));
  const Owned<GstControlSource> speed(gst_interpolation_control_source_new());
  gst_timed_value_control_source_set(GST_TIMED_VALUE_CONTROL_SOURCE(speed.get()), 0, 0.001);
  gst_timed_value_control_source_set(GST_TIMED_VALUE_CONTROL_SOURCE(speed.get()), 2 * GST_SECOND,
                                     1);
  gst_object_add_control_binding(
      GST_OBJECT(crop.get()),
      gst_direct_control_binding_new_absolute(GST_OBJECT(crop.get()), "max-speed", speed.get()));
  for (int frame = 0; frame < 100; ++frame) {
    harness.push(with_map(buffer_of(caps_of("GRAY8", kSize), flat(0)),
                          bumps({{{frame < 32 ? 0.2 : 0.8, 0.5}, 1}}), kSize));
  }
  const auto windows = harness.element_messages();
  EXPECT_NEAR(field(windows.at(59).get(), "x"), field(windows.at(0).get(), "x"), 2);
  EXPECT_GT(field(windows.at(69).get(), "x"), field(windows.at(0).get(), "x") + 10);
}

}  // namespace
}  // namespace saliency::test
