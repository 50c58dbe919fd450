// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include "saliency/frame.h"

namespace saliency {

/// Finds the picture between the black bars of a letterbox or pillarbox.
///
/// Bars come in pairs and end at a long straight edge, which tells them from a dark scene.
/// Subtitles and logos may lie in them. Once found they are kept for as long as they stay mostly
/// plain, so that neither a fade, a flash nor a subtitle moves the picture.
class BarFinder {
 public:
  /// The visible part of the frame without its bars. `time` is in seconds, and never falls.
  Rect find(const Frame& frame, double time = 0);
  void reset() { *this = {}; }

  /// The bars on one axis.
  struct Bars {
    std::array<int, 2> thickness{};   ///< Before and after the picture, in lines.
    std::array<double, 2> covered{};  ///< The share that text lit when they were last certain.
    double last_black = 0;            ///< When they were last dark, as opposed to lit by a flash.
    double last_certain = 0;          ///< When they were last empty, or had an edge.
  };

 private:
  Rect visible_;
  Bars rows_;
  Bars columns_;
};

}  // namespace saliency
