// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include "analysis/mapper.h"
#include "analysis/scene_reader.h"

namespace saliency {

/// A whole analysis on the caller's thread, from frames to densities. The public Analyser wraps it.
class FrameAnalyser {
 public:
  explicit FrameAnalyser(std::shared_ptr<const Model> model, const AnalyserOptions& options = {})
      : options_(options), mapper_(std::move(model)) {}

  /// A frame without a time is a still picture. The result lasts until the next call.
  const Density& analyse(const Frame& frame, std::optional<double> time = {},
                         std::span<const Area> regions = {}) {
    frame.check();
    const Tick tick = clock_.tick(time);
    if (tick.continuity != Continuity::kFollows) mapper_.forget();
    reader_.read(frame, mapper_.model()->picture_spec(), tick, scene_);
    scene_.regions.assign(regions.begin(), regions.end());
    return mapper_.map(scene_, options_);
  }

  /// Tick::time of the last frame.
  double time() const { return scene_.time; }

  /// Forgets the frames before, as after a seek.
  void reset() { clock_.interrupt(Continuity::kUnrelated); }

 private:
  AnalyserOptions options_;
  StreamClock clock_;
  SceneReader reader_;
  Scene scene_;
  Mapper mapper_;
};

}  // namespace saliency
