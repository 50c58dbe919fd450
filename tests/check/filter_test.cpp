// SPDX-License-Identifier: LGPL-2.1-or-later

// What the elements around a GstBaseTransform expect of it.
#include "check/harness.h"

namespace saliency::test {
namespace {

constexpr Size kSize{640, 360};
constexpr const char* kSmallMap =
    "lcksvdsaliency output=map ! capsfilter caps=video/x-raw,width=64,height=36";

// The last event of this type that has gone upstream since the last look, or null.
Owned<GstEvent> sent_upstream(const Harness& harness, GstEventType type) {
  Owned<GstEvent> found;
  while (Owned<GstEvent> event{gst_harness_try_pull_upstream_event(harness.raw())}) {
    if (GST_EVENT_TYPE(event.get()) == type) found = std::move(event);
  }
  return found;
}

TEST(Filter, DoesNotAskUpstreamForFramesLikeItsOutput) {
  for (const std::string launch :
       {"lcksvdsaliency name=it output=map ! video/x-raw,format=GRAY8,width=64,height=36",
        "saliencycrop name=it aspect-ratio=1/1 ! video/x-raw,width=240,height=240"}) {
    Pipeline pipeline("videotestsrc num-buffers=1 ! " + launch + " ! fakesink");
    ASSERT_EQ(pipeline.run(), "");
    const Owned<GstCaps> caps(gst_pad_get_current_caps(
        Owned<GstPad>(gst_element_get_static_pad(pipeline.element("it").get(), "sink")).get()));
    GstVideoInfo info;
    ASSERT_TRUE(gst_video_info_from_caps(&info, caps.get()));
    EXPECT_FALSE(GST_VIDEO_INFO_IS_GRAY(&info)) << launch;
    EXPECT_EQ(info.width, 320) << launch;
  }
}

TEST(Filter, HasUpstreamAskAgainWhenItsNeedForBuffersChanges) {
  for (const auto& [launch, property, value] :
       {std::tuple{"lcksvdsaliency output=map", "output", "meta"},
        {"saliencycrop", "look-ahead", "500000000"}}) {
    Harness harness(launch, caps_of("I420", kSize));
    harness.run(flat(0));
    sent_upstream(harness, GST_EVENT_RECONFIGURE);
    harness.set(property, value);
    EXPECT_TRUE(sent_upstream(harness, GST_EVENT_RECONFIGURE)) << launch;
  }
}

TEST(Filter, LeadsTheMouseBackToItsPlaceInTheInput) {
  for (const auto& [launch, expected] : {std::pair{"saliencyoverlay", Point{10, 20}},
                                         {"saliencycrop aspect-ratio=1/1", {150, 20}},
                                         {kSmallMap, {100, 200}}}) {
    Harness harness(launch, caps_of("I420", kSize));
    harness.run(flat(0));
    gst_harness_push_upstream_event(
        harness.raw(), gst_navigation_event_new_mouse_move(10, 20, GST_NAVIGATION_MODIFIER_NONE));
    Point place;
    const Owned<GstEvent> event = sent_upstream(harness, GST_EVENT_NAVIGATION);
    ASSERT_TRUE(event && gst_navigation_event_get_coordinates(event.get(), &place.x, &place.y));
    EXPECT_EQ(place.x, expected.x) << launch;
    EXPECT_EQ(place.y, expected.y) << launch;
  }
}

TEST(Filter, NewFramesKeepTheMetasThatDoNotDependOnThePicture) {
  for (const char* launch : {"saliencycrop", kSmallMap}) {
    Harness harness(launch, caps_of("I420", kSize));
    Owned<GstBuffer> frame = buffer_of(caps_of("I420", kSize), flat(0));
    std::array<guint8, 16> bytes{};
    gst_buffer_add_video_sei_user_data_unregistered_meta(frame.get(), bytes.data(), bytes.data(),
                                                         4);
    gst_buffer_add_video_bar_meta(frame.get(), 0, TRUE, 10, 350);
    const Owned<GstBuffer> out = harness.run(std::move(frame));
    EXPECT_TRUE(gst_buffer_get_meta(out.get(), GST_VIDEO_SEI_USER_DATA_UNREGISTERED_META_API_TYPE));
    EXPECT_FALSE(gst_buffer_get_meta(out.get(), GST_VIDEO_BAR_META_API_TYPE));
  }
}

TEST(Filter, OnlyPlainTagsOvertakeTheFramesThatTheCropHolds) {
  const auto tag = [](const char* name, const char* value) {
    return gst_event_new_tag(gst_tag_list_new(name, value, nullptr));
  };
  for (const auto& [event, released] :
       {std::pair{tag(GST_TAG_TITLE, "A"), 0},
        {tag(GST_TAG_IMAGE_ORIENTATION, "rotate-90"), 3},
        {gst_event_new_stream_group_done(1), 3},
        {gst_event_new_custom(GST_EVENT_CUSTOM_DOWNSTREAM, gst_structure_new_empty("mark")), 3}}) {
    Harness harness("saliencycrop look-ahead=1000000000", caps_of("I420", kSize));
    for (int i = 0; i < 3; ++i) harness.run(flat(0));
    gst_harness_push_event(harness.raw(), event);
    EXPECT_EQ(gst_harness_buffers_in_queue(harness.raw()), released);
  }
}

}  // namespace
}  // namespace saliency::test
