// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <span>

#include "drawing/blender.h"
#include "drawing/colormap.h"
#include "image/density.h"
#include "regions/regions.h"

namespace saliency {

/// Draws maps on frames, in the frames' own format.
class OverlayPainter {
 public:
  /// In the mode kRegions it outlines `regions`, which are given best first. If there are none, it
  /// finds the map's own regions and outlines those.
  void draw(const Density& density, const OverlayOptions& options, std::span<const Area> regions,
            const MutableFrame& frame);

 private:
  void tint(const OverlayOptions& options, const MutableFrame& frame);
  void draw_contour(float level, const Paint& paint, const MutableFrame& frame) const;

  DensitySampler sampler_;
  Planes levels_;  // The map over the visible frame, as a share of its display range.
  OverlayOptions palette_options_;
  FrameLayout palette_layout_;
  std::vector<Paint> palette_;
  std::vector<Paint> cells_;
  Blender blender_;
  HillFinder finder_;
};

}  // namespace saliency
