// SPDX-License-Identifier: LGPL-2.1-or-later

// Reframing as a camera operator would.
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
/// at cuts. Frames are observed first, and placed in the same order; those in between are its
/// look-ahead.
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
  static constexpr int kBins = 128;
  static constexpr int kStops = 129;
  using Worth = std::array<float, kStops>;  // Of the window at evenly spaced places.

  struct Observation {
    Worth worth{};
    bool has_worth = false;
    Step step;
  };

  double start_of(int stop) const { return (1 - span_) * stop / (kStops - 1); }
  void appraise(const Density& density, Worth& worth);
  void add_faces(std::span<const Area> faces, Worth& worth) const;
  std::optional<Worth> outlook() const;
  void aim(const Worth& worth, Step step, const CropOptions& options);
  void move(double elapsed, const CropOptions& options);

  Size frame_;
  Size window_;
  Orientation orientation_;
  bool stored_vertical_ = false;  // The free axis, as stored and as shown.
  bool vertical_ = false;
  bool reversed_ = false;  // Whether it runs the other way when shown.
  double span_ = 1;        // The window's share of the free side.
  DensitySampler sampler_;
  Resampler framer_;
  Planes bins_;
  Planes worths_;
  std::deque<Observation> ahead_;

  bool placed_ = false;
  Worth settled_{};  // The outlook, averaged over the last moments.
  int target_ = kStops / 2;
  double regret_ = 0;
  double position_ = 0;
  double speed_ = 0;
  std::optional<Decision> decision_;
};

}  // namespace saliency
