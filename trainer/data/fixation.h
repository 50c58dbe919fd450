// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <string>
#include <vector>

namespace saliency {

struct Fixation {
  /// Pixels from the top left corner; the first pixel's centre is (0, 0).
  float x = 0;
  float y = 0;
  /// Seconds into a clip.
  float start = 0;
  float end = 0;

  bool operator==(const Fixation&) const = default;
};

/// Everyone's fixations on one picture or clip.
struct Viewing {
  std::string name;
  int line = 0;  ///< Where a table first names it.
  std::vector<Fixation> fixations;
};

struct Gaze {
  bool clips = false;
  std::vector<Viewing> viewings;
  size_t empty = 0;  ///< Fixations left out for want of coordinates.
};

/// The largest fixation table or MATLAB file.
inline constexpr size_t kMaxTableBytes = size_t{256} << 20;

}  // namespace saliency
