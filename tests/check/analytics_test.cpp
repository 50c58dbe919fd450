// SPDX-License-Identifier: LGPL-2.1-or-later

// Built where GStreamer has GstAnalytics.
#if __has_include(<gst/analytics/analytics.h>)
#include <gst/analytics/analytics.h>

#include "check/harness.h"
#include "common/detections.h"

namespace saliency::test {
namespace {

constexpr Size kSize{640, 360};
constexpr Rect kFace{60, 100, 50, 60};

// Attention is on the right. On the left is a face, with a class and a track.
Owned<GstBuffer> frame_with_a_face() {
  Owned<GstBuffer> frame = with_map(buffer_of(caps_of("I420", kSize), flat(0.5F)),
                                    bumps({{{0.8, 0.3}, 1}, {{0.7, 0.8}, 1}}), kSize);
  GstAnalyticsRelationMeta* meta = gst_buffer_add_analytics_relation_meta(frame.get());
  GstAnalyticsMtd face;
  GstAnalyticsMtd mood;
  GstAnalyticsMtd track;
  gst_analytics_relation_meta_add_od_mtd(meta, g_quark_from_static_string("face"), kFace.x, kFace.y,
                                         kFace.width, kFace.height, 0.9F, &face);
  gst_analytics_relation_meta_add_one_cls_mtd(meta, 0.7F, g_quark_from_static_string("glad"),
                                              &mood);
  gst_analytics_relation_meta_add_tracking_mtd(meta, 42, 0, &track);
  for (const guint other : {mood.id, track.id})
    gst_analytics_relation_meta_set_relation(meta, GST_ANALYTICS_REL_TYPE_RELATE_TO, face.id,
                                             other);
  return frame;
}

std::vector<Rect> boxes_of(GstBuffer* frame, const char* type) {
  std::vector<Rect> boxes;
  gst::for_each_detection(frame, [&](const gst::Detection& detection) {
    if (detection.type == g_quark_from_string(type)) boxes.push_back(detection.box);
  });
  return boxes;
}

void expect_the_face_has_its_class_and_track(GstBuffer* frame) {
  GstAnalyticsRelationMeta* meta = gst_buffer_get_analytics_relation_meta(frame);
  ASSERT_NE(meta, nullptr);
  GstAnalyticsMtd found;
  ASSERT_TRUE(gst_analytics_relation_meta_get_direct_related(
      meta, 0, GST_ANALYTICS_REL_TYPE_RELATE_TO, gst_analytics_cls_mtd_get_mtd_type(), nullptr,
      &found));
  EXPECT_STREQ(g_quark_to_string(gst_analytics_cls_mtd_get_quark(&found, 0)), "glad");
  ASSERT_TRUE(gst_analytics_relation_meta_get_direct_related(
      meta, 0, GST_ANALYTICS_REL_TYPE_RELATE_TO, gst_analytics_tracking_mtd_get_mtd_type(), nullptr,
      &found));
  guint64 id = 0;
  GstClockTime seen = 0;
  gboolean lost = FALSE;
  gst_analytics_tracking_mtd_get_info(&found, &id, &seen, &seen, &lost);
  EXPECT_EQ(id, 42);
}

TEST(Analytics, ASecondRoiReplacesTheFirstsDetectionsAndKeepsOthers) {
  for (const auto& [launch, regions] :
       {std::pair{"saliencyroi", 2}, {"saliencyroi ! saliencyroi max-regions=1", 1}}) {
    Harness harness(launch, caps_of("I420", kSize));
    const Owned<GstBuffer> out = harness.run(frame_with_a_face());
    EXPECT_EQ(boxes_of(out.get(), "saliency").size(), regions);
    EXPECT_EQ(boxes_of(out.get(), "face"), std::vector{kFace});
    expect_the_face_has_its_class_and_track(out.get());
  }
}

TEST(Analytics, TheCropKeepsADetectedFaceAndMovesItsBox) {
  Harness harness("saliencycrop post-messages=true", caps_of("I420", kSize));
  Owned<GstBuffer> frame = frame_with_a_face();
  const Owned<GstBuffer> out = harness.run(std::move(frame));
  const int left = field(harness.element_messages().at(0).get(), "x");
  EXPECT_EQ(boxes_of(out.get(), "face"),
            (std::vector<Rect>{{kFace.x - left, kFace.y, kFace.width, kFace.height}}));
  expect_the_face_has_its_class_and_track(out.get());

  Harness by_map("saliencyroi ! saliencycrop keep-faces=false post-messages=true",
                 caps_of("I420", kSize));
  const Owned<GstBuffer> moved = by_map.run(frame_with_a_face());
  const GstVideoRegionOfInterestMeta* region = gst::region_metas(moved.get()).at(0);
  EXPECT_EQ(boxes_of(moved.get(), "saliency").at(0).x, region->x);
}

TEST(Analytics, DetectionsBoostTheMap) {
  Harness harness("lcksvdsaliency roi-boost=0.6", caps_of("I420", kSize));
  EXPECT_LT(distance(peak_of(harness.analyse(frame_with_a_face())), {85.0 / 640, 130.0 / 360}),
            0.03);
}

#if GST_CHECK_VERSION(1, 28, 0)
TEST(Analytics, TheMetaHasAFactory) {
  EXPECT_EQ(gst_meta_factory_load(GST_SALIENCY_META_NAME), gst_saliency_meta_get_info());
}
#endif

}  // namespace
}  // namespace saliency::test
#endif
