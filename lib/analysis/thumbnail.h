// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include "image/picture.h"
#include "image/resampler.h"

namespace saliency {

/// The size at which pictures are compared to find cuts, whatever their shape.
inline constexpr Size kThumbnailSize{48, 27};

/// Fills Picture::thumbnail from the rest of the picture.
class ThumbnailMaker {
 public:
  void make(Picture& picture);

 private:
  Resampler colour_resizer_;
  Resampler luma_resizer_;
  Planes luma_;
};

/// 0 for a thumbnail that is flat but for faint noise, rising to 1 if anything shows clearly.
float visibility(const Planes& thumbnail);

}  // namespace saliency
