// SPDX-License-Identifier: LGPL-2.1-or-later

// How a window moves. The rules:
//
// - It stays still unless a move gains more than it costs, over all that can be seen ahead.
// - A move starts in time to arrive when it is needed, and moves one way join into one pan.
// - It goes to a distant new subject by a cut, and never otherwise jumps while it keeps its rail.
#pragma once

#include <optional>

#include "framing/casting.h"
#include "framing/rail.h"
#include "saliency/framing.h"

namespace saliency {

/// Moves a window along a Rail, as a camera operator would.
class Camera {
 public:
  /// Puts it on another rail, as near to where it was as can be. The next frame is a cut.
  void mount(Rail rail);

  /// Plans the frames of a horizon, in place of any plan so far.
  void plan(const Horizon& horizon, double steadiness);

  /// Takes the next frame of the plan, and returns the window's middle.
  Point advance(Step step, const CropOptions& options);

  /// A choice of a new place for the window. Places are its start, as shares of the frame's side.
  struct Decision {
    const char* reason;
    double from;
    double to;
    bool cut;
  };
  /// What the last advance() decided, if it gave the window a new goal.
  const std::optional<Decision>& decision() const { return decision_; }

 private:
  /// The plan for one frame.
  struct Cue {
    Lead lead;
    Rail::Scores scores{};
    bool has_scores = false;
    bool new_subject = false;
    int goal = 0;  // The stop that it should be at.
    bool cut = false;
    double aim = 0;  // The start that it heads for: the goal, or on the way to the next one.
  };

  /// The scores of the last moments, which are expected to last beyond the horizon.
  struct Forecast {
    Rail::Scores scores{};
    void follow(const Cue& cue, Step step);
  };

  void choose_goals(const Horizon& horizon, double steadiness);
  void anticipate(const Horizon& horizon);
  void move(double aim, double elapsed, const CropOptions& options);

  Rail rail_;
  std::deque<Cue> cues_;

  // As of the last frame that was taken.
  bool mounted_anew_ = true;
  Lead lead_;
  Forecast forecast_;
  int goal_ = Rail::kStops / 2;
  int heading_ = 0;      // The sign of the goal's last change.
  double goal_age_ = 0;  // Seconds since then.
  double position_ = 0;
  double speed_ = 0;
  std::optional<Decision> decision_;
};

}  // namespace saliency
