// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <vector>

#include "image/density.h"

namespace saliency {

/// Neighbouring cells of a plane whose chances are all above a half.
struct Patch {
  Area box;  ///< Its edges lie between cells, where the chance passes a half.
  float peak;
  int cells;
};

/// The patches of a plane that covers `area` of the frame. There are none in an empty plane.
std::vector<Patch> find_patches(const Planes& plane, const Area& area);

/// The share of a map's attention that lies in a part of the frame, and the middle of it.
struct Attention {
  double share;
  Point middle;
};
Attention attention_in(const Density& map, const Area& part);

}  // namespace saliency
