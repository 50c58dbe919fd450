// SPDX-License-Identifier: LGPL-2.1-or-later

// The forms in which saliencyroi gives out one frame's regions.
#pragma once

#include <gst/gst.h>

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "attention/regions.h"

namespace saliency::gst {

/// Regions in pixels of the buffer's frame, most important first.
class RegionReport {
 public:
  void assign(std::span<const Region> regions, std::optional<Point> focus, const Rect& visible,
              double strength);

  /// Replaces the regions of any saliencyroi before with these.
  void attach(GstBuffer* frame) const;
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
};

}  // namespace saliency::gst
