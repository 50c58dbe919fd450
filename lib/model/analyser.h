// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <memory>

#include "attention/cuts.h"
#include "attention/density.h"
#include "attention/smoother.h"
#include "image/frame_reader.h"
#include "model/model.h"

namespace saliency {

struct AnalyserOptions {
  double center_bias = 1;   ///< The power to which the model's centre prior is raised.
  double smoothing = 0.3;   ///< Seconds; 0 is off.
  double region_boost = 0;  ///< The share of attention that goes to Scene::regions, below 1.
  int threads = 1;          ///< 0 takes one for each processor. The result does not depend on it.
};

/// Turns one stream's frames into attention maps. One thread at a time may use it.
///
///     saliency::Analyser analyser(saliency::load_model("lcksvd/default"));
///     const saliency::Density& map = analyser.analyse(frame, seconds);
class Analyser {
 public:
  explicit Analyser(std::shared_ptr<const Model> model, const AnalyserOptions& options = {});

  const std::shared_ptr<const Model>& model() const { return model_; }
  void set_options(const AnalyserOptions& options) { options_ = options; }

  /// A frame without a time is a still picture. The result lasts until the next call.
  const Density& analyse(const Frame& frame, std::optional<double> time = {});

  /// The same, for a frame that has already been read to the model's picture_spec().
  const Density& analyse(const Scene& scene);

  /// Forgets the frames before, as after a seek.
  void reset();

 private:
  double time_since_last(const Scene& scene);
  void apply_prior();

  std::shared_ptr<const Model> model_;
  AnalyserOptions options_;
  std::unique_ptr<Predictor> predictor_;
  std::unique_ptr<ThreadPool> pool_;
  int pool_threads_ = -1;
  FrameReader reader_;
  Scene scene_;
  CutDetector cuts_;
  Smoother smoother_;
  std::optional<double> last_time_;
  Placement last_placement_;
  Planes map_;
  Planes prior_;
  double prior_bias_ = 0;
  Density density_;
};

}  // namespace saliency
