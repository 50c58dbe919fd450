// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <span>

#include "core/planes.h"

namespace saliency {

/// What a frame's blocks matter, for any codec. The unit is the step of H.264's and HEVC's
/// quantiser, of which six double the step size. An offset of 0 leaves a block as a plain encoder
/// would code it, and a higher one makes it coarser.
struct OffsetGrid {
  int side = 0;  ///< Of a block, in pixels.
  Planes offsets;
  Planes shields;  ///< From 0 to 1, how surely a block holds text or a face.

  /// Takes the positive part away from each offset, as far as the block is shielded.
  void apply_shields();

  /// The same grid in larger blocks, whose side is a multiple of this one's. A block takes the mean
  /// of its offsets, and is shielded if any part of it is.
  void pool(int pooled_side, OffsetGrid& to) const;

  /// Shields each block as the block of `larger` that it lies in is shielded.
  void borrow_shields(const OffsetGrid& larger);

  /// Writes rows of `columns` cells of `cell` pixels a side, as a library wants them. Cells beyond
  /// the grid repeat its edge.
  void lay_out(int cell, int columns, std::span<float> cells) const;
};

/// How many blocks of `side` pixels it takes to cover a frame.
constexpr Size blocks_over(Size frame, int side) {
  return {(frame.width + side - 1) / side, (frame.height + side - 1) / side};
}

}  // namespace saliency
