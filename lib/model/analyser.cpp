// SPDX-License-Identifier: LGPL-2.1-or-later

#include "model/analyser.h"

#include <cmath>

#include "core/plane_math.h"

namespace saliency {

Analyser::Analyser(std::shared_ptr<const Model> model, const AnalyserOptions& options)
    : model_(std::move(model)), options_(options), predictor_(model_->make_predictor()) {}

void Analyser::reset() {
  reader_.reset();
  last_time_.reset();
}

const Density& Analyser::analyse(const Frame& frame, std::optional<double> time) {
  if (!time) reset();
  reader_.read(frame, model_->picture_spec(), scene_.picture);
  scene_.time = time;
  return analyse(scene_);
}

double Analyser::time_since_last(const Scene& scene) {
  const Placement& placement = scene.placement();
  const Area common = placement.area.intersection(last_placement_.area);
  // The edge of a bar may wander by a line or two within one shot.
  const bool same_place =
      placement.orientation == last_placement_.orientation &&
      common.extent() > 0.95 * std::max(placement.area.extent(), last_placement_.area.extent());
  const double elapsed =
      scene.time && last_time_ && same_place ? std::abs(*scene.time - *last_time_) : 0;
  last_time_ = scene.time;
  last_placement_ = placement;
  return elapsed;
}

void Analyser::apply_prior() {
  if (prior_.size() != map_.size() || prior_bias_ != options_.center_bias) {
    prior_bias_ = options_.center_bias;
    prior_.reshape(map_.size());
    model_->prior().draw(static_cast<float>(prior_bias_), {}, prior_);
  }
  modulate(map_, prior_);
  normalise_mean(map_);
}

const Density& Analyser::analyse(const Scene& scene) {
  if (pool_threads_ != options_.threads) {
    pool_ = std::make_unique<ThreadPool>(options_.threads);
    pool_threads_ = options_.threads;
  }
  double elapsed = time_since_last(scene);
  if (cuts_.update(scene.rgb(), elapsed)) {
    elapsed = 0;
    ++density_.shot;
  }

  predictor_->predict(scene, elapsed, *pool_, map_);
  normalise_mean(map_);
  // Models measure contrast against the rest of the picture, and would make much of mere noise.
  const float substance = cuts_.substance();
  if (substance < 1) rescale(map_, substance, 1 - substance);
  apply_prior();

  density_.area = scene.placement().area;
  reorient(map_, scene.placement().orientation.inverse(), density_.values);
  boost_regions(scene.regions, options_.region_boost, density_);
  smoother_.smooth(density_.values, elapsed, options_.smoothing);
  return density_;
}

}  // namespace saliency
