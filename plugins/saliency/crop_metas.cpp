// SPDX-License-Identifier: LGPL-2.1-or-later

#include "saliency/crop_metas.h"

#include <gst/video/video.h>

#ifdef HAVE_GST_ANALYTICS
#include <gst/analytics/analytics.h>
#endif

#include "core/plane_math.h"

namespace saliency::gst {
namespace {

void carry_regions(GstBuffer* from, const Rect& window, GstBuffer* to) {
  gpointer state = nullptr;
  while (GstMeta* meta = gst_buffer_iterate_meta_filtered(
             from, &state, GST_VIDEO_REGION_OF_INTEREST_META_API_TYPE)) {
    const auto& region = *reinterpret_cast<GstVideoRegionOfInterestMeta*>(meta);
    const Rect box = area_of(region, window).pixels(window.size());
    if (box.empty()) continue;
    GstVideoRegionOfInterestMeta* moved = gst_buffer_add_video_region_of_interest_meta_id(
        to, region.roi_type, box.x, box.y, box.width, box.height);
    moved->id = region.id;
    moved->parent_id = region.parent_id;
    for (const GList* item = region.params; item != nullptr; item = item->next) {
      gst_video_region_of_interest_meta_add_param(
          moved, gst_structure_copy(static_cast<GstStructure*>(item->data)));
    }
  }
}

#if defined(HAVE_GST_ANALYTICS) && GST_CHECK_VERSION(1, 28, 0)
void carry_detections(GstBuffer* from, const Rect& window, GstBuffer* to) {
  auto* meta = reinterpret_cast<GstMeta*>(gst_buffer_get_analytics_relation_meta(from));
  if (meta == nullptr) return;
  GstVideoInfo before;
  GstVideoInfo after;
  gst_video_info_set_format(&before, GST_VIDEO_FORMAT_GRAY8, window.x + window.width,
                            window.y + window.height);
  gst_video_info_set_format(&after, GST_VIDEO_FORMAT_GRAY8, window.width, window.height);
  const GstVideoRectangle source{window.x, window.y, window.width, window.height};
  const GstVideoRectangle target{0, 0, window.width, window.height};
  GstVideoMetaTransformMatrix matrix;
  gst_video_meta_transform_matrix_init(&matrix, &before, &source, &after, &target);
  meta->info->transform_func(to, meta, from, gst_video_meta_transform_matrix_get_quark(), &matrix);
}
#endif

}  // namespace

// The map is cut to the window, so that it is again a density over what can be seen.
void CropMetas::carry_map(GstBuffer* from, const Rect& window, GstBuffer* to) {
  GstSaliencyMapInfo info;
  if (!read_map(from, window, whole_) || gst_buffer_get_saliency_map(from, &info) == nullptr)
    return;
  part_.area = whole_.area.intersection({});
  part_.shot = whole_.shot;
  const Rect cells = Area{0, 0, part_.area.width() / whole_.area.width(),
                          part_.area.height() / whole_.area.height()}
                         .pixels(whole_.values.size());
  sampler_.sample(whole_.values, whole_.area.relative_to(part_.area),
                  {std::max(cells.width, 1), std::max(cells.height, 1)}, part_.values);
  normalise_mean(part_.values);
  SharedMap(part_, info.timestamp).attach(to, {0, 0, window.width, window.height});
}

void CropMetas::carry(GstBuffer* from, const Rect& window, GstBuffer* to) {
  carry_map(from, window, to);
  carry_regions(from, window, to);
#if defined(HAVE_GST_ANALYTICS) && GST_CHECK_VERSION(1, 28, 0)
  carry_detections(from, window, to);
#endif
}

}  // namespace saliency::gst
