// SPDX-License-Identifier: LGPL-2.1-or-later

#include "elements/crop_metas.h"

#include <gst/video/video.h>

#include <utility>

#include "common/detections.h"
#include "common/region_meta.h"
#include "core/plane_math.h"

namespace saliency::gst {
namespace {

void carry_regions(GstBuffer* from, const Rect& visible, std::span<const Pane> panes, GstBuffer* to,
                   Size output) {
  for (const GstVideoRegionOfInterestMeta* meta : region_metas(from)) {
    const auto& region = *meta;
    const Rect box = carry(panes, area_of(region, visible)).pixels(output);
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

template <typename Visit>
void for_each_cell_of(const Area& target, const Density& map, const Visit& visit) {
  const Rect cells = target.relative_to(map.area).pixels(map.values.size());
  for_each_cell(cells.size(), [&](int x, int y) { visit(cells.x + x, cells.y + y); });
}

}  // namespace

// The result is again a density, over what can be seen. Its cells are as fine as the first
// window's.
void CropMetas::compose_map(const Composition& composition) {
  constexpr double kMostCells = 1024;
  const bool same_shot = std::exchange(last_shot_, whole_.shot) == whole_.shot;
  if (std::exchange(cut_, false) && same_shot) ++own_cuts_;
  composed_.shot = whole_.shot + own_cuts_;
  composed_.area = composition.subtitles ? composition.subtitles->target : kNoArea;
  for (const Pane& pane : composition.windows)
    composed_.area = composed_.area.joined(pane.carry(whole_.area.intersection(pane.source)));
  if (composed_.area.empty()) return;
  const Area first = composition.windows.front().carry(whole_.area).relative_to(composed_.area);
  const auto side = [&](double cells) {
    return static_cast<int>(std::clamp(std::round(cells), 1.0, kMostCells));
  };
  const Size cells{side(whole_.values.width() / first.width()),
                   side(whole_.values.height() / first.height())};
  const auto compose = [&](const Planes& plane, Planes& result) {
    result.reshape(cells);
    result.fill(0);
    auto sampler = samplers_.begin();
    for (const Pane& pane : composition.windows) {
      (sampler++)->sample(plane, pane.carry(whole_.area).relative_to(composed_.area), cells, part_);
      for_each_cell_of(pane.target, composed_,
                       [&](int x, int y) { result.at(x, y) = part_.at(x, y); });
    }
  };
  compose(whole_.values, composed_.values);
  for (size_t label = 0; label < kLabelNames.size(); ++label) {
    composed_.labels[label].clear();
    if (!whole_.labels[label].empty()) compose(whole_.labels[label], composed_.labels[label]);
  }
  if (composition.subtitles) {
    // They may come from a black bar, which has no map, and an encoder must not starve them.
    const float usual = moments(composed_.values).mean;
    for_each_cell_of(composition.subtitles->target, composed_, [&](int x, int y) {
      composed_.values.at(x, y) = usual;
      if (!composed_.labels[kText].empty()) composed_.labels[kText].at(x, y) = 1;
    });
  }
  normalise_mean(composed_.values);
}

void CropMetas::carry(GstBuffer* from, const Rect& visible, const Composition& composition,
                      GstBuffer* to, Size output) {
  const Rect all{0, 0, output.width, output.height};
  if (GstSaliencyMapInfo info;
      read_map(from, visible, whole_) && gst_buffer_get_saliency_map(from, &info) != nullptr) {
    compose_map(composition);
    if (!composed_.area.empty()) SharedMap(composed_, info.timestamp).attach(to, all);
  }
  std::vector<Pane> panes = composition.panes();
  carry_regions(from, visible, panes, to, output);
  for (Pane& pane : panes)
    pane = {pane.source.placed_in(Area::of(visible)), pane.target.placed_in(Area::of(all))};
  carry_detections(from, panes, to);
}

}  // namespace saliency::gst
