// SPDX-License-Identifier: LGPL-2.1-or-later

#include "support/footage.h"

#include <memory>

namespace saliency::test {

Painting panned(Painting painting, double across) {
  return
      [=, painting = std::move(painting)](double x, double y) { return painting(x + across, y); };
}

Painting exposed(Painting painting, float gain, float offset) {
  return [=, painting = std::move(painting)](double x, double y) {
    Rgb colour = painting(x, y);
    for (float& level : colour) level = std::clamp(gain * level + offset, 0.F, 1.F);
    return colour;
  };
}

Painting with_text(Painting painting, Area area) {
  return [=, painting = std::move(painting)](double x, double y) {
    const bool inside = x >= area.left && x < area.right && y >= area.top && y < area.bottom;
    const auto stroke =
        static_cast<unsigned>(x * 300) * 2654435761U + static_cast<unsigned>(y * 60);
    return inside && (stroke * 40503U >> 12) % 5 < 2 ? Rgb{1, 1, 1} : painting(x, y);
  };
}

Painting with_person(Painting painting, int person, double x) {
  Dice dice(person);
  const auto clothes = std::make_shared<Painting>(patchwork(100 + person));
  const Point head{x, dice.real(0.3F, 0.4F)};
  const double radius = dice.real(0.08F, 0.11F);
  const Painting body = [=, painting = std::move(painting)](double u, double v) {
    return std::abs(u - x) < 2.2 * radius && v > head.y + 0.17 ? (*clothes)(u - x, v)
                                                               : painting(u, v);
  };
  return with_dot(with_dot(body, {x, head.y - 0.04}, radius, {0.15F, 0.1F, 0.05F}), head,
                  0.85 * radius, {0.8F, dice.real(0.5F, 0.65F), 0.5F});
}

}  // namespace saliency::test
