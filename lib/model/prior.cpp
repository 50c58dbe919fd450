// SPDX-License-Identifier: LGPL-2.1-or-later

#include "model/prior.h"

#include <cmath>
#include <numeric>

#include "core/plane_math.h"

namespace saliency {

Prior::Terms Prior::terms(const Area& window, Size grid, int x, int y) {
  const auto u =
      static_cast<float>(2 * (window.left + (x + 0.5) / grid.width * window.width()) - 1);
  const auto v =
      static_cast<float>(2 * (window.top + (y + 0.5) / grid.height * window.height()) - 1);
  return {u * u, v * v, v, u * u * v * v, std::sqrt(u * u + v * v + 0.01F)};
}

void Prior::draw(float bias, const Area& window, Planes& grid) const {
  for_each_cell(grid.size(), [&](int x, int y) {
    const Terms values = terms(window, grid.size(), x, y);
    grid.at(x, y) = bias * std::inner_product(weights.begin(), weights.end(), values.begin(), 0.F);
  });
  exponentiate(grid);
}

}  // namespace saliency
