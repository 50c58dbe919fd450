// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "saliency/map.h"

namespace saliency {

/// A hill of a map. Two peaks are one hill unless there is a real valley between them.
struct Region {
  int id = 0;
  Area area;
  Point focus;       ///< Its hottest place.
  double share = 0;  ///< Its part of all the attention in the map.
  double peak = 0;   ///< The density at its hottest cell.
};

struct RegionOptions {
  int most = 4;               ///< From 1 to 64.
  double threshold = 0.4;     ///< A region's box holds the cells above this share of its own peak.
  double least_share = 0.03;  ///< Regions with less attention are left out.

  bool operator==(const RegionOptions&) const = default;
};

/// Splits maps into regions, greatest share first. A flat map has none. Each method throws Error
/// for an option that is out of range.
class SALIENCY_API RegionFinder {
 public:
  RegionFinder();
  ~RegionFinder();
  RegionFinder(RegionFinder&& other) noexcept;
  RegionFinder& operator=(RegionFinder&& other) noexcept;

  /// The regions of one map on its own, without ids.
  std::vector<Region> find(const Map& map, const RegionOptions& options = {});

  /// The regions of a stream's next map. Each keeps its id as it moves, but never past a cut.
  std::vector<Region> track(const Map& map, const RegionOptions& options = {});

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace saliency
