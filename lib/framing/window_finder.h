// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include "framing/planner.h"
#include "framing/spotter.h"

namespace saliency {

/// Finds the unscaled window of each frame, for callers that want no layouts. Frames are observed
/// first and placed later, as by a Planner.
class WindowFinder {
 public:
  /// `frame` and `window` are as stored.
  WindowFinder(Size frame, Size window, Orientation orientation = {})
      : frame_(frame),
        window_(window),
        orientation_(orientation),
        planner_(Shapes::of(frame, 1, window, 1, orientation), false) {}

  /// `map` and `pixels` may be null.
  void observe(const Density* map, std::span<const Area> faces, Step step,
               const Frame* pixels = nullptr) {
    planner_.observe(spotter_.spot({map, pixels, faces, orientation_}, step, {.text = false}));
  }
  size_t waiting() const { return planner_.waiting(); }
  Rect place(const CropOptions& options) {
    return unscaled_window(planner_.place(Layout::kCrop, options).crop, frame_, window_,
                           orientation_);
  }

 private:
  Size frame_;
  Size window_;
  Orientation orientation_;
  Spotter spotter_;
  Planner planner_;
};

}  // namespace saliency
