// SPDX-License-Identifier: LGPL-2.1-or-later

// How well each place of a window frames a picture. The rules:
//
// - The lead's head is whole, and no other head is sliced.
// - Others who fit are taken in, and the group is centred.
// - A face has room on the side that it looks to, and lies in the upper part of the window.
// - Beyond that, the window keeps the most attention, and its edges avoid subjects.
#pragma once

#include "framing/sighting.h"
#include "image/resampler.h"

namespace saliency {

/// The places that a window can take along the one axis on which it moves.
class Rail {
 public:
  /// The evenly spaced places that it can rest at. The count is odd so that one is central.
  static constexpr int kStops = 129;
  using Scores = std::array<float, kStops>;

  Rail() = default;
  /// `window` slides within `bounds`, up and down if `vertical`, in a frame of this size. A window
  /// that is for one person `alone` heeds nothing else while it has them.
  Rail(const Area& bounds, const Area& window, bool vertical, Size frame, bool alone = false);

  const Area& bounds() const { return bounds_; }
  bool vertical() const { return vertical_; }
  /// The window's length along the rail.
  double span() const { return span_; }
  /// Where the window starts at a stop. That is on even pixels, so that a window at rest is sharp.
  double start_of(int stop) const { return starts_[stop]; }
  /// The window's middle when it starts there.
  Point middle_at(double start) const;
  /// The stop that is nearest to a middle.
  int stop_at(Point middle) const;

  /// A score is a share of attention that is kept, with bonuses and penalties on the same scale.
  /// `lead` is a face's id, or 0. Returns false, with scores of 0, if there is nothing to go by.
  bool score(const Sighting& seen, int lead, Scores& scores);

 private:
  struct Head;

  void score_map(const Sighting& seen, Scores& scores);
  Head head_of(const Face& face, const Face* lead) const;
  double score_heads(std::span<const Head> heads, double start) const;

  Area bounds_;
  Area window_;
  bool vertical_ = false;
  bool alone_ = false;
  double begin_ = 0;  // The bounds along the rail.
  double end_ = 1;
  double span_ = 1;
  std::array<double, kStops> starts_{};
  Resampler kept_;  // Turns a profile into the attention that is kept at each stop.
  Planes bins_;
};

}  // namespace saliency
