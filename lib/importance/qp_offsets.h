// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include "core/step.h"
#include "image/density.h"
#include "importance/contrast.h"
#include "importance/offset_grid.h"

namespace saliency {

/// Turns a stream's maps into quantiser offsets, one for each 16x16 block.
///
/// An offset of -3 log2(density) gives the least error where people look. A map is only a guess, so
/// it is hedged first: a vague one is sharpened, a sure one is softened, and part of it is spread
/// far around. The offsets are then moved together until their mean under the map is about 0. So
/// the quality where people look is the plain encoder's, and the bits come off the rest. Text and
/// faces are shielded from that. A flat map gives 0 everywhere.
class QpOffsets {
 public:
  static constexpr int kBlock = kContrastBlock;
  static constexpr double kMostStrength = 3;
  /// The bounds of an offset at a strength of 1. Wider ones let the quality differ more in a frame.
  static constexpr float kLowest = -12;
  static constexpr float kHighest = 12;

  /// How an encoder answers to offsets. The defaults suit x264 without adaptive quantisation.
  struct Response {
    /// The steps that it adds by itself for each doubling of a block's variance, which is x264's
    /// strength of adaptive quantisation.
    float masking = 0;
    /// The mean offset under the map at which the quality there is the plain encoder's.
    float anchor = -0.1F;
    float highest = kHighest;  ///< The highest offset that it bears without breaking the picture.
  };

  /// Without a map the offsets fade to zero. The grid lasts until the next call.
  const OffsetGrid& update(const Density* density, const Luma& luma, double strength,
                           const Response& response, Step step);

 private:
  /// Fills wanted_ and wanted_shields_.
  void plan(const Density& density, const Luma& luma, const Response& response);
  /// Leaves the hedged density in wanted_. `certainty` is the map's divergence from a flat one.
  void hedge(const Planes& map, float certainty, const Area& area, Size blocks);
  void shield(const Density& density, const Area& area);

  DensitySampler sampler_;
  Resampler spreader_;
  Planes cells_;      // Laid out like the map. The rest have a value for each block.
  Planes attention_;  // The map as it is.
  Planes coverage_;   // The share of each block that the map covers.
  Contrast contrast_;
  Planes scratch_;
  Planes blurred_;
  Planes wanted_;
  Planes wanted_shields_;
  Planes smoothed_;
  OffsetGrid grid_;
};

/// The offset, at a strength of 1, of a region with this density from a frame that has none.
float qp_offset(float density);

}  // namespace saliency
