// SPDX-License-Identifier: LGPL-2.1-or-later

#include <gst/app/app.h>

#include "check/harness.h"
#include "core/plane_math.h"

namespace saliency::test {
namespace {

// Returns, for each of 12 frames at 30 a second, the number of the map that it was given, or -1.
std::vector<int> pair_up(int map_rate, int maps, const std::string& properties = {}) {
  Pipeline pipeline(
      fmt::format("videotestsrc num-buffers=12 ! video/x-raw,framerate=30/1 ! saliencyattach "
                  "name=a {} ! appsink name=out sync=false "
                  "appsrc name=maps format=time "
                  "caps=video/x-raw,format=GRAY8,width=32,height=1,framerate={}/1 ! a.map",
                  properties, map_rate));
  gst_element_set_state(pipeline.raw(), GST_STATE_PLAYING);
  const Owned<GstElement> source = pipeline.element("maps");
  for (int i = 0; i < maps; ++i) {
    std::array<uint8_t, 32> row{};
    row[i] = 200;
    GstBuffer* map = gst_buffer_new_memdup(row.data(), row.size());
    GST_BUFFER_PTS(map) = i * GST_SECOND / map_rate;
    if (i % 2 == 1) GST_BUFFER_DURATION(map) = GST_SECOND / map_rate;
    gst_app_src_push_buffer(GST_APP_SRC(source.get()), map);
  }
  gst_app_src_end_of_stream(GST_APP_SRC(source.get()));
  std::vector<int> given;
  while (const Owned<GstSample> sample = pipeline.pull("out")) {
    const auto density = map_of(sample.get());
    given.push_back(density ? static_cast<int>(peak_of(*density).x * 32) : -1);
  }
  return given;
}

TEST(Attach, PairsByRunningTimeAtAnyRate) {
  EXPECT_EQ(pair_up(30, 12), (std::vector{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}));
  EXPECT_EQ(pair_up(10, 9), (std::vector{0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 3}));
  EXPECT_EQ(pair_up(75, 32), (std::vector{0, 2, 5, 7, 10, 12, 15, 17, 20, 22, 25, 27}));
  EXPECT_EQ(pair_up(30, 3, "max-age=100000000"),
            (std::vector{0, 1, 2, 2, 2, 2, -1, -1, -1, -1, -1, -1}));
  EXPECT_EQ(pair_up(30, 0), std::vector(12, -1));
}

TEST(Attach, IsTheWayBackFromMapOutput) {
  Pipeline pipeline(
      "videotestsrc pattern=ball num-buffers=5 ! tee name=t ! queue ! saliencyattach name=a ! "
      "appsink name=back sync=false "
      "t. ! queue ! lcksvdsaliency output=map ! video/x-raw,format=GRAY16_LE,width=200,height=200 "
      "! a.map "
      "t. ! queue ! lcksvdsaliency ! appsink name=direct sync=false");
  gst_element_set_state(pipeline.raw(), GST_STATE_PLAYING);
  for (int i = 0; i < 5; ++i) {
    EXPECT_GT(correlation(map_of(pipeline.pull("back").get()).value_or(bumps({})),
                          map_of(pipeline.pull("direct").get()).value_or(bumps({}))),
              0.995);
  }
}

TEST(Attach, ReadsEachFormatFromItsOwnBlack) {
  // A square that is a 64th of the picture.
  const auto square = [](float level) -> Painting {
    return [level](double x, double y) {
      return flat(x > 0.25 && x < 0.375 && y > 0.5 && y < 0.625 ? level : 0)(x, y);
    };
  };
  for (const auto& [format, more, level] : {std::tuple{"GRAY16_LE", "", 20.F / 65535},
                                            {"GRAY16_LE", "", 1.F / 65535},
                                            {"GRAY8", ",colorimetry=2:0:0:0", 0.1F},
                                            {"I420", "", 0.8F},
                                            {"I420", ",colorimetry=1:4:0:0", 0.02F},
                                            {"I420", ",colorimetry=1:0:0:0", 0.02F},
                                            {"NV12", ",colorimetry=bt709", 0.02F},
                                            {"YUY2", "", 0.8F},
                                            {"P010_10LE", "", 0.01F},
                                            {"RGB", "", 0.01F}}) {
    const std::string caps = caps_of(format, {512, 288}, std::string(",framerate=0/1") + more);
    const Pipeline pipeline(
        fmt::format("videotestsrc num-buffers=1 ! saliencyattach name=a ! appsink name=out "
                    "appsrc name=maps format=time caps=\"{}\" ! videoconvert ! a.map",
                    caps));
    gst_element_set_state(pipeline.raw(), GST_STATE_PLAYING);
    gst_app_src_push_buffer(GST_APP_SRC(pipeline.element("maps").get()),
                            buffer_of(caps, square(level)).release());
    const Moments found = moments(map_of(pipeline.pull("out").get()).value_or(bumps({})).values);
    EXPECT_NEAR(found.highest, 64, 0.01) << caps;
    EXPECT_NEAR(found.lowest, 0, 1e-4) << caps;
  }
}

TEST(Attach, PassesOnTagsAndAGapBeforeTheFirstFrame) {
  Pipeline pipeline(
      "appsrc name=in format=time caps=" + caps_of("I420", {64, 48}) +
      " ! taginject tags=image-orientation=rotate-90 ! saliencyattach name=a ! "
      "appsink name=out sync=false videotestsrc num-buffers=0 ! video/x-raw,format=GRAY8 ! a.map");
  gst_element_set_state(pipeline.raw(), GST_STATE_PLAYING);
  GstBuffer* gap = gst_buffer_new();
  GST_BUFFER_FLAG_SET(gap, GST_BUFFER_FLAG_GAP);
  GST_BUFFER_PTS(gap) = 0;
  gst_app_src_push_buffer(GST_APP_SRC(pipeline.element("in").get()), gap);
  ASSERT_EQ(gst_element_get_state(pipeline.raw(), nullptr, nullptr, 20 * GST_SECOND),
            GST_STATE_CHANGE_SUCCESS);
  gst_app_src_push_buffer(GST_APP_SRC(pipeline.element("in").get()),
                          buffer_of(caps_of("I420", {64, 48}), flat(0)).release());
  ASSERT_TRUE(pipeline.pull("out"));
  const Owned<GstEvent> tags(gst_pad_get_sticky_event(
      Owned<GstPad>(gst_element_get_static_pad(pipeline.element("out").get(), "sink")).get(),
      GST_EVENT_TAG, 0));
  ASSERT_TRUE(tags);
  EXPECT_EQ(orientation_in(tags.get()), "rotate-90");
}

TEST(Attach, LiveVideoAndItsEndDoNotWaitForMapsThatNeverCome) {
  EXPECT_EQ(Pipeline("videotestsrc is-live=true num-buffers=5 ! saliencyattach name=a ! fakesink "
                     "appsrc is-live=true format=time ! a.map")
                .run(),
            "");
}

TEST(Attach, SaysSoWhenItWaitsForAPadThatIsNotLinked) {
  const Pipeline pipeline("videotestsrc ! saliencyattach ! fakesink");
  gst_element_set_state(pipeline.raw(), GST_STATE_PLAYING);
  EXPECT_TRUE(mentions(pipeline.wait_for(GST_MESSAGE_WARNING), "linked to the pad \"map\""));
}

constexpr const char* kBall = "videotestsrc pattern=ball ! video/x-raw,format=GRAY8,framerate=30/1";

bool says_seekable(const Pipeline& pipeline) {
  const Owned<GstQuery> query(gst_query_new_seeking(GST_FORMAT_TIME));
  gboolean seekable = FALSE;
  if (gst_element_query(pipeline.raw(), query.get()))
    gst_query_parse_seeking(query.get(), nullptr, &seekable, nullptr, nullptr);
  return seekable != FALSE;
}

bool seek(const Pipeline& pipeline, GstClockTimeDiff to) {
  return gst_element_seek_simple(pipeline.raw(), GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, to) != FALSE;
}

TEST(Attach, SeeksBothStreams) {
  const Pipeline pipeline(fmt::format(
      "{0} ! saliencyattach name=a ! appsink name=out sync=false max-buffers=1 {0} ! a.map",
      kBall));
  gst_element_set_state(pipeline.raw(), GST_STATE_PLAYING);
  ASSERT_TRUE(pipeline.pull("out"));
  EXPECT_TRUE(says_seekable(pipeline));
  for (const GstClockTimeDiff to : {5 * GST_SECOND, GST_SECOND}) {
    ASSERT_TRUE(seek(pipeline, to));
    const Owned<GstSample> sample = pipeline.pull("out");
    GstSaliencyMapInfo info{};
    ASSERT_TRUE(sample && gst_buffer_get_saliency_map(gst_sample_get_buffer(sample.get()), &info));
    EXPECT_EQ(GST_BUFFER_PTS(gst_sample_get_buffer(sample.get())), to);
    EXPECT_EQ(info.timestamp, to);
  }
}

TEST(Attach, RefusesASeekThatTheMapsCannotFollowAndPlaysOn) {
  const Pipeline pipeline(
      "videotestsrc is-live=true ! saliencyattach name=a ! appsink name=out max-buffers=1 "
      "appsrc is-live=true format=time ! a.map");
  gst_element_set_state(pipeline.raw(), GST_STATE_PLAYING);
  ASSERT_TRUE(pipeline.pull("out"));
  EXPECT_FALSE(says_seekable(pipeline));
  EXPECT_FALSE(seek(pipeline, GST_SECOND));
  for (int i = 0; i < 4; ++i) ASSERT_TRUE(pipeline.pull("out"));
}

TEST(Attach, PassesARequestForNewCapsUpstream) {
  const Pipeline pipeline(fmt::format(
      "videotestsrc ! saliencyattach name=a ! capsfilter name=size caps=video/x-raw,width=64 "
      "caps-change-mode=delayed ! appsink name=out sync=false max-buffers=1 {} ! a.map",
      kBall));
  gst_element_set_state(pipeline.raw(), GST_STATE_PLAYING);
  ASSERT_TRUE(pipeline.pull("out"));
  gst_util_set_object_arg(G_OBJECT(pipeline.element("size").get()), "caps", "video/x-raw,width=96");
  int width = 0;
  for (int i = 0; i < 10; ++i) {
    const Owned<GstSample> sample = pipeline.pull("out");
    ASSERT_TRUE(sample);
    gst_structure_get_int(gst_caps_get_structure(gst_sample_get_caps(sample.get()), 0), "width",
                          &width);
  }
  EXPECT_EQ(width, 96);
}

TEST(Attach, PassesOnTheEventsOfTheVideoAlone) {
  using Raw = std::unique_ptr<GstHarness, decltype(&gst_harness_teardown)>;
  const Raw video(gst_harness_new_with_padnames("saliencyattach", "video", "src"),
                  gst_harness_teardown);
  const Raw maps(gst_harness_new_with_element(video->element, "map", nullptr),
                 gst_harness_teardown);
  for (GstHarness* input : {maps.get(), video.get()}) {
    gst_harness_set_src_caps_str(input, caps_of("GRAY8", {64, 48}).c_str());
    for (GstEvent* event :
         {gst_event_new_segment_done(GST_FORMAT_TIME, 0), gst_event_new_stream_start("second"),
          gst_event_new_tag(gst_tag_list_new(GST_TAG_TITLE, "Last", nullptr)), gst_event_new_eos()})
      gst_harness_push_event(input, event);
  }
  std::string seen;
  while (!seen.ends_with("eos ")) {
    const Owned<GstEvent> event(gst_harness_pull_event(video.get()));
    ASSERT_TRUE(event);
    // The base class repeats the segment.
    if (GST_EVENT_TYPE(event.get()) != GST_EVENT_SEGMENT)
      seen += std::string(GST_EVENT_TYPE_NAME(event.get())) + " ";
  }
  EXPECT_EQ(seen, "stream-start caps segment-done stream-start tag eos ");
}

}  // namespace
}  // namespace saliency::test
