// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include "core/planes.h"
#include "saliency/frame.h"

namespace saliency {

/// Reads the brightness of a part of a frame on a small grid, upright and in 0..1. It takes only
/// `spread` by `spread` pixels for each cell, so its cost does not depend on the frame's size.
class Glimpse {
 public:
  /// `part` is in fractions of the upright frame, whose edge repeats beyond it. The result lasts
  /// until the next call.
  const Planes& take(const Frame& frame, const Area& part, Size grid, int spread);

 private:
  Planes stored_;
  Planes upright_;
};

/// Reads a component of a frame in that way, as it is stored and in its own levels. `part` is in
/// fractions of the visible part of the frame.
void sample_component(const Frame& frame, int component, const Area& part, int spread,
                      Planes& cells);

}  // namespace saliency
