// SPDX-License-Identifier: LGPL-2.1-or-later

#include <gst/app/app.h>

#include "check/harness.h"
#include "video/orientation.h"

namespace saliency::test {
namespace {

constexpr Size kSize{640, 360};

// The orientation in the last tag event that had one and has left the harness.
std::string last_orientation(const Harness& harness) {
  std::string found;
  while (const Owned<GstEvent> event{gst_harness_try_pull_event(harness.raw())}) {
    if (GST_EVENT_TYPE(event.get()) == GST_EVENT_TAG && !orientation_in(event.get()).empty())
      found = orientation_in(event.get());
  }
  return found;
}

TEST(Orientation, FramesThatVideoflipHasTurnedAreNotTurnedAgain) {
  const Painting upright = with_dot(flat(0.3F), {0.3, 0.2}, 0.06);
  const Density expected = Harness("lcksvdsaliency", caps_of("I420", {360, 640})).analyse(upright);
  for (const char* between : {"", "identity ! tee !", "( identity ) !"}) {
    Harness harness(
        fmt::format("videoflip video-direction=auto ! {} lcksvdsaliency ! saliencycrop", between),
        caps_of("I420", kSize));
    gst_harness_push_event(harness.raw(), orientation_event("rotate-90"));
    const Density map = harness.analyse([&](double x, double y) { return upright(1 - y, x); });
    EXPECT_EQ((Size{harness.out_info().width, harness.out_info().height}), (Size{360, 640}));
    EXPECT_GT(correlation(map, expected), 0.99) << between;
    EXPECT_EQ(last_orientation(harness), "rotate-0") << between;
  }
}

TEST(Orientation, ATagThatNoFlipHasActedOnStands) {
  for (const char* upstream :
       {"taginject tags=image-orientation=rotate-90 ! videoflip",
        "videoflip video-direction=auto ! taginject tags=image-orientation=rotate-90"}) {
    Harness harness(fmt::format("{} ! saliencycrop aspect-ratio=3/1", upstream),
                    caps_of("I420", kSize));
    harness.run(flat(0));
    EXPECT_EQ(harness.out_info().width, 120) << upstream;
    EXPECT_EQ(last_orientation(harness), "rotate-90") << upstream;
  }
}

TEST(Orientation, AFlipInAnotherBranchDoesNotCount) {
  constexpr const char* kTurned =
      "videotestsrc num-buffers=2 ! video/x-raw,format=I420,width=640,height=360 "
      "! taginject tags=image-orientation=rotate-90";
  Pipeline pipeline(
      fmt::format("{0} ! join.video {0} ! videoflip video-direction=auto ! join.map "
                  "saliencyattach name=join ! saliencycrop aspect-ratio=3/1 ! appsink name=out",
                  kTurned));
  gst_element_set_state(pipeline.raw(), GST_STATE_PLAYING);
  const Owned<GstSample> sample = pipeline.pull("out");
  EXPECT_EQ(field(gst_caps_get_structure(gst_sample_get_caps(sample.get()), 0), "width"), 120);
}

TEST(Orientation, ThePropertyOverrulesTheTagAndMendsItDownstream) {
  Harness harness("lcksvdsaliency video-direction=identity ! saliencycrop aspect-ratio=3/1",
                  caps_of("I420", kSize));
  gst_harness_push_event(harness.raw(), orientation_event("rotate-270"));
  for (const auto& [direction, tag, width] : {std::tuple{"identity", "rotate-0", 640},
                                              {"90r", "rotate-90", 120},
                                              {"180", "rotate-180", 640},
                                              {"auto", "rotate-270", 120}}) {
    gst_util_set_object_arg(
        G_OBJECT(
            Owned<GstElement>(gst_harness_find_element(harness.raw(), "lcksvdsaliency")).get()),
        "video-direction", direction);
    harness.run(flat(0));
    EXPECT_EQ(last_orientation(harness), tag);
    EXPECT_EQ(harness.out_info().width, width) << direction;
  }
  EXPECT_EQ(Pipeline("videotestsrc num-buffers=1 ! video/x-raw,width=640,height=360 ! saliencycrop "
                     "aspect-ratio=3/1 video-direction=90l ! video/x-raw,width=120 ! fakesink")
                .run(),
            "");
}

TEST(Orientation, EveryTagGivesTheSameWindowOnScreen) {
  const Painting upright = with_dot(flat(0.3F), {0.4, 0.4}, 0.04);
  std::set<int> tops;
  for (int method = GST_VIDEO_ORIENTATION_IDENTITY; method < GST_VIDEO_ORIENTATION_AUTO; ++method) {
    const Orientation turn = gst::orientation_of(static_cast<GstVideoOrientationMethod>(method));
    const Size stored = turn.transpose ? Size{kSize.height, kSize.width} : kSize;
    // videoflip is the judge of what each tag means.
    Harness harness(
        fmt::format("lcksvdsaliency video-direction={} ! saliencycrop aspect-ratio=3/1 ! "
                    "videoflip video-direction=auto",
                    method),
        caps_of("GRAY8", stored));
    const std::string out = bytes_of(harness
                                         .run([&](double x, double y) {
                                           const Area shown = turn.apply({x, y, x, y});
                                           return upright(shown.left, shown.top);
                                         })
                                         .get());
    ASSERT_EQ(harness.out_info().width, 640) << method;
    const auto first = static_cast<int>(out.find('\xFF'));
    EXPECT_NEAR(first % 640, 0.4 * 640, 8) << method;
    tops.insert(first / 640);
  }
  EXPECT_EQ(tops.size(), 1);
}

TEST(Orientation, AttachTurnsAMapThatWasMadeFromTheUprightPicture) {
  // The dot is at the top left of each map. The video is shown turned clockwise.
  for (const auto& [size, tag, stored_dot] : {std::tuple{Size{36, 64}, "", Point{0.2, 0.8}},
                                              {{64, 36}, "", {0.2, 0.2}},
                                              {{64, 36}, "rotate-90", {0.2, 0.2}},
                                              {{64, 36}, "rotate-270", {0.8, 0.8}}}) {
    const std::string caps = caps_of("GRAY8", size, ",framerate=0/1");
    const Pipeline pipeline(fmt::format(
        "videotestsrc num-buffers=1 ! taginject tags=image-orientation=rotate-90 ! saliencyattach "
        "name=a ! appsink name=out appsrc name=maps format=time caps={} ! taginject {}{} ! a.map",
        caps, *tag != '\0' ? "tags=image-orientation=" : "", tag));
    gst_element_set_state(pipeline.raw(), GST_STATE_PLAYING);
    gst_app_src_push_buffer(GST_APP_SRC(pipeline.element("maps").get()),
                            buffer_of(caps, with_dot(flat(0), {0.2, 0.2})).release());
    EXPECT_LT(distance(peak_of(map_of(pipeline.pull("out").get()).value_or(bumps({}))), stored_dot),
              0.1)
        << size.width << " " << tag;
  }
}

}  // namespace
}  // namespace saliency::test
