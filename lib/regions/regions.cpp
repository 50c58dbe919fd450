// SPDX-License-Identifier: LGPL-2.1-or-later

#include "regions/regions.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace saliency {
namespace {

// A hill with a lower peak density is no region. Less finds fainter subjects, and more noise.
constexpr float kLeastPeak = 1.3F;
// Two hills merge if their saddle is above this share of the lower peak. More splits more often.
constexpr float kValley = 0.75F;
// The focus is the centroid of what lies above this share of the peak. Less is steadier but vaguer.
constexpr double kFocusLevel = 0.8;

// Scores two boxes as the same subject in two frames: their intersection over union, plus a term
// for the nearness of their centres. Only a score above 0 is a match.
double similarity(const Area& a, const Area& b) {
  constexpr double kReach = 1.5;  // Boxes that do not overlap match within this many box sizes.
  constexpr double kNearnessWeight = 0.2;  // More prefers a near box to one that overlaps well.
  const double common = a.intersection(b).extent();
  const double gap = std::hypot((a.left + a.right - b.left - b.right) / (a.width() + b.width()),
                                (a.top + a.bottom - b.top - b.bottom) / (a.height() + b.height()));
  return common / (a.extent() + b.extent() - common) + kNearnessWeight * (kReach - gap);
}

}  // namespace

int HillFinder::root_of(int hill) {
  while (hills_[hill].parent != hill)
    hill = hills_[hill].parent = hills_[hills_[hill].parent].parent;
  return hill;
}

// A watershed from the top down. Each cell, highest first, joins the hill of its highest labelled
// neighbour or starts a new one, and hills merge by union-find. Hills are numbered as they appear,
// so a lower number means a higher peak.
void HillFinder::flood(const Planes& map) {
  const int stride = map.width() + 2;
  labels_.assign(static_cast<size_t>(stride) * (map.height() + 2), -1);
  hills_.clear();
  for (const Cell& cell : cells_) {
    const int place = (cell.y + 1) * stride + cell.x + 1;
    int own = -1;
    float uphill = -1;
    for (int dy = -1; dy <= 1; ++dy) {
      for (int dx = -1; dx <= 1; ++dx) {
        const int label = labels_[place + dy * stride + dx];
        if (label < 0) continue;
        const int other = root_of(label);
        if (const int lower = std::max(own, other);
            own >= 0 && own != other && cell.value > kValley * hills_[lower].peak) {
          own = hills_[lower].parent = std::min(own, other);
        }
        if (const float value = map.at(cell.x + dx, cell.y + dy); value > uphill) {
          uphill = value;
          own = root_of(other);
        }
      }
    }
    if (own < 0) {
      own = static_cast<int>(hills_.size());
      hills_.push_back({own, cell.value});
    }
    labels_[place] = own;
  }
}

std::span<Region> HillFinder::find(const Density& density, const RegionOptions& options) {
  const Planes& map = density.values;
  // Cells that draw fewer looks than under uniform looking belong to no region.
  cells_.clear();
  for_each_cell(map.size(), [&](int x, int y) {
    if (map.at(x, y) > 1) cells_.push_back({map.at(x, y), x, y});
  });
  std::ranges::sort(cells_, std::greater{}, &Cell::value);
  flood(map);

  for (const auto [value, x, y] : cells_) {
    Hill& hill = hills_[root_of(labels_[(y + 1) * (map.width() + 2) + x + 1])];
    hill.mass += value;
    if (value >= options.threshold * hill.peak) {
      hill.box = {std::min<double>(hill.box.left, x), std::min<double>(hill.box.top, y),
                  std::max(hill.box.right, x + 1.0), std::max(hill.box.bottom, y + 1.0)};
    }
    const double weight = std::max(value - kFocusLevel * hill.peak, 0.0);
    hill.weight += weight;
    hill.focus = {hill.focus.x + weight * (x + 0.5), hill.focus.y + weight * (y + 0.5)};
  }

  regions_.clear();
  const Area grid = Area::of({0, 0, map.width(), map.height()});
  for (const Hill& hill : hills_) {
    const double share = hill.mass / static_cast<double>(map.size().area());
    const Area area = hill.box.relative_to(grid).placed_in(density.area).intersection({});
    if (hill.mass == 0 || hill.peak < kLeastPeak || share < options.least_share || area.empty())
      continue;
    const Area focus =
        Area{hill.focus.x / hill.weight, hill.focus.y / hill.weight}.relative_to(grid).placed_in(
            density.area);
    regions_.push_back({0,
                        area,
                        {std::clamp(focus.left, area.left, area.right),
                         std::clamp(focus.top, area.top, area.bottom)},
                        share,
                        hill.peak});
  }
  std::ranges::sort(regions_, std::greater{}, &Region::share);
  return std::span(regions_).first(std::min<size_t>(options.most, regions_.size()));
}

void RegionFollower::assign_ids(std::span<Region> regions) {
  // Matches greedily, best pair first. A match resets the track's `unseen` to 0, marking it taken.
  while (true) {
    double best = 0;
    std::pair<Track*, Region*> pair{};
    for (Track& track : tracks_) {
      for (Region& region : regions) {
        const double score =
            track.unseen > 0 && region.id == 0 ? similarity(track.region.area, region.area) : 0;
        if (score <= best) continue;
        best = score;
        pair = {&track, &region};
      }
    }
    if (pair.first == nullptr) break;
    pair.second->id = pair.first->region.id;
    *pair.first = {*pair.second};
  }
  for (Region& region : regions) {
    if (region.id != 0) continue;
    region.id = last_id_ = last_id_ % INT32_MAX + 1;
    tracks_.push_back({region});
  }
}

std::span<const Region> RegionFollower::update(const Density* density, const RegionOptions& options,
                                               Step step) {
  constexpr double kPatience = 1;  // Seconds for which a lost region may come back under its id.
  constexpr size_t kMostTracks = 256;  // Bounds the time that matching takes.
  constexpr double kLeastStep = 1e-3;  // Keeps `unseen` above 0 for frames with the same time.
  constexpr double kKeepLead = 0.8;    // The leader stays while it has this much of the top share.
  if (step.new_shot || tracks_.size() > kMostTracks) tracks_.clear();
  std::erase_if(tracks_, [](const Track& track) { return track.unseen > kPatience; });
  for (Track& track : tracks_) track.unseen += std::max(step.seconds, kLeastStep);

  const std::span<Region> regions =
      density != nullptr ? finder_.find(*density, options) : std::span<Region>();
  assign_ids(regions);
  focus_.reset();
  if (regions.empty()) return regions;
  auto leader = std::ranges::find(regions, leader_, &Region::id);
  if (leader == regions.end() || leader->share < kKeepLead * regions.front().share)
    leader = regions.begin();
  leader_ = leader->id;
  focus_ = leader->focus;
  return regions;
}

}  // namespace saliency
