// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include "framing/face_tracker.h"

namespace saliency {

/// Turns each frame's map and pixels into a Sighting.
class Spotter {
 public:
  /// What is known of a frame. All of it is as stored.
  struct Evidence {
    const Density* map = nullptr;
    const Frame* frame = nullptr;      ///< Tells of speech, of where faces look, and of subtitles.
    std::span<const Area> detected{};  ///< The faces that an upstream detector has found.
    Orientation orientation{};
  };
  struct Wanted {
    bool faces = true;
    bool text = true;
  };

  Sighting spot(const Evidence& evidence, Step step, Wanted wanted);

 private:
  void read_profiles(const Density& map, Sighting& sighting);

  Density upright_;
  DensitySampler across_;
  DensitySampler down_;
  Planes bins_;
  FaceTracker faces_;
  Glimpse glimpse_;
};

}  // namespace saliency
