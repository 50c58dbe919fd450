// SPDX-License-Identifier: LGPL-2.1-or-later

// Between the library's areas and the regions on a buffer. `visible` is visible_rect() of it.
#pragma once

#include <gst/video/video.h>

#include <cstdint>
#include <vector>

#include "saliency/geometry.h"

namespace saliency::gst {

/// The type of the regions that saliencyroi makes.
GQuark saliency_region_type();

std::vector<GstVideoRegionOfInterestMeta*> region_metas(GstBuffer* buffer);

/// A region in fractions of `visible`, cut to it.
Area area_of(const GstVideoRegionOfInterestMeta& region, const Rect& visible);

enum class RegionKind : uint8_t { kSalient, kDetected, kFace };

/// The buffer's regions of one kind: saliencyroi's, everyone else's, or those of them whose type
/// has "face" or "head" in it. Others' may be region-of-interest metas or GstAnalytics detections.
void read_regions(GstBuffer* buffer, const Rect& visible, RegionKind kind,
                  std::vector<Area>& regions);

}  // namespace saliency::gst
