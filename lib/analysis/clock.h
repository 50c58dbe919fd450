// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <cstdint>
#include <optional>

namespace saliency {

/// What a frame's time says of its relation to the frame before.
enum class Continuity : uint8_t {
  kFollows,
  /// The same stream goes on after a long gap or in a new format. The shot may well be the same,
  /// but the last map is too old to show or to average with.
  kResumes,
  /// A first frame, a still picture, or the first frame after a seek.
  kUnrelated,
};

struct Tick {
  double time = 0;     ///< In seconds. It rises with every frame, whatever the timestamps do.
  double seconds = 0;  ///< Since the frame before.
  Continuity continuity = Continuity::kUnrelated;
};

/// Turns timestamps, which may repeat, jitter or jump, into a time that only goes forward.
class StreamClock {
 public:
  /// A jump of this many seconds is a long gap, unless frames are always about that far apart.
  static constexpr double kLongGap = 2;

  /// `timestamp` is in seconds, and `period` is the stream's nominal time between frames, or 0.
  /// A frame that has neither is a still picture.
  Tick tick(std::optional<double> timestamp, double period = 0);

  /// Says that the next frame does not simply follow on.
  void interrupt(Continuity next);

 private:
  Continuity next_ = Continuity::kUnrelated;
  std::optional<double> last_timestamp_;
  double last_step_ = 0;
  double time_ = 0;
};

}  // namespace saliency
