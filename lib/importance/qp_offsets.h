// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <span>
#include <vector>

#include "core/step.h"
#include "image/density.h"

namespace saliency {

/// Turns maps into quantiser offsets, one for each 16x16 block.
///
/// An offset of -3 log2(density) gives the least error where people look. A map is only a guess, so
/// the slope is a little gentler, and about half of the map is first spread far around. The offsets
/// are bounded, change slowly from block to block and from frame to frame, and are all zero for a
/// flat map.
class QpOffsets {
 public:
  static constexpr int kBlock = 16;
  /// The bounds of an offset at a strength of 1. Wider ones let the quality differ more in a frame.
  static constexpr float kLowest = -12;
  static constexpr float kHighest = 9;

  /// Offsets for a frame of `size` pixels, row by row. Without a map they fade to zero.
  std::span<const float> update(const Density* density, Size size, double strength, Step step);

 private:
  DensitySampler sampler_;
  Resampler blurrer_;
  Resampler spreader_;
  Planes spread_;
  Planes wanted_;
  Planes smoothed_;
  std::vector<float> offsets_;
};

/// The offset, at a strength of 1, for a place with this density.
float qp_offset(float density);

}  // namespace saliency
