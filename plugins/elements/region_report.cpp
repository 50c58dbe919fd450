// SPDX-License-Identifier: LGPL-2.1-or-later

#include "elements/region_report.h"

#include <gst/video/video.h>

#include <nlohmann/json.hpp>

#include "common/detections.h"
#include "common/region_meta.h"
#include "importance/qp_offsets.h"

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
                          const Rect& visible, const RegionOptions& options, double strength) {
  visible_ = visible;
  options_ = options;
  strength_ = strength;
  entries_.clear();
  for (const Region& region : regions) {
    Rect box = region.area.pixels(visible.size());
    box = {visible.x + std::min(box.x, visible.width - 1),
           visible.y + std::min(box.y, visible.height - 1), std::max(box.width, 1),
           std::max(box.height, 1)};
    // By the box's mean density, but never a worse quantiser.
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

bool RegionReport::can_stand_for(const RegionReport& newer) const {
  return !entries_.empty() && visible_ == newer.visible_ && strength_ > 0 && newer.strength_ > 0 &&
         options_.most == newer.options_.most;
}

void RegionReport::attach_metas(GstBuffer* frame) const {
  constexpr int kLowestMsdkDelta = -51;
  constexpr int kLowestVaapiDelta = -10;
  gst_buffer_foreach_meta(frame, remove_own_region, nullptr);
  int rank = 0;
  for (const auto& [id, box, share, delta_qp] : entries_) {
    GstVideoRegionOfInterestMeta* meta = gst_buffer_add_video_region_of_interest_meta_id(
        frame, saliency_region_type(), box.x, box.y, box.width, box.height);
    meta->id = id;
    const auto ask = [meta](const char* encoder, int delta) {
      gst_video_region_of_interest_meta_add_param(
          meta, gst_structure_new(encoder, "delta-qp", G_TYPE_INT, delta, nullptr));
    };
    // msdk ignores a region without parameters, but vaapi would give it its strongest delta.
    if (strength_ > 0) ask("roi/msdk", std::max(delta_qp, kLowestMsdkDelta));
    ask("roi/vaapi", std::max(delta_qp, kLowestVaapiDelta));
    gst_video_region_of_interest_meta_add_param(
        meta, gst_structure_new("saliency", "rank", G_TYPE_INT, rank++, "share", G_TYPE_DOUBLE,
                                share, "max-regions", G_TYPE_INT, options_.most, "threshold",
                                G_TYPE_DOUBLE, options_.threshold, "min-share", G_TYPE_DOUBLE,
                                options_.least_share, nullptr));
  }
}

std::optional<RegionOptions> region_options_on(GstBuffer* frame) {
  for (GstVideoRegionOfInterestMeta* meta : region_metas(frame)) {
    const GstStructure* found = gst_video_region_of_interest_meta_get_param(meta, "saliency");
    RegionOptions options;
    if (found != nullptr &&
        gst_structure_get(found, "max-regions", G_TYPE_INT, &options.most, "threshold",
                          G_TYPE_DOUBLE, &options.threshold, "min-share", G_TYPE_DOUBLE,
                          &options.least_share, nullptr)) {
      return options;
    }
  }
  return {};
}

void RegionReport::attach_detections(GstBuffer* frame) const {
  if (!remove_detections(frame, saliency_region_type())) return;
  for (const Entry& entry : entries_)
    add_detection(frame, {saliency_region_type(), entry.box, static_cast<float>(entry.share)});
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
