// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include "media/demuxer.h"

namespace saliency {

/// Turns a stream's timestamps into ticks of a steady rate, from 0. Where one is missing, the frame
/// follows on from the latest.
class Timeline {
 public:
  Timeline(const Demuxer& file, double rate);

  /// Throws Error past 24 hours.
  double tick_of(int64_t timestamp);
  double latest() const { return latest_; }

 private:
  double rate_;
  double scale_;
  bool started_ = false;
  double origin_ = 0;
  double latest_ = -1;
};

struct Cadence {
  /// Frames a second; where that varies, while they come quickly.
  double rate;
  /// Ticks of that rate from the first frame to the last.
  int frames;
};

/// Reads all of a file's packets, since a header's rate and count are right only for steady video.
Cadence measure_cadence(Demuxer file);

}  // namespace saliency
