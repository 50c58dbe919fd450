// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include "framing/plan.h"

namespace saliency {

/// Turns the framing of each frame into a Plan. It keeps only the frames of the moves under way.
class PlanRecorder {
 public:
  /// If `time` goes back, as after a seek, the shots from there on are dropped.
  void add(double time, const Framing& framing);

  bool empty() const { return plan_.shots.empty(); }
  /// The plan so far, for frames of these shapes and an output of this size.
  Plan plan(const Shapes& shapes, Size output) const;

 private:
  /// Makes keys for one window: one for each end of a move, and more where the move would stray.
  class Path {
   public:
    void add(const Key& frame);
    std::vector<Key> keys() const;

   private:
    std::vector<Key> keys_;
    std::vector<Key> move_;  // The last frame at rest, and all since.
  };

  void close_shot(Plan& plan) const;

  Plan plan_;
  Path crop_;
  std::array<Path, 2> pair_;
};

}  // namespace saliency
