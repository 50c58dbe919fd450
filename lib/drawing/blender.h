// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <array>
#include <vector>

#include "core/planes.h"
#include "image/row_filter.h"
#include "saliency/frame.h"

namespace saliency {

/// A colour with premultiplied alpha: three components in a frame's stored values, then the
/// opacity.
using Paint = std::array<float, 4>;

/// The Paint for an SDR colour, given as R'G'B' in 0..1.
Paint mix_paint(const FrameLayout& layout, std::array<float, 3> rgb, float opacity);

/// Lays a smooth, translucent layer of colour over a frame, in the frame's own format.
class Blender {
 public:
  /// Vector loads run past the grid, so this many cells of any value must follow it in memory.
  static constexpr size_t kSpareCells = 4;

  /// `cells` is a coarse grid of `size`, row by row, that is stretched over the visible frame.
  /// Alpha and padding samples are left as they are.
  void apply(std::span<const Paint> cells, Size size, const MutableFrame& frame);

 private:
  struct PlanePlan {
    Rect samples;
    RowFilter<float> colour;
    RowFilter<float> alpha;
    Filter down;
  };

  void plan(Size size, const MutableFrame& frame);
  void blend_plane(std::span<const Paint> cells, int plane, const MutableFrame& frame);

  Size size_;
  FrameLayout layout_;
  Rect visible_;
  std::vector<PlanePlan> planes_;
  std::vector<std::pair<int, int>> painted_;  // The first and the end column of each row of cells.
  Planes wide_;                               // The colour and the alpha, stretched across only.
  Buffer<int16_t> band_;
};

/// Draws a smooth line `width` pixels wide, with square-cut ends, in pixels of the visible frame.
void draw_line(const MutableFrame& frame, std::array<float, 2> from, std::array<float, 2> to,
               float width, const Paint& paint);

}  // namespace saliency
