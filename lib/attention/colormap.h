// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <array>
#include <cstdint>

namespace saliency {

/// Perceptually uniform colour maps, from dark to light.
enum class Colormap : uint8_t { kInferno, kMagma, kPlasma, kViridis, kCividis };

/// R'G'B' in 0..1 for a level in 0..1.
std::array<float, 3> colour_at(Colormap colormap, float level);

}  // namespace saliency
