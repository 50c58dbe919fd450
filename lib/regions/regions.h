// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/step.h"
#include "image/density.h"
#include "saliency/regions.h"

namespace saliency {

/// Splits a map into hills. Two peaks are one hill unless there is a real valley between them.
class HillFinder {
 public:
  /// The regions by share, greatest first, without ids. A flat map has none. The result lasts until
  /// the next call.
  std::span<Region> find(const Density& density, const RegionOptions& options);

 private:
  struct Cell {
    float value;
    int x;
    int y;
  };
  struct Hill {
    int parent;  // The hill that it was merged into, or itself.
    float peak;
    double mass = 0;                 // The sum of its cells.
    double weight = 0;               // The sum of the weights in `focus`.
    Point focus{0, 0};               // A weighted sum of the positions near the peak.
    Area box{1e9, 1e9, -1e9, -1e9};  // In cells. It starts inside out, so the first cell sets it.
  };

  void flood(const Planes& map);
  int root_of(int hill);

  std::vector<Cell> cells_;
  std::vector<int> labels_;  // The hill of each cell, or -1, with a border of -1.
  std::vector<Hill> hills_;
  std::vector<Region> regions_;
};

/// Gives regions ids that stay with them from frame to frame.
class RegionFollower {
 public:
  /// Ids are never reused, nor kept past a cut. A frame without a map has no regions.
  std::span<const Region> update(const Density* density, const RegionOptions& options, Step step);

  /// The hottest place of the leading region, which keeps its lead until it is clearly overtaken.
  std::optional<Point> focus() const { return focus_; }

 private:
  struct Track {
    Region region;
    double unseen = 0;  // Seconds since it was last matched.
  };

  void assign_ids(std::span<Region> regions);

  HillFinder finder_;
  std::vector<Track> tracks_;
  int last_id_ = 0;
  int leader_ = 0;
  std::optional<Point> focus_;
};

}  // namespace saliency
