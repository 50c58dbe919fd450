// SPDX-License-Identifier: LGPL-2.1-or-later

#include "image/glimpse.h"

#include "core/plane_math.h"
#include "image/picture.h"

namespace saliency {

void sample_component(const Frame& frame, int component, const Area& part, int spread,
                      Planes& cells) {
  const Rect visible = frame.visible();
  const auto pixel = [](double fraction, int side) {
    return static_cast<int>(std::clamp(fraction * side, 0.0, side - 1.0));
  };
  const Size samples = cells.size() * spread;
  std::vector<int> columns(samples.width);
  for (int x = 0; x < samples.width; ++x)
    columns[x] =
        visible.x + pixel(part.left + part.width() * (x + 0.5) / samples.width, visible.width);
  cells.fill(0);
  for (int y = 0; y < samples.height; ++y) {
    const int row =
        visible.y + pixel(part.top + part.height() * (y + 0.5) / samples.height, visible.height);
    const int* column = columns.data();
    for (float& cell : cells.line(y / spread)) {
      int sum = 0;
      for (int i = 0; i < spread; ++i) sum += frame.read(component, *column++, row);
      cell += static_cast<float>(sum);
    }
  }
  rescale(cells, 1.F / static_cast<float>(spread * spread));
}

const Planes& Glimpse::take(const Frame& frame, const Area& part, Size grid, int spread) {
  const FrameLayout& layout = frame.layout;
  const int component = layout.format->rgb ? 1 : 0;  // Green is most of the luma.
  stored_.reshape(layout.orientation.apply(grid));
  sample_component(frame, component, layout.orientation.inverse().apply(part), spread, stored_);
  const auto [zero, span] = layout.range(component);
  rescale(stored_, 1 / span, -zero / span);
  reorient(stored_, layout.orientation, upright_);
  return upright_;
}

}  // namespace saliency
