// SPDX-License-Identifier: LGPL-2.1-or-later

#include "common/detections.h"

#include <string_view>

#ifdef HAVE_GST_ANALYTICS
#include <gst/analytics/analytics.h>
#include <gst/video/video.h>

#include <optional>
#include <vector>

#include "video/owned.h"
#endif

namespace saliency::gst {

bool holds_detections(const GstMeta* meta) {
  return std::string_view(g_type_name(meta->info->api)) == "GstAnalyticsRelationMetaAPI";
}

#ifdef HAVE_GST_ANALYTICS
namespace {

std::vector<GstAnalyticsMtd> results_of(GstBuffer* frame, GstAnalyticsMtdType type) {
  std::vector<GstAnalyticsMtd> results;
  GstAnalyticsRelationMeta* meta = gst_buffer_get_analytics_relation_meta(frame);
  if (meta == nullptr || gst_analytics_relation_get_length(meta) == 0) return results;
  gpointer state = nullptr;
  for (GstAnalyticsMtd result; gst_analytics_relation_meta_iterate(meta, &state, type, &result);)
    results.push_back(result);
  return results;
}

Detection detection_of(GstAnalyticsMtd result) {
  Detection found{gst_analytics_od_mtd_get_obj_type(&result), {}, 0};
  gst_analytics_od_mtd_get_location(&result, &found.box.x, &found.box.y, &found.box.width,
                                    &found.box.height, &found.confidence);
  return found;
}

GstAnalyticsRelationMeta* meta_for(GstBuffer* frame) {
  GstAnalyticsRelationMeta* meta = gst_buffer_get_analytics_relation_meta(frame);
  return meta != nullptr ? meta : gst_buffer_add_analytics_relation_meta(frame);
}

guint add(GstBuffer* frame, const Detection& detection) {
  const auto& [x, y, width, height] = detection.box;
  GstAnalyticsMtd added{};
  gst_analytics_relation_meta_add_od_mtd(meta_for(frame), detection.type, x, y, width, height,
                                         detection.confidence, &added);
  return added.id;
}

guint copy_classes(GstAnalyticsMtd result, GstBuffer* to) {
  std::vector<float> levels;
  std::vector<GQuark> classes;
  for (gsize i = 0; i < gst_analytics_cls_mtd_get_length(&result); ++i) {
    levels.push_back(gst_analytics_cls_mtd_get_level(&result, i));
    classes.push_back(gst_analytics_cls_mtd_get_quark(&result, i));
  }
  GstAnalyticsMtd added{};
  gst_analytics_relation_meta_add_cls_mtd(meta_for(to), levels.size(), levels.data(),
                                          classes.data(), &added);
  return added.id;
}

guint copy_track(GstAnalyticsMtd result, GstBuffer* to) {
  guint64 track = 0;
  GstClockTime first_seen = 0;
  GstClockTime last_seen = 0;
  gboolean lost = FALSE;
  gst_analytics_tracking_mtd_get_info(&result, &track, &first_seen, &last_seen, &lost);
  GstAnalyticsMtd added{};
  gst_analytics_relation_meta_add_tracking_mtd(meta_for(to), track, first_seen, &added);
  gst_analytics_tracking_mtd_update_last_seen(&added, last_seen);
  if (lost) gst_analytics_tracking_mtd_set_lost(&added);
  return added.id;
}

// GstAnalytics can neither remove nor move a result, so they are all added anew, with their
// relations. `keep` may change a detection. Returns false if a result was of an unknown kind.
bool copy_results(GstBuffer* from, GstBuffer* to, const std::function<bool(Detection&)>& keep) {
  std::vector<std::pair<guint, guint>> ids;  // Old and new.
  bool complete = true;
  for (GstAnalyticsMtd result : results_of(from, GST_ANALYTICS_MTD_TYPE_ANY)) {
    const GstAnalyticsMtdType type = gst_analytics_mtd_get_mtd_type(&result);
    if (type == gst_analytics_od_mtd_get_mtd_type()) {
      if (Detection detection = detection_of(result); keep(detection))
        ids.emplace_back(result.id, add(to, detection));
    } else if (type == gst_analytics_cls_mtd_get_mtd_type()) {
      ids.emplace_back(result.id, copy_classes(result, to));
    } else if (type == gst_analytics_tracking_mtd_get_mtd_type()) {
      ids.emplace_back(result.id, copy_track(result, to));
    } else {
      complete = false;
    }
  }
  GstAnalyticsRelationMeta* old = gst_buffer_get_analytics_relation_meta(from);
  for (const auto& [old_first, first] : ids) {
    for (const auto& [old_second, second] : ids) {
      const auto relation = gst_analytics_relation_meta_get_relation(old, old_first, old_second);
      if (relation != GST_ANALYTICS_REL_TYPE_NONE)
        gst_analytics_relation_meta_set_relation(meta_for(to), relation, first, second);
    }
  }
  return complete;
}

}  // namespace

void for_each_detection(GstBuffer* frame, const std::function<void(const Detection&)>& visit) {
  for (const GstAnalyticsMtd& result : results_of(frame, gst_analytics_od_mtd_get_mtd_type()))
    visit(detection_of(result));
}

void add_detection(GstBuffer* frame, const Detection& detection) {
  add(frame, detection);
}

bool remove_detections(GstBuffer* frame, GQuark type) {
  bool any = false;
  for_each_detection(frame, [&](const Detection& detection) { any |= detection.type == type; });
  if (!any) return true;
  auto* meta = reinterpret_cast<GstMeta*>(gst_buffer_get_analytics_relation_meta(frame));
  const Owned<GstBuffer> others(gst_buffer_new());
  const auto other = [type](const Detection& detection) { return detection.type != type; };
  if (GST_META_FLAG_IS_SET(meta, GST_META_FLAG_LOCKED) || !copy_results(frame, others.get(), other))
    return false;
  gst_buffer_remove_meta(frame, meta);
  return copy_results(others.get(), frame, other);
}

void carry_detections(GstBuffer* from, std::span<const Pane> panes, GstBuffer* to) {
  const auto pixels = [](const Area& area) {
    return area.relative_to({0, 0, kMaxFrameSide, kMaxFrameSide})
        .pixels({kMaxFrameSide, kMaxFrameSide});
  };
#if GST_CHECK_VERSION(1, 28, 0)
  // GStreamer's own transform carries results of every kind, but takes only one pane.
  auto* meta = reinterpret_cast<GstMeta*>(gst_buffer_get_analytics_relation_meta(from));
  if (meta != nullptr && panes.size() == 1) {
    std::array<GstVideoInfo, 2> infos{};
    std::array<GstVideoRectangle, 2> rectangles{};
    for (size_t i = 0; i < 2; ++i) {
      const auto [x, y, width, height] = pixels(i == 0 ? panes[0].source : panes[0].target);
      if (width < 1 || height < 1) return;
      gst_video_info_set_format(&infos[i], GST_VIDEO_FORMAT_GRAY8, x + width, y + height);
      rectangles[i] = {x, y, width, height};
    }
    GstVideoMetaTransformMatrix matrix;
    gst_video_meta_transform_matrix_init(&matrix, &infos[0], &rectangles[0], &infos[1],
                                         &rectangles[1]);
    meta->info->transform_func(to, meta, from, gst_video_meta_transform_matrix_get_quark(),
                               &matrix);
    return;
  }
#endif
  copy_results(from, to, [&](Detection& detection) {
    detection.box = pixels(carry(panes, Area::of(detection.box)));
    return !detection.box.empty();
  });
}

#else

void for_each_detection(GstBuffer* /*frame*/,
                        const std::function<void(const Detection&)>& /*visit*/) {}
void add_detection(GstBuffer* /*frame*/, const Detection& /*detection*/) {}
bool remove_detections(GstBuffer* /*frame*/, GQuark /*type*/) {
  return true;
}
void carry_detections(GstBuffer* /*from*/, std::span<const Pane> /*panes*/, GstBuffer* /*to*/) {}

#endif

}  // namespace saliency::gst
