// SPDX-License-Identifier: LGPL-2.1-or-later

// The forms in which saliencyroi gives out one frame's regions.
#pragma once

#include <gst/gst.h>

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "regions/regions.h"

namespace saliency::gst {

/// Regions in pixels of the buffer's frame, most important first.
class RegionReport {
 public:
  void assign(std::span<const Region> regions, std::optional<Point> focus, const Rect& visible,
              const RegionOptions& options, double strength);

  /// Whether an encoder may be given these regions in place of `newer` ones.
  bool can_stand_for(const RegionReport& newer) const;

  /// Each replaces the regions of any saliencyroi before with these.
  void attach_metas(GstBuffer* frame) const;
  void attach_detections(GstBuffer* frame) const;
  /// Adds "focus-x", "focus-y" and "regions".
  void fill(GstStructure* message) const;
  /// One line, with its line end.
  std::string json(uint64_t frame, GstClockTime pts) const;

 private:
  struct Entry {
    int id;
    Rect box;
    double share;
    int delta_qp;
  };

  std::vector<Entry> entries_;
  std::optional<std::array<int, 2>> focus_;
  Rect visible_;
  RegionOptions options_;
  double strength_ = 0;
};

/// The options with which a saliencyroi found the frame's regions, if one did.
std::optional<RegionOptions> region_options_on(GstBuffer* frame);

}  // namespace saliency::gst
