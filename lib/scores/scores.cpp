// SPDX-License-Identifier: LGPL-2.1-or-later

#include "scores/scores.h"

#include <algorithm>

#include "core/plane_math.h"
#include "core/product.h"

namespace saliency {
namespace {

// On a map of more cells, AUC takes its negatives from every second row and column only.
constexpr size_t kMostCellsForAuc = size_t{1} << 16;
// A map whose standard deviation is at most this share of its mean is scored as uniform, so that
// NSS and CC do not amplify rounding noise.
constexpr double kFlatDeviation = 1e-5;
// Keeps CC finite where the fixation density is uniform.
constexpr double kCcEpsilon = 1e-30;
// Keeps KL finite where either density is zero. It is the machine epsilon of a double.
constexpr float kKlEpsilon = 2.2204e-16F;

std::vector<float> sorted_values_at(const Planes& map, std::span<const Point> points) {
  const auto cell = [](double place, int side) {
    return std::min(static_cast<int>(place * side), side - 1);
  };
  std::vector<float> values;
  values.reserve(points.size());
  for (const auto [x, y] : points)
    values.push_back(map.at(cell(x, map.width()), cell(y, map.height())));
  std::ranges::sort(values);
  return values;
}

std::vector<float> values_everywhere(const Planes& map) {
  const int step = map.size().area() > kMostCellsForAuc ? 2 : 1;
  std::vector<float> values;
  for (int y = 0; y < map.height(); y += step) {
    for (int x = 0; x < map.width(); x += step) values.push_back(map.at(x, y));
  }
  return values;
}

// The chance that one of the sorted `positives` beats a negative, with ties counting half.
double roc_area(const std::vector<float>& positives, const std::vector<float>& negatives) {
  if (negatives.empty()) return 0.5;
  // Neighbouring pixels are alike, so the rank moves little from one to the next.
  size_t below = 0;
  double beaten = 0;
  for (const float negative : negatives) {
    while (below > 0 && positives[below - 1] >= negative) --below;
    while (below < positives.size() && positives[below] < negative) ++below;
    size_t not_above = below;
    while (not_above < positives.size() && positives[not_above] == negative) ++not_above;
    beaten += static_cast<double>(below + not_above) / 2;
  }
  return 1 - beaten / static_cast<double>(positives.size() * negatives.size());
}

// Returns a row for each point, which holds the point's Gaussian along one axis. The product of two
// of its values is still a normal float.
Planes gaussians(std::span<const Point> points, double Point::* axis, int side, double sigma) {
  // One more row stays 0, so that exponentiate() finds nothing to subtract.
  Planes rows({side, static_cast<int>(points.size()) + 1});
  for (int i = 0; i < std::ssize(points); ++i) {
    const double middle = points[i].*axis * side - 0.5;
    for (int x = 0; x < side; ++x) {
      const double distance = (x - middle) / sigma;
      rows.at(x, i) = static_cast<float>(-distance * distance / 2);
    }
  }
  exponentiate(rows);
  return rows;
}

// The sum over the cells of a term that is given each plane's value. Doubles keep it exact enough
// for a map of many millions of pixels.
template <typename Term>
double sum_of(const Planes& one, const Planes& other, const Term& term) {
  double total = 0;
  for_each_cell(one.size(), [&](int x, int y) { total += term(one.at(x, y), other.at(x, y)); });
  return total;
}

double sum_of(const Planes& plane) {
  return sum_of(plane, plane, [](double value, double) { return value; });
}

// The mean product of two planes' distances from their means.
double covariance(const Planes& one, double mean, const Planes& other, double other_mean) {
  return sum_of(one, other, [&](double a, double b) { return (a - mean) * (b - other_mean); }) /
         static_cast<double>(one.size().area());
}

}  // namespace

Scores mean_of(std::span<const Scores> all) {
  Scores result;
  for (const auto field :
       {&Scores::auc, &Scores::sauc, &Scores::nss, &Scores::cc, &Scores::sim, &Scores::kl}) {
    for (const Scores& one : all) result.*field += one.*field / static_cast<double>(all.size());
  }
  return result;
}

Planes fixation_density(std::span<const Point> points, Size size, double sigma) {
  constexpr size_t kBatch = 1024;  // Points at a time, which bounds the memory.
  Planes density(size);
  std::vector<int32_t> rows;
  std::vector<int32_t> terms;
  for (size_t first = 0; first < points.size(); first += kBatch) {
    const auto batch = points.subspan(first, std::min(kBatch, points.size() - first));
    // Gaussians are separable, so their sum is one matrix product.
    const Planes down = gaussians(batch, &Point::y, size.height, sigma);
    const Planes across = gaussians(batch, &Point::x, size.width, sigma);
    multiply({down.row(0), ramp(rows, size.height, 1),
              ramp(terms, static_cast<int>(batch.size()), down.stride())},
             Panels<float>{across.row(0), across.stride(), across.stride()},
             {.data = density.row(0), .stride = density.stride(), .addend = density.row(0)});
  }
  rescale(density, static_cast<float>(1 / sum_of(density)));
  return density;
}

Scores score_map(const Planes& map, std::span<const Point> points, std::span<const Point> others,
                 double sigma) {
  const std::vector<float> hits = sorted_values_at(map, points);
  Scores scores{roc_area(hits, values_everywhere(map)),
                roc_area(hits, sorted_values_at(map, others))};

  const Planes truth = fixation_density(points, map.size(), sigma);
  const auto count = static_cast<double>(map.size().area());
  const double mean = sum_of(map) / count;
  const double deviation = std::sqrt(covariance(map, mean, map, mean));
  Planes density = map;
  if (deviation <= kFlatDeviation * mean) {
    density.fill(static_cast<float>(1 / count));
  } else {
    rescale(density, static_cast<float>(1 / (mean * count)));
    for (const float hit : hits)
      scores.nss += (hit - mean) / deviation / static_cast<double>(hits.size());
    scores.cc =
        covariance(map, mean, truth, 1 / count) /
        (deviation * std::sqrt(covariance(truth, 1 / count, truth, 1 / count)) + kCcEpsilon);
  }
  scores.sim = sum_of(density, truth, [](double a, double b) { return std::min(a, b); });

  Planes log_ratio = std::move(density);
  for_each_cell(map.size(), [&](int x, int y) {
    log_ratio.at(x, y) = truth.at(x, y) / (log_ratio.at(x, y) + kKlEpsilon) + kKlEpsilon;
  });
  take_logarithm(log_ratio);
  scores.kl = sum_of(truth, log_ratio, [](double a, double b) { return a * b; });
  return scores;
}

}  // namespace saliency
