// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <filesystem>
#include <optional>

namespace saliency {

/// A clip's frames as ticks of a steady rate.
struct Cadence {
  double rate = 0;  ///< Frames a second; where that varies, while they come quickly.
  int frames = 0;   ///< Ticks from the first frame to the last. A few may not be decodable.

  /// The seconds from one tick to the next; 0 if there is no rate.
  double period() const { return rate > 0 ? 1 / rate : 0; }
};

/// Reads all of a clip's packets, since a header's rate and count are right only for steady video.
/// Throws Error, naming the file, if it is no video, is shorter than it states, or is past a limit.
Cadence measure_cadence(const std::filesystem::path& path);

/// Turns the timestamps of frames, in the order in which they are shown, into seconds from the
/// first.
class Timeline {
 public:
  /// A frame without a timestamp, and one after a join in a broadcast, comes `period` after the
  /// last.
  Timeline(double period, bool broadcast) : period_(period), broadcast_(broadcast) {}

  /// Throws Error past 24 hours.
  double time_of(std::optional<double> timestamp);

 private:
  double period_;
  bool broadcast_;
  std::optional<double> origin_;
  std::optional<double> last_timestamp_;
  double latest_ = -period_;
};

}  // namespace saliency
