// SPDX-License-Identifier: LGPL-2.1-or-later

#include "trainer/network/map_loss.h"

#include <cmath>

#include "core/plane_math.h"
#include "image/resampler.h"

namespace saliency {
namespace {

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
double compare(const Planes& density, const Target& target, float nss_weight,
               Planes& by_log_density) {
  const Size size = density.size();
  const auto cells = static_cast<float>(size.area());
  const float deviation = moments(density).deviation + 1e-6F;
  by_log_density = density;
  take_logarithm(by_log_density);
  const double likelihood = inner(target.likely, by_log_density) / cells;
  const auto nss = static_cast<float>((inner(target.hits, density) / cells - 1) / deviation);
  for_each_cell(size, [&](int x, int y) {
    const float p = density.at(x, y);
    const float nss_gradient =
        p * (target.hits.at(x, y) - 1 - nss * (p - 1) / deviation) / deviation;
    by_log_density.at(x, y) = (p - target.likely.at(x, y) - nss_weight * nss_gradient) / cells;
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
              double nss_weight, MapGradient& gradient) {
  const Size size = map.size();
  const Filter across = gaussian_filter(size.width, blur);
  const Filter down = gaussian_filter(size.height, blur);
  Planes blurred;
  Resampler(across, down).apply(map, blurred);
  Planes density;
  weigh_by_prior(blurred, prior, target.window, density);

  Planes by_log_density;
  gradient.loss = compare(density, target, static_cast<float>(nss_weight), by_log_density);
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

double label_loss(const Planes& chances, const LabelWeights& weights, Planes& logits) {
  const auto scale = static_cast<float>(weights.loss / static_cast<double>(logits.size().area()));
  Planes found = logits;
  take_sigmoid(found);
  Planes log_found = found;
  take_logarithm(log_found);
  double loss = 0;
  for_each_cell(logits.size(), [&](int x, int y) {
    const float present = static_cast<float>(weights.miss) * chances.at(x, y);
    const float absent = 1 - chances.at(x, y);
    // log(1 - sigmoid(z)) = log(sigmoid(z)) - z
    loss += absent * logits.at(x, y) - (present + absent) * log_found.at(x, y);
    logits.at(x, y) = scale * ((present + absent) * found.at(x, y) - present);
  });
  return scale * loss;
}

}  // namespace saliency
