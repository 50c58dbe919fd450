// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <span>

#include "attention/colormap.h"
#include "attention/density.h"
#include "attention/regions.h"
#include "image/wash.h"

namespace saliency {

enum class OverlayMode : uint8_t { kHeatmap, kSpotlight, kContour, kRegions };

struct OverlayOptions {
  OverlayMode mode = OverlayMode::kHeatmap;
  double opacity = 0.7;
  Colormap colormap = Colormap::kInferno;
  RegionOptions regions{};  ///< How kRegions finds the map's own regions.

  bool operator==(const OverlayOptions&) const = default;
};

/// Draws maps on frames, in the frames' own format.
class Overlay {
 public:
  /// kRegions outlines `regions`, best first, or if there are none the map's own.
  void draw(const Density& density, const OverlayOptions& options, std::span<const Area> regions,
            const Frame& frame);

 private:
  void wash(const OverlayOptions& options, const Frame& frame);
  void trace(float level, const Paint& paint, const Frame& frame) const;

  DensitySampler sampler_;
  Planes levels_;  // The map over the visible frame, as a share of its display range.
  OverlayOptions palette_options_;
  FrameLayout palette_layout_;
  std::vector<Paint> palette_;
  std::vector<Paint> cells_;
  Wash wash_;
  RegionFinder finder_;
};

}  // namespace saliency
