// SPDX-License-Identifier: LGPL-2.1-or-later

#include "saliency/region_report.h"

#include <gst/video/video.h>

#include <nlohmann/json.hpp>

#ifdef HAVE_GST_ANALYTICS
#include <gst/analytics/analytics.h>
#endif

#include "attention/qp_offsets.h"
#include "common/map_meta.h"

namespace saliency::gst {
namespace {

gboolean remove_own_region(GstBuffer* /*frame*/, GstMeta** meta, gpointer /*user_data*/) {
  if ((*meta)->info->api == GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE &&
      !GST_META_FLAG_IS_SET(*meta, GST_META_FLAG_LOCKED) &&
      reinterpret_cast<GstVideoRegionOfInterestMeta*>(*meta)->roi_type == saliency_region_type()) {
    *meta = nullptr;
  }
  return TRUE;
}

}  // namespace

void RegionReport::assign(std::span<const Region> regions, std::optional<Point> focus,
                          const Rect& visible, double strength) {
  entries_.clear();
  for (const Region& region : regions) {
    Rect box = region.area.pixels(visible.size());
    box = {visible.x + std::min(box.x, visible.width - 1),
           visible.y + std::min(box.y, visible.height - 1), std::max(box.width, 1),
           std::max(box.height, 1)};
    // As saliencyx264enc would give the box's mean density, but never a worse quantiser.
    const double offset =
        std::min(qp_offset(static_cast<float>(region.share / region.area.extent())), -1.F);
    entries_.push_back(
        {region.id, box, region.share, static_cast<int>(std::lround(strength * offset))});
  }
  focus_.reset();
  if (!focus) return;
  const auto pixel = [](double place, int side) {
    return std::min(static_cast<int>(place * side), side - 1);
  };
  focus_ = {visible.x + pixel(focus->x, visible.width),
            visible.y + pixel(focus->y, visible.height)};
}

void RegionReport::attach(GstBuffer* frame) const {
  gst_buffer_foreach_meta(frame, remove_own_region, nullptr);
  int rank = 0;
  for (const auto& [id, box, share, delta_qp] : entries_) {
    GstVideoRegionOfInterestMeta* meta = gst_buffer_add_video_region_of_interest_meta_id(
        frame, saliency_region_type(), box.x, box.y, box.width, box.height);
    meta->id = id;
    for (GstStructure* parameters :
         {gst_structure_new("roi/msdk", "delta-qp", G_TYPE_INT, std::max(delta_qp, -51), nullptr),
          gst_structure_new("roi/vaapi", "delta-qp", G_TYPE_INT, std::max(delta_qp, -10), nullptr),
          gst_structure_new("saliency", "rank", G_TYPE_INT, rank++, "share", G_TYPE_DOUBLE, share,
                            nullptr)}) {
      gst_video_region_of_interest_meta_add_param(meta, parameters);
    }
#ifdef HAVE_GST_ANALYTICS
    GstAnalyticsRelationMeta* relations = gst_buffer_get_analytics_relation_meta(frame);
    if (relations == nullptr) relations = gst_buffer_add_analytics_relation_meta(frame);
    gst_analytics_relation_meta_add_od_mtd(relations, saliency_region_type(), box.x, box.y,
                                           box.width, box.height, static_cast<float>(share),
                                           nullptr);
#endif
  }
}

void RegionReport::fill(GstStructure* message) const {
  if (focus_)
    gst_structure_set(message, "focus-x", G_TYPE_INT, (*focus_)[0], "focus-y", G_TYPE_INT,
                      (*focus_)[1], nullptr);
  GValue list = G_VALUE_INIT;
  gst_value_array_init(&list, entries_.size());
  for (const Entry& entry : entries_) {
    GValue item = G_VALUE_INIT;
    g_value_take_boxed(
        g_value_init(&item, GST_TYPE_STRUCTURE),
        gst_structure_new("region", "id", G_TYPE_INT, entry.id, "x", G_TYPE_INT, entry.box.x, "y",
                          G_TYPE_INT, entry.box.y, "width", G_TYPE_INT, entry.box.width, "height",
                          G_TYPE_INT, entry.box.height, "share", G_TYPE_DOUBLE, entry.share,
                          nullptr));
    gst_value_array_append_and_take_value(&list, &item);
  }
  gst_structure_take_value(message, "regions", &list);
}

std::string RegionReport::json(uint64_t frame, GstClockTime pts) const {
  using Json = nlohmann::ordered_json;
  Json line{{"frame", frame},
            {"timestamp", GST_CLOCK_TIME_IS_VALID(pts) ? Json(pts) : Json()},
            {"focus", focus_ ? Json{{"x", (*focus_)[0]}, {"y", (*focus_)[1]}} : Json()},
            {"regions", Json::array()}};
  for (const Entry& entry : entries_) {
    line["regions"].push_back({{"id", entry.id},
                               {"x", entry.box.x},
                               {"y", entry.box.y},
                               {"width", entry.box.width},
                               {"height", entry.box.height},
                               {"share", std::round(entry.share * 1e4) / 1e4}});
  }
  return line.dump() + '\n';
}

}  // namespace saliency::gst
