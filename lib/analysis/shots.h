// SPDX-License-Identifier: LGPL-2.1-or-later

// Where shots begin. ShotDetector alone decides that; its number travels with each map, and
// everything that uses maps learns of a cut through ShotFollower.
#pragma once

#include <optional>
#include <vector>

#include "analysis/clock.h"
#include "analysis/picture_change.h"
#include "core/step.h"
#include "image/density.h"

namespace saliency {

/// Why a picture starts a shot, if it does.
enum class Cut : uint8_t {
  kNone,
  kUnrelated,   ///< It is a stream's first, a still, or the first after a seek.
  kAppears,     ///< All pictures before it were blank.
  kNewEdges,    ///< Far more has changed than the motion of the last moments explains.
  kNewColours,  ///< Amid fast motion, where nothing matches anyway, the colours have changed too.
  kJump,        ///< In a quiet shot, much has changed at once: another person on the same set.
};

/// A few words for a log.
const char* describe(Cut cut);

/// Finds hard cuts on their first frame, without looking ahead.
///
/// Each picture is compared with the last one that showed something new, by edges that do not
/// depend on the light and after motion has been taken out. So neither a flash, a fade, a pan nor a
/// repeated frame is a cut. How much change is usual is learnt for each second and not for each
/// frame, so that the frame rate and dropped frames make no difference.
class ShotDetector {
 public:
  /// `thumbnail` is Picture::thumbnail, which shows `area` of the upright frame. `time` is
  /// Tick::time; frames may be left out.
  Cut update(const Planes& thumbnail, const Area& area, double time);

  /// The next picture starts a shot, whatever it shows.
  void restart() { restarted_ = true; }

  /// Rises by one at each cut.
  uint32_t shot() const { return shot_; }
  /// How the last picture differed, for a log.
  const PictureChange& change() const { return change_; }

 private:
  /// A change within the shot, which ended at `time` and took `seconds`.
  struct Sample {
    PictureChange change;
    double time;
    double seconds;
  };

  void measure(const Planes& thumbnail, const Area& area);
  PictureChange steady_motion() const;
  bool is_repeat(double seconds) const;
  PictureChange expected(double seconds, double period) const;
  Cut judge(double time, double period) const;
  void learn(Cut cut, double time);

  PictureComparer comparer_;
  DensitySampler cropper_;
  Planes cropped_;
  Signature current_;
  PictureChange change_;

  // The last picture that was neither blank nor a repeat.
  bool has_reference_ = false;
  Signature reference_;
  Planes reference_thumbnail_;
  Area reference_area_;
  double reference_time_ = 0;

  std::vector<Sample> recent_;
  double last_time_ = 0;
  bool restarted_ = true;
  uint32_t shot_ = 0;
};

/// Tells a user of maps how each frame follows the one before.
class ShotFollower {
 public:
  /// `map` is null for a frame that has none.
  Step next(const Density* map, const Tick& tick);

 private:
  std::optional<uint32_t> shot_;
};

}  // namespace saliency
