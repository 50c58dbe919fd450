// SPDX-License-Identifier: LGPL-2.1-or-later

// What the planner knows of a frame. It is small, so that a whole shot's can be kept.
#pragma once

#include <array>
#include <deque>
#include <ranges>
#include <vector>

#include "core/step.h"
#include "saliency/geometry.h"

namespace saliency {

struct Face {
  int id = 0;  ///< From 1. It stays with the face through a shot.
  Area box;    ///< From the brow to the chin.
  /// The share of attention that it has lately drawn, raised while it talks.
  double interest = 0;
  double facing = 0;  ///< From -1, looking left, to 1, looking right.

  /// The box with the hair and the ears, and a little air.
  Area head() const {
    constexpr double kBeside = 0.25;
    constexpr double kAbove = 0.45;
    constexpr double kBelow = 0.12;
    return Area{-kBeside, -kAbove, 1 + kBeside, 1 + kBelow}.placed_in(box);
  }
};

/// A face with less interest is no subject: the map does better. Less follows bystanders, and more
/// loses the people in a group.
inline constexpr double kLeastInterest = 0.15;

struct Sighting {
  static constexpr int kBins = 128;
  /// The attention in equal slices of the frame. Its mean is 1.
  using Profile = std::array<float, kBins>;

  Step step;
  bool has_map = false;
  Area picture;  ///< The frame without its black bars.
  Profile across{};
  Profile down{};
  std::vector<Face> faces;
  Area text = kNoArea;  ///< Holds the text that is read, subtitles apart.
  double text_attention = 0;
  Area subtitles = kNoArea;
};

/// The frames of a shot that have been seen and not yet placed.
struct Horizon {
  std::ranges::subrange<std::deque<Sighting>::const_iterator> frames;
  bool closed;  ///< Whether the shot is known to end with them.
};

}  // namespace saliency
