// SPDX-License-Identifier: LGPL-2.1-or-later

// Chooses where a crop window lies in each frame, as a camera operator would.
#pragma once

#include <array>
#include <deque>
#include <optional>
#include <span>

#include "core/step.h"
#include "image/density.h"
#include "saliency/framing.h"

namespace saliency {

/// The largest window of a display aspect ratio in a frame. A side that is cut has an even length.
Size crop_size(Size frame, double aspect, double pixel_aspect = 1);

/// Moves a window along the one axis on which it is free. It holds still while nearly as much
/// attention is inside as could be, moves within limits of speed and acceleration, and jumps only
/// at cuts. Frames are observed first, and placed later in the same order. The frames that have
/// been observed and not yet placed are the look-ahead.
class CropPath {
 public:
  /// Forgets everything. All sizes and places here are as stored, but the window is composed as the
  /// frame is shown, which is after `orientation`.
  void configure(Size frame, Size window, Orientation orientation = {});

  /// `density` may be null: the window then stays, or starts in the middle. `faces` are kept in the
  /// window where they fit.
  void observe(const Density* density, std::span<const Area> faces, Step step);

  /// The window for the oldest frame that has not been placed. Its corner is on even pixels.
  Rect place(const CropOptions& options);

  /// A choice of a new place for the window. Places are its start, as shares of the free side.
  struct Decision {
    const char* reason;
    double from;
    double to;
    double gain;  ///< In attention kept.
  };
  /// What the last place() decided, if it gave the window a new goal.
  const std::optional<Decision>& decision() const { return decision_; }

  /// The last window's start before rounding, as a share of the free side.
  double position() const { return position_; }

 private:
  /// The map is reduced to this many bins along the free axis. More are finer and slower.
  static constexpr int kBins = 128;
  /// The evenly spaced positions that the window can aim for. The count is odd so one is central.
  static constexpr int kStops = 129;
  /// For each stop, the share of attention that the window keeps there, with penalties and bonuses.
  using Scores = std::array<float, kStops>;

  struct Observation {
    Scores scores{};
    bool has_scores = false;
    Step step;
  };

  double start_of(int stop) const { return (1 - span_) * stop / (kStops - 1); }
  void score_map(const Density& density, Scores& scores);
  void add_faces(std::span<const Area> faces, Scores& scores) const;
  std::optional<Scores> mean_ahead() const;
  void choose_target(const Scores& scores, Step step, const CropOptions& options);
  void move(double elapsed, const CropOptions& options);

  Size frame_;
  Size window_;
  Orientation orientation_;
  bool stored_vertical_ = false;  // Whether the free axis is vertical as stored.
  bool vertical_ = false;         // Whether it is vertical as shown.
  bool reversed_ = false;         // Whether it runs the other way when shown.
  double span_ = 1;               // The window's share of the free side.
  DensitySampler sampler_;
  Resampler scorer_;  // Turns the bins into the attention that is kept at each stop.
  Planes bins_;
  Planes scratch_;
  std::deque<Observation> ahead_;

  bool placed_ = false;
  Scores smoothed_{};  // The look-ahead's mean scores, smoothed over time.
  int target_ = kStops / 2;
  double regret_ = 0;  // Attention times seconds that was lost by not moving to the best stop.
  double position_ = 0;
  double speed_ = 0;
  std::optional<Decision> decision_;
};

}  // namespace saliency
