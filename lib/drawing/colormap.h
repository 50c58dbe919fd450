// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <array>

#include "saliency/drawing.h"

namespace saliency {

/// R'G'B' in 0..1 for a level in 0..1.
std::array<float, 3> colour_at(Colormap colormap, float level);

}  // namespace saliency
