// SPDX-License-Identifier: LGPL-2.1-or-later

#include "trainer/scores/rate_curve.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/error.h"

namespace saliency {
namespace {

// The mean of log bytes over [low, high] decibels, with straight lines between the points.
double mean_log_bytes(std::span<const RatePoint> curve, double low, double high) {
  std::vector<RatePoint> points(curve.begin(), curve.end());
  std::ranges::sort(points, {}, &RatePoint::decibels);
  double integral = 0;
  for (size_t i = 1; i < points.size(); ++i) {
    const double from = std::max(points[i - 1].decibels, low);
    const double to = std::min(points[i].decibels, high);
    if (to <= from) continue;
    const double middle =
        ((from + to) / 2 - points[i - 1].decibels) / (points[i].decibels - points[i - 1].decibels);
    integral +=
        (to - from) * std::lerp(std::log(points[i - 1].bytes), std::log(points[i].bytes), middle);
  }
  return integral / (high - low);
}

}  // namespace

double rate_change(std::span<const RatePoint> base, std::span<const RatePoint> other) {
  const auto one = std::ranges::minmax(base, {}, &RatePoint::decibels);
  const auto two = std::ranges::minmax(other, {}, &RatePoint::decibels);
  const double low = std::max(one.min.decibels, two.min.decibels);
  const double high = std::min(one.max.decibels, two.max.decibels);
  if (!(high > low)) throw InputError("the two encoders reach no quality in common");
  return 100 * std::expm1(mean_log_bytes(other, low, high) - mean_log_bytes(base, low, high));
}

}  // namespace saliency
