// SPDX-License-Identifier: LGPL-2.1-or-later

#include "framing/patches.h"

#include <tuple>

namespace saliency {
namespace {

constexpr float kEven = 0.5F;

// Gathers the patch that has the cell (x, y). Its box is in cells.
Patch flood(const Planes& plane, int x, int y, std::vector<bool>& taken) {
  Patch patch{kNoArea, 0, 0};
  std::vector<std::pair<int, int>> open{{x, y}};
  taken[y * plane.width() + x] = true;
  while (!open.empty()) {
    std::tie(x, y) = open.back();
    open.pop_back();
    const float chance = plane.at(x, y);
    // How far the patch reaches from the cell's middle towards a neighbour.
    const auto reach = [&](int other_x, int other_y) {
      if (other_x < 0 || other_y < 0 || other_x == plane.width() || other_y == plane.height())
        return 0.5F;
      const float other = plane.at(other_x, other_y);
      if (other <= kEven) return (chance - kEven) / (chance - other);
      if (auto seen = taken[other_y * plane.width() + other_x]; !seen) {
        seen = true;
        open.emplace_back(other_x, other_y);
      }
      return 0.5F;
    };
    patch.box = patch.box.joined({x + 0.5 - reach(x - 1, y), y + 0.5 - reach(x, y - 1),
                                  x + 0.5 + reach(x + 1, y), y + 0.5 + reach(x, y + 1)});
    patch.peak = std::max(patch.peak, chance);
    ++patch.cells;
  }
  return patch;
}

Area all_cells(const Planes& plane) {
  return Area::of({0, 0, plane.width(), plane.height()});
}

}  // namespace

std::vector<Patch> find_patches(const Planes& plane, const Area& area) {
  std::vector<Patch> patches;
  std::vector<bool> taken(plane.size().area());
  for_each_cell(plane.size(), [&](int x, int y) {
    if (plane.at(x, y) <= kEven || taken[y * plane.width() + x]) return;
    Patch& patch = patches.emplace_back(flood(plane, x, y, taken));
    patch.box = patch.box.relative_to(all_cells(plane)).placed_in(area);
  });
  return patches;
}

Attention attention_in(const Density& map, const Area& part) {
  const Area all = all_cells(map.values);
  const Area cells = part.relative_to(map.area).placed_in(all).intersection(all);
  if (cells.empty()) return {0, part.middle()};
  double sum = 0;
  Point moment{0, 0};
  for (auto y = static_cast<int>(cells.top); y < cells.bottom; ++y) {
    for (auto x = static_cast<int>(cells.left); x < cells.right; ++x) {
      const Area covered = cells.intersection(Area::of({x, y, 1, 1}));
      const double mass = map.values.at(x, y) * covered.extent();
      sum += mass;
      moment = {moment.x + mass * covered.middle().x, moment.y + mass * covered.middle().y};
    }
  }
  if (!(sum > 0)) return {0, part.middle()};
  const Area middle{moment.x / sum, moment.y / sum, moment.x / sum, moment.y / sum};
  return {sum / all.extent(), middle.relative_to(all).placed_in(map.area).middle()};
}

}  // namespace saliency
