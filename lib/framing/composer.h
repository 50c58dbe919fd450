// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include "framing/composition.h"
#include "image/resampler.h"
#include "image/window_scaler.h"

namespace saliency {

/// Draws compositions, in the frames' own format.
class Composer {
 public:
  /// `composition` is as the frames are stored. All of `to` is drawn.
  void draw(const Composition& composition, const Frame& from, const MutableFrame& to);

 private:
  void draw_backdrop(const Area& source, const Frame& from, const MutableFrame& to);

  std::array<WindowScaler, 3> panes_;
  WindowScaler enlarger_;
  Resampler blur_;
  Planes cells_;
  std::array<std::vector<uint8_t>, 3> backdrop_;  // The planes of a tiny frame.
};

}  // namespace saliency
