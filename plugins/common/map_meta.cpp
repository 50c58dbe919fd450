// SPDX-License-Identifier: LGPL-2.1-or-later

#include "common/map_meta.h"

#include <cstring>
#include <utility>

#include "core/plane_math.h"

namespace saliency::gst {
namespace {

constexpr size_t kMostRegions = 256;

bool is_kind(const GstVideoRegionOfInterestMeta& region, RegionKind kind) {
  if ((region.roi_type == saliency_region_type()) != (kind == RegionKind::kSalient)) return false;
  if (kind != RegionKind::kFace) return true;
  if (region.roi_type == 0) return false;
  g_autofree char* type = g_ascii_strdown(g_quark_to_string(region.roi_type), -1);
  return std::strstr(type, "face") != nullptr || std::strstr(type, "head") != nullptr;
}

}  // namespace

SharedMap::SharedMap(const Density& density, GstClockTime timestamp)
    : area_(density.area),
      info_{.width = density.values.width(),
            .height = density.values.height(),
            .timestamp = timestamp,
            .shot = density.shot} {
  const size_t count = density.values.size().area();
  auto* cells = static_cast<float*>(g_malloc_n(count, sizeof(float)));
  for (ptrdiff_t y = 0; y < info_.height; ++y)
    std::ranges::copy(density.values.line(static_cast<int>(y)), cells + y * info_.width);
  const size_t bytes = count * sizeof(float);
  values_.reset(
      gst_buffer_new_wrapped_full(GST_MEMORY_FLAG_READONLY, cells, bytes, 0, bytes, cells, g_free));
}

void SharedMap::attach(GstBuffer* buffer, const Rect& visible) const {
  const Area place = area_.placed_in(Area::of(visible));
  GstSaliencyMapInfo info = info_;
  info.left = place.left;
  info.top = place.top;
  info.right = place.right;
  info.bottom = place.bottom;
  gst_buffer_set_saliency_map(buffer, values_.get(), &info);
}

bool read_map(GstBuffer* buffer, const Rect& visible, Density& density) {
  GstSaliencyMapInfo info;
  GstBuffer* values = gst_buffer_get_saliency_map(buffer, &info);
  if (values == nullptr) return false;
  density.area = Area{info.left, info.top, info.right, info.bottom}.relative_to(Area::of(visible));
  density.shot = info.shot;
  if (density.area.intersection({}).empty()) return false;
  Planes& map = density.values;
  map.reshape({info.width, info.height});
  for (int y = 0; y < info.height; ++y) {
    const size_t bytes = map.line(y).size_bytes();
    if (gst_buffer_extract(values, y * bytes, map.row(y), bytes) != bytes) return false;
  }
  // A NaN or an infinity anywhere reaches the deviation.
  const Moments found = moments(map);
  if (!(found.lowest >= -1e-3F && found.mean > 0 && found.deviation < 1e12F &&
        found.highest < 1e12F))
    return false;
  if (std::abs(found.mean - 1) > 1e-3F) normalise_mean(map);
  return true;
}

const Density* MapReader::read(GstBuffer* frame, const Rect& visible) {
  if (read_map(frame, visible, density_)) return &density_;
  if (std::exchange(warned_, true)) return nullptr;
  element_.post(
      GST_MESSAGE_WARNING, GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED, "A frame has no saliency map",
      std::string(outcome_) +
          ". Either no analyser is upstream, an element between has dropped the map, or the "
          "first analysis is still running in the background.");
  return nullptr;
}

GQuark saliency_region_type() {
  static const GQuark type = g_quark_from_static_string("saliency");
  return type;
}

Area area_of(const GstVideoRegionOfInterestMeta& region, const Rect& visible) {
  const double x = region.x;
  const double y = region.y;
  return Area{x, y, x + region.w, y + region.h}.relative_to(Area::of(visible)).intersection({});
}

void read_regions(GstBuffer* buffer, const Rect& visible, RegionKind kind,
                  std::vector<Area>& regions) {
  regions.clear();
  gpointer state = nullptr;
  while (GstMeta* meta = gst_buffer_iterate_meta_filtered(
             buffer, &state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE)) {
    const auto& region = *reinterpret_cast<GstVideoRegionOfInterestMeta*>(meta);
    const Area area = area_of(region, visible);
    if (!area.empty() && is_kind(region, kind) && regions.size() < kMostRegions)
      regions.push_back(area);
  }
}

}  // namespace saliency::gst
