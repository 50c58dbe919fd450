// SPDX-License-Identifier: LGPL-2.1-or-later

// The framing of a whole video, as a few key frames a shot.
#pragma once

#include <span>

#include "framing/composition.h"

namespace saliency {

struct Key {
  double time;  ///< In seconds of the video.
  View view;
};

/// Where a window is at `time`, by keys in rising order of time. It eases out of the first key and
/// into the last, passes smoothly through those between, and never overshoots one.
View view_at(std::span<const Key> keys, double time);

struct PlannedShot {
  double start = 0;
  Staging staging;
  std::vector<Key> crop;                 ///< Not empty.
  std::array<std::vector<Key>, 2> pair;  ///< Both are empty, or neither.
};

struct Plan {
  /// A plan's times are whole milliseconds. This gives the nearest.
  static double rounded(double time) { return std::round(time * 1000) / 1000; }

  Size video;                      ///< Upright, with square pixels.
  Size output;                     ///< The same.
  double last_frame = 0;           ///< Its time.
  std::vector<PlannedShot> shots;  ///< In order. The first also covers the time before its start.

  const PlannedShot& shot_at(double time) const;
  Framing at(double time) const;
  /// Throws Error unless frames of these shapes could be those that it was made for.
  void check_fits(const Shapes& shapes) const;
};

}  // namespace saliency
