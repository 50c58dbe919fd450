// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include "analysis/mapper.h"
#include "analysis/scene_reader.h"

namespace saliency {

/// Turns one stream's frames into attention maps. One thread at a time may use it.
///
///     saliency::Analyser analyser(saliency::load_model("lcksvd/default"));
///     const saliency::Density& map = analyser.analyse(frame, seconds);
class Analyser {
 public:
  explicit Analyser(std::shared_ptr<const Model> model, const AnalyserOptions& options = {})
      : options_(options), mapper_(std::move(model)) {}

  /// A frame without a time is a still picture. The result lasts until the next call.
  const Density& analyse(const Frame& frame, std::optional<double> time = {}) {
    frame.check();
    const Tick tick = clock_.tick(time);
    if (tick.continuity != Continuity::kFollows) mapper_.forget();
    reader_.read(frame, mapper_.model()->picture_spec(), tick, scene_);
    return mapper_.map(scene_, options_);
  }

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
