// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include "analysis/frame_reader.h"
#include "analysis/shots.h"
#include "model/model.h"

namespace saliency {

/// The part of an analysis that runs as each frame arrives: it scales the frame down, leaves out
/// black bars, and finds cuts.
class SceneReader {
 public:
  /// Fills in all of `scene` but its regions, and says whether it starts a shot. Frames may be left
  /// out, unless they are Continuity::kUnrelated.
  Cut read(const Frame& frame, const PictureSpec& spec, const Tick& tick, Scene& scene) {
    if (tick.continuity == Continuity::kUnrelated) frames_.reset();
    scene.features.reset();
    frames_.read(frame, spec, scene.picture, tick.time);
    return number(tick, scene);
  }

  /// The same for a frame whose features have already been extracted.
  Cut read(std::shared_ptr<const Features> features, const Tick& tick, Scene& scene) {
    frames_.reset();
    scene.features = std::move(features);
    return number(tick, scene);
  }

  const ShotDetector& shots() const { return shots_; }

 private:
  Cut number(const Tick& tick, Scene& scene) {
    if (tick.continuity == Continuity::kUnrelated) shots_.restart();
    const Cut cut = shots_.update(scene.thumbnail(), scene.placement().upright_area(), tick.time);
    scene.time = tick.time;
    scene.shot = shots_.shot();
    return cut;
  }

  FrameReader frames_;
  ShotDetector shots_;
};

}  // namespace saliency
