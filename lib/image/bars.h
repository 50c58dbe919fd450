// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include "image/frame.h"

namespace saliency {

/// Finds the picture between the black bars of a letterbox or pillarbox.
///
/// Bars come in pairs and end at a long straight edge, which tells them from a dark scene. Once
/// found they are kept for as long as they stay black, so that a fade does not move the picture.
class BarFinder {
 public:
  /// The visible part of the frame without its bars.
  Rect find(const Frame& frame);
  void reset() { *this = {}; }

  /// The thickness of the bars before and after the picture on one axis.
  struct Bars {
    int before = 0;
    int after = 0;
  };

 private:
  Rect visible_;
  Bars rows_;
  Bars columns_;
};

}  // namespace saliency
