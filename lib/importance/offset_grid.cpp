// SPDX-License-Identifier: LGPL-2.1-or-later

#include "importance/offset_grid.h"

namespace saliency {

void OffsetGrid::apply_shields() {
  for (int y = 0; y < offsets.height(); ++y) {
    std::ranges::transform(
        offsets.line(y), shields.line(y), offsets.row(y),
        [](float offset, float shield) { return std::min(offset, offset * (1 - shield)); });
  }
}

void OffsetGrid::pool(int pooled_side, OffsetGrid& to) const {
  const int group = pooled_side / side;
  const Size size = blocks_over(offsets.size(), group);
  to.side = pooled_side;
  to.offsets.reshape(size);
  to.shields.reshape(size);
  for_each_cell(size, [&](int x, int y) {
    const Size part{std::min(group, offsets.width() - x * group),
                    std::min(group, offsets.height() - y * group)};
    float sum = 0;
    float shield = 0;
    for_each_cell(part, [&](int across, int down) {
      sum += offsets.at(x * group + across, y * group + down);
      shield = std::max(shield, shields.at(x * group + across, y * group + down));
    });
    to.offsets.at(x, y) = sum / static_cast<float>(part.area());
    to.shields.at(x, y) = shield;
  });
  to.apply_shields();
}

void OffsetGrid::borrow_shields(const OffsetGrid& larger) {
  for_each_cell(shields.size(), [&](int x, int y) {
    shields.at(x, y) = larger.shields.at(x * side / larger.side, y * side / larger.side);
  });
  apply_shields();
}

void OffsetGrid::lay_out(int cell, int columns, std::span<float> cells) const {
  const int last = offsets.width() - 1;
  for (int y = 0; y < std::ssize(cells) / columns; ++y) {
    const float* from = offsets.clamped_row(y * cell / side);
    float* to = &cells[size_t{1} * y * columns];
    for (int x = 0; x < columns; ++x) to[x] = from[std::min(x * cell / side, last)];
  }
}

}  // namespace saliency
