// SPDX-License-Identifier: LGPL-2.1-or-later

// What the public classes share behind their headers.
#pragma once

#include <optional>

#include "analysis/shots.h"
#include "core/error.h"
#include "saliency/map.h"

namespace saliency {

struct Map::Contents {
  Density density;
  double time = 0;
};

/// Tells how each of a stream's maps follows the one before.
class MapSequence {
 public:
  Step next(const Map& map) {
    return shots_.next(&map.contents().density, clock_.tick(map.time()));
  }

 private:
  StreamClock clock_;
  ShotFollower shots_;
};

/// A caller's values, row by row, scaled to a mean of 1. Throws Error, with their `name`, unless
/// they fit `size` and are finite and not negative.
Planes plane_of(std::string_view name, Size size, std::span<const float> values);

inline void check_range(std::string_view name, double value, double least, double most) {
  if (!(value >= least && value <= most))
    throw InputError("{} is {}; it must be from {} to {}", name, value, least, most);
}

inline void check_size(std::string_view name, Size size, int longest_side) {
  if (std::min(size.width, size.height) < 1 || std::max(size.width, size.height) > longest_side) {
    throw InputError("{} is {}x{}; each side must be 1 to {}", name, size.width, size.height,
                     longest_side);
  }
}

}  // namespace saliency
