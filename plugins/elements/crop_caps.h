// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include "saliency/geometry.h"
#include "video/owned.h"

namespace saliency::gst {

/// What saliencycrop's properties ask of its output, as that is stored.
struct CropTarget {
  double aspect;  ///< The display aspect ratio.
  /// The exact size, with square pixels. One side of 0 follows from `aspect`. With both, the output
  /// is the size of the largest window.
  Size size;

  bool exact() const { return size != Size{}; }
};

/// The caps on saliencycrop's other pad, for `caps` on the pad of this direction.
Owned<GstCaps> crop_caps(GstPadDirection direction, GstCaps* caps, GstCaps* filter,
                         const CropTarget& target);

}  // namespace saliency::gst
