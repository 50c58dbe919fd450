// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <span>

#include "framing/sighting.h"
#include "image/density.h"
#include "image/glimpse.h"

namespace saliency {

/// Follows faces through a shot. One that is lost, as when its owner turns away, is kept for as
/// long as the map shows that people still look there.
class FaceTracker {
 public:
  /// `detected` are an upstream detector's boxes. While it gives any, the map's plane of faces is
  /// not used, and the map cannot outweigh them. They and `map` are upright. `map` and `frame` may
  /// be null; without the frame, no one talks or looks aside.
  std::vector<Face> update(const Density* map, std::span<const Area> detected, const Frame* frame,
                           Step step);

 private:
  struct Track {
    Face face;
    bool detected = false;      // By an upstream detector.
    double age = 0;             // Seconds since it was first seen.
    double unseen = 0;          // Seconds since it was last seen.
    double attention = 0;       // Its share of the map, smoothed.
    double seen_attention = 0;  // That, when it was last seen.
    double speech = 0;          // mouth_motion() a second, smoothed.
    Planes pixels;              // Of its box in the last frame.
  };

  void match(std::vector<Area> boxes, bool detected, Step step);
  static void weigh(Track& track, const Density* map, Step step);
  void read_mouth(Track& track, const Frame& frame, Step step);
  void read_facing(Track& track, const Frame& frame, Step step);
  static bool is_lost(const Track& track);
  static double interest_of(const Track& track, double liveliest, const Area& picture);

  std::vector<Track> tracks_;
  int last_id_ = 0;
  Glimpse glimpse_;
};

}  // namespace saliency
