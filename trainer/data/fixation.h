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
  int line = 0;  ///< The line of the table that first names it, or 0 if there is no table.
  std::vector<Fixation> fixations;
};

/// A data set's fixations as read, before they are matched to the files of their stimuli.
struct Gaze {
  bool clips = false;
  std::vector<Viewing> viewings;
  size_t empty = 0;  ///< Fixations left out because they have no coordinates.
};

/// The largest fixation table or MATLAB file.
inline constexpr size_t kMaxTableBytes = size_t{256} << 20;

/// A bound on coordinates and times that is far beyond any real one, yet fits a float and an int.
inline constexpr double kMaxTableValue = 1e9;

}  // namespace saliency
