// SPDX-License-Identifier: LGPL-2.1-or-later

// Between the library's Density and the metas on a buffer. `visible` is visible_rect() of it.
#pragma once

#include <gst/saliency/saliency.h>
#include <gst/video/video.h>

#include <vector>

#include "attention/density.h"
#include "common/element.h"

namespace saliency::gst {

/// A map in the form in which buffers share it.
class SharedMap {
 public:
  SharedMap() = default;
  SharedMap(const Density& density, GstClockTime timestamp);

  /// Replaces the buffer's map with this one; an empty SharedMap removes it.
  void attach(GstBuffer* buffer, const Rect& visible) const;

 private:
  Owned<GstBuffer> values_;
  Area area_;
  GstSaliencyMapInfo info_{};
};

/// Reads a buffer's map. False if it has none, or one that is not a density or lies out of view.
bool read_map(GstBuffer* buffer, const Rect& visible, Density& density);

/// Reads the maps for a consumer, and warns, once a run, of a frame that has none.
class MapReader {
 public:
  /// `outcome` says what the element does with such a frame.
  MapReader(const Element& element, const char* outcome) : element_(element), outcome_(outcome) {}

  /// Null if the frame has no map. The map lasts until the next call.
  const Density* read(GstBuffer* frame, const Rect& visible);
  void reset() { warned_ = false; }

 private:
  const Element& element_;
  const char* outcome_;
  Density density_;
  bool warned_ = false;
};

/// The type of the regions that saliencyroi makes.
GQuark saliency_region_type();

/// A region in fractions of `visible`, cut to it.
Area area_of(const GstVideoRegionOfInterestMeta& region, const Rect& visible);

enum class RegionKind : uint8_t { kSalient, kDetected, kFace };

/// The buffer's region-of-interest metas of one kind: saliencyroi's, everyone else's, or those of
/// them whose type has "face" or "head" in it.
void read_regions(GstBuffer* buffer, const Rect& visible, RegionKind kind,
                  std::vector<Area>& regions);

}  // namespace saliency::gst
