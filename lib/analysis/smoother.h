// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <optional>

#include "core/planes.h"

namespace saliency {

/// Smooths maps over time. It is an exponential average that speeds up as the new map departs from
/// it by more than the maps have lately flickered. So flicker is averaged away, and steady movement
/// is followed at once.
class Smoother {
 public:
  /// Replaces `map`, which has a mean of 1, with its average over about `seconds`. Starts afresh
  /// without `elapsed`, the time since the last map. A `held` map mostly repeats the last, and so
  /// says nothing of the flicker.
  void smooth(Planes& map, std::optional<double> elapsed, double seconds, bool held = false);

 private:
  void measure_flicker(const Planes& map, double scale);

  int maps_ = 0;        // How many maps have come since the fresh start, counted up to 3.
  bool holds_ = false;  // Whether any of them was held.
  Planes average_;
  Planes last_;
  Planes before_last_;
  double flicker_ = 0;  // The recent size of the changes that were undone, relative to the maps.
};

}  // namespace saliency
