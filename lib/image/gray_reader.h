// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include "image/density.h"
#include "saliency/frame.h"

namespace saliency {

/// Turns pictures of maps back into densities, averaged down to at most about 128x72 cells' worth.
///
/// Only the luma counts, from the black of the frame's range. The sums are in floats, so that a map
/// of small whole numbers, such as counts of fixations in 16 bits, keeps its shape.
class GrayReader {
 public:
  /// Reads the visible part of a frame that has passed Frame::check(), as it is stored.
  void read(const Frame& frame, Planes& values);

 private:
  void plan(const FrameLayout& layout, const Rect& visible);

  FrameLayout layout_;
  Rect visible_;
  Rect samples_;  // The part of the first plane that is read, in samples.
  Filter down_;
  RowFilter<float> across_;
  Size cells_;
  Planes sums_;
};

}  // namespace saliency
