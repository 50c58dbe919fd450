// SPDX-License-Identifier: LGPL-2.1-or-later

#include "common/map_meta.h"

#include <utility>

#include "core/plane_math.h"

namespace saliency::gst {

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

MapReader::Reading MapReader::read(GstBuffer* frame, const Rect& visible, const Tick& tick) {
  const Density* map = read_map(frame, visible, density_) ? &density_ : nullptr;
  const Step step = shots_.next(map, tick);
  if (map != nullptr && step.new_shot) {
    GST_DEBUG_OBJECT(element_.element(), "shot %u starts at %" GST_TIME_FORMAT ", with %dx%d cells",
                     map->shot, GST_TIME_ARGS(GST_BUFFER_PTS(frame)), map->values.width(),
                     map->values.height());
  }
  if (map == nullptr && !std::exchange(warned_, true)) {
    GstSaliencyMapInfo info;
    element_.post(
        GST_MESSAGE_WARNING,
        {GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED, "A frame has no saliency map",
         std::string(outcome_) +
             ". Either no analyser is upstream, an element between has dropped the map, or the "
             "first analysis is still running in the background.",
         gst_buffer_get_saliency_map(frame, &info) != nullptr
             ? "the map is not a density, or lies outside the visible frame"
             : "the buffer has no valid " GST_SALIENCY_META_NAME});
  }
  return {map, step};
}

}  // namespace saliency::gst
