// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include "core/planes.h"
#include "image/resampler.h"

namespace saliency {

/// Watches thumbnails of a stream for hard cuts, and for frames with nothing in them.
class CutDetector {
 public:
  /// Takes the next picture, `elapsed` seconds after the last, and says whether it starts a shot.
  /// It always does if `elapsed` is 0.
  bool update(const Planes& rgb, double elapsed);

  /// For the last picture: 0 if it is flat but for faint noise, rising to 1 if anything shows.
  float substance() const { return substance_; }

 private:
  Resampler shrinker_;
  Planes thumbnail_;
  Planes previous_;
  float previous_spread_ = 0;
  float recent_change_ = 0;
  float substance_ = 0;
};

}  // namespace saliency
