// SPDX-License-Identifier: LGPL-2.1-or-later

#include "common/region_meta.h"

#include <cstring>

#include "common/detections.h"

namespace saliency::gst {
namespace {

constexpr size_t kMostRegions = 256;

bool is_kind(GQuark type, RegionKind kind) {
  if ((type == saliency_region_type()) != (kind == RegionKind::kSalient)) return false;
  if (kind != RegionKind::kFace) return true;
  if (type == 0) return false;
  g_autofree char* name = g_ascii_strdown(g_quark_to_string(type), -1);
  return std::strstr(name, "face") != nullptr || std::strstr(name, "head") != nullptr;
}

}  // namespace

GQuark saliency_region_type() {
  static const GQuark type = g_quark_from_static_string("saliency");
  return type;
}

std::vector<GstVideoRegionOfInterestMeta*> region_metas(GstBuffer* buffer) {
  std::vector<GstVideoRegionOfInterestMeta*> regions;
  gpointer state = nullptr;
  while (GstMeta* meta = gst_buffer_iterate_meta_filtered(
             buffer, &state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE)) {
    regions.push_back(reinterpret_cast<GstVideoRegionOfInterestMeta*>(meta));
  }
  return regions;
}

Area area_of(const GstVideoRegionOfInterestMeta& region, const Rect& visible) {
  const double x = region.x;
  const double y = region.y;
  return Area{x, y, x + region.w, y + region.h}.relative_to(Area::of(visible)).intersection({});
}

void read_regions(GstBuffer* buffer, const Rect& visible, RegionKind kind,
                  std::vector<Area>& regions) {
  regions.clear();
  // A detector may give one box in both forms.
  const auto add = [&](GQuark type, const Area& area) {
    if (!area.empty() && is_kind(type, kind) && regions.size() < kMostRegions &&
        std::ranges::find(regions, area) == regions.end()) {
      regions.push_back(area);
    }
  };
  for (const GstVideoRegionOfInterestMeta* region : region_metas(buffer))
    add(region->roi_type, area_of(*region, visible));
  if (kind == RegionKind::kSalient) return;
  for_each_detection(buffer, [&](const Detection& detection) {
    add(detection.type, Area::of(detection.box, visible).intersection({}));
  });
}

}  // namespace saliency::gst
