// SPDX-License-Identifier: LGPL-2.1-or-later

#include "trainer/network/map_loss.h"

#include <cmath>
#include <opencv2/core.hpp>

#include "core/plane_math.h"
#include "image/resampler.h"
#include "media/images.h"
#include "trainer/scores/scores.h"

namespace saliency {
namespace {

// In cells. It shares a fixation between the cells that it lies between.
constexpr double kLeastBlur = 0.4;

// The Gaussian's derivative by the logarithm of its deviation.
Filter blur_derivative(int size, double sigma) {
  constexpr double kStep = 0.02;
  Filter derivative = gaussian_filter(size, sigma * std::exp(kStep));
  const Filter narrower = gaussian_filter(size, sigma * std::exp(-kStep));
  for (int i = 0; i < size; ++i) {
    int input = narrower.outputs[i].first;
    for (const float weight : narrower.outputs[i].weights)
      derivative.outputs[i].add(input++, -weight);
    for (float& weight : derivative.outputs[i].weights) weight /= 2 * kStep;
  }
  return derivative;
}

double inner(const Planes& a, const Planes& b) {
  double sum = 0;
  for_each_cell(a.size(), [&](int x, int y) { sum += a.at(x, y) * b.at(x, y); });
  return sum;
}

// Returns the loss of `density`, which has a mean of 1, and writes its derivative by log density.
double compare(const Planes& density, const Target& target, const LossOptions& options,
               Planes& by_log_density) {
  const Size size = density.size();
  const auto cells = static_cast<float>(size.area());
  cv::Mat truth = fixation_density(
      target.points, size, std::max(options.target_blur * target.degree * size.width, kLeastBlur));
  if (target.teacher_map != nullptr)
    cv::addWeighted(truth, 1 - target.teacher_share, mat_of(*target.teacher_map),
                    target.teacher_share / cells, 0, truth);
  const auto nss_weight = static_cast<float>(options.nss * (1 - target.teacher_share));
  const cv::Mat hits = fixation_density(target.points, size, kLeastBlur);
  const float deviation = moments(density).deviation + 1e-6F;
  double likelihood = 0;
  double at_hits = 0;
  for_each_cell(size, [&](int x, int y) {
    likelihood += truth.at<float>(y, x) * std::log(density.at(x, y) + 1e-30F);
    at_hits += hits.at<float>(y, x) * density.at(x, y);
  });
  const auto nss = static_cast<float>((at_hits - 1) / deviation);
  by_log_density.reshape(size);
  for_each_cell(size, [&](int x, int y) {
    const float p = density.at(x, y);
    const float nss_gradient =
        p * (hits.at<float>(y, x) - (1 + nss * (p - 1) / deviation) / cells) / deviation;
    by_log_density.at(x, y) = p / cells - truth.at<float>(y, x) - nss_weight * nss_gradient;
  });
  return -likelihood - nss_weight * nss;
}

}  // namespace

void weigh_by_prior(const Planes& map, const Prior& prior, const Area& window, Planes& density) {
  density.reshape(map.size());
  prior.draw(1, window, density);
  modulate(density, map);
  normalise_mean(density);
}

void map_loss(const Planes& map, double blur, const Prior& prior, const Target& target,
              const LossOptions& options, MapGradient& gradient) {
  const Size size = map.size();
  const Filter across = gaussian_filter(size.width, blur);
  const Filter down = gaussian_filter(size.height, blur);
  Planes blurred;
  Resampler(across, down).apply(map, blurred);
  Planes density;
  weigh_by_prior(blurred, prior, target.window, density);

  Planes by_log_density;
  gradient.loss = compare(density, target, options, by_log_density);
  gradient.prior = {};
  for_each_cell(size, [&](int x, int y) {
    const Prior::Terms terms = Prior::terms(target.window, size, x, y);
    for (int k = 0; k < Prior::kTerms; ++k) gradient.prior[k] += by_log_density.at(x, y) * terms[k];
    by_log_density.at(x, y) /= blurred.at(x, y);
  });

  Planes widened;
  Resampler(blur_derivative(size.width, blur), down).apply(map, widened);
  const double by_width = inner(by_log_density, widened);
  Resampler(across, blur_derivative(size.height, blur)).apply(map, widened);
  gradient.log_blur = static_cast<float>(by_width + inner(by_log_density, widened));

  Resampler(across.transposed(), down.transposed()).apply(by_log_density, gradient.log_map);
  modulate(gradient.log_map, map);
}

}  // namespace saliency
