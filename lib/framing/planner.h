// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include "framing/camera.h"
#include "framing/survey.h"

namespace saliency {

/// Decides how each frame is shown. Frames are observed first, and placed later in the same order.
/// Those that have been observed and not yet placed are the horizon: none or a second's worth in a
/// live stream, and a whole shot for a file.
class Planner {
 public:
  /// Unless `scaled`, the window is as large as the frame allows, black bars or not.
  Planner(const Shapes& shapes, bool scaled) : shapes_(shapes), scaled_(scaled) {}

  /// The next frame is staged afresh. Frames that wait are kept.
  void reshape(const Shapes& shapes, bool scaled);

  void observe(Sighting sighting);
  /// Says that no frame follows those observed so far.
  void finish() { finished_ = true; }

  size_t waiting() const { return frames_.size() - placed_; }
  /// Whether enough has been seen to place the oldest frame as well as a file needs: the rest of
  /// its shot, or a minute of it.
  bool has_seen_enough();

  /// The framing of the oldest frame that waits.
  Framing place(Layout layout, const CropOptions& options);

  /// What the last place() decided for the window of `crop`, if it gave it a new goal.
  const std::optional<Camera::Decision>& decision() const { return crop_.decision(); }

 private:
  Horizon horizon();
  Area picture_in(const Horizon& frames) const;
  Area subtitles_in(const Horizon& frames, const Area& picture) const;
  void stage(const Horizon& ahead, Layout layout);
  bool is_outdated(const Horizon& around, Layout layout) const;
  void review(const Horizon& ahead, Layout layout);
  void mount_cameras();
  void forget_old_frames();

  Shapes shapes_;
  bool scaled_;
  // The last seconds of the shot that have been placed, and then the frames that wait.
  std::deque<Sighting> frames_;
  size_t placed_ = 0;
  double placed_seconds_ = 0;
  size_t in_shot_ = 0;  // How many of those that wait are known to be of the oldest one's shot.
  double shot_seconds_ = 0;
  bool finished_ = false;

  // The cameras' plans.
  size_t planned_ = 0;
  bool planned_to_the_end_ = false;
  double planned_steadiness_ = 0;

  std::optional<Layout> wanted_;  // What staging_ was chosen for.
  Staging staging_;
  bool restaged_ = false;  // Since the last frame was placed.
  double staging_age_ = 0;
  double subtitles_unseen_ = 0;
  std::optional<std::array<Area, 2>> heads_;
  Camera crop_;
  std::array<Camera, 2> pair_;
  std::array<double, 2> zooms_{};
};

}  // namespace saliency
