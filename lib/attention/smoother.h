#pragma once

#include "core/planes.h"

namespace saliency {

/// Smooths maps over time. It is an exponential average that speeds up as the new map departs from
/// it, so that flicker is averaged away and real movement is followed at once.
class Smoother {
 public:
  /// Replaces `map`, which has a mean of 1, with its average over about `seconds`. Starts afresh
  /// if `elapsed`, the time since the last map, is 0.
  void smooth(Planes& map, double elapsed, double seconds);

 private:
  Planes average_;
  Planes change_;
};

}  // namespace saliency
