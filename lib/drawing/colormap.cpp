// SPDX-License-Identifier: LGPL-2.1-or-later

#include "drawing/colormap.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace saliency {
namespace {

// Evenly spaced stops, as 0xRRGGBB, of the public-domain colour maps by Nathaniel Smith, Stefan van
// der Walt and Eric Firing, and of cividis by Jamie Nunez, Christopher Anderton and Ryan Renslow.
constexpr std::array<std::array<uint32_t, 16>, 5> kStops{{
    {0x000004, 0x0C0826, 0x240C4F, 0x420A68, 0x5D126E, 0x781C6D, 0x932667, 0xAE305C, 0xC73E4C,
     0xDD513A, 0xED6925, 0xF8850F, 0xFCA50A, 0xFAC62D, 0xF2E661, 0xFCFFA4},
    {0x000004, 0x0B0924, 0x20114B, 0x3B0F70, 0x57157E, 0x721F81, 0x8C2981, 0xA8327D, 0xC43C75,
     0xDE4968, 0xF1605D, 0xFA7F5E, 0xFE9F6D, 0xFEBF84, 0xFDDEA0, 0xFCFDBF},
    {0x0D0887, 0x330597, 0x5002A2, 0x6A00A8, 0x8405A7, 0x9C179E, 0xB12A90, 0xC33D80, 0xD35171,
     0xE16462, 0xED7953, 0xF68F44, 0xFCA636, 0xFEC029, 0xF9DC24, 0xF0F921},
    {0x440154, 0x481A6C, 0x472F7D, 0x414487, 0x39568C, 0x31688E, 0x2A788E, 0x23888E, 0x1F988B,
     0x22A884, 0x35B779, 0x54C568, 0x7AD151, 0xA5DB36, 0xD2E21B, 0xFDE725},
    {0x00224E, 0x002E6C, 0x1E3A6F, 0x35456C, 0x47516C, 0x575D6D, 0x666970, 0x757575, 0x848279,
     0x948E77, 0xA59C74, 0xB7A96E, 0xC8B866, 0xDBC75A, 0xEED649, 0xFEE838},
}};

}  // namespace

std::array<float, 3> colour_at(Colormap colormap, float level) {
  const auto& stops = kStops.at(std::to_underlying(colormap));
  const float place = std::clamp(level, 0.F, 1.F) * static_cast<float>(stops.size() - 1);
  const size_t below = std::min(static_cast<size_t>(place), stops.size() - 2);
  std::array<float, 3> rgb{};
  for (int c = 0; c < 3; ++c) {
    const auto channel = [c](uint32_t stop) {
      return static_cast<float>(stop >> (16 - 8 * c) & 0xFF) / 255;
    };
    rgb[c] = std::lerp(channel(stops[below]), channel(stops[below + 1]),
                       place - static_cast<float>(below));
  }
  return rgb;
}

}  // namespace saliency
