// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include "core/planes.h"
#include "saliency/frame.h"

namespace saliency {

/// The size at which a model looks at frames. It is set by area, so that every aspect ratio costs
/// the same, and in blocks, so that each scale of a pyramid is exactly half the one before.
struct PictureSpec {
  int blocks = 144;    ///< About this many square blocks cover the picture.
  int luma_side = 16;  ///< Luma samples along a block's side: a multiple of `rgb_side`.
  int rgb_side = 4;

  /// Blocks across and down for a picture `aspect` times as wide as high.
  Size grid(double aspect) const;
  bool operator==(const PictureSpec&) const = default;
};

/// Where a picture came from.
struct Placement {
  Area area;                ///< In the stored frame.
  Orientation orientation;  ///< What was done to stand it upright.

  Area upright_area() const { return orientation.apply(area); }
  bool operator==(const Placement&) const = default;
};

/// A frame at analysis size: upright, without black bars, in SDR, with values in 0..1.
struct Picture {
  PictureSpec spec;
  Placement placement;
  Planes luma;
  Planes rgb;
  Planes thumbnail;  ///< Luma and two colour differences at kThumbnailSize, for finding cuts.
};

/// Transposes and flips every channel. `to` is reshaped, and is not `from`.
void reorient(const Planes& from, Orientation orientation, Planes& to);

}  // namespace saliency
