// SPDX-License-Identifier: LGPL-2.1-or-later

#include "trainer/scores/scores.h"

#include <algorithm>
#include <opencv2/core.hpp>

#include "core/product.h"

namespace saliency {
namespace {

// AUC takes its negatives from pixels this far apart on both axes. Larger is faster and coarser.
constexpr int kAucStride = 2;
// A map whose standard deviation is at most this share of its mean is scored as uniform, so that
// NSS and CC do not amplify rounding noise.
constexpr double kFlatDeviation = 1e-5;
// The floor on a Gaussian's exponent, at which the product of two is still a normal float.
constexpr float kMinExponent = -35;
// Keeps CC finite where the fixation density is uniform.
constexpr double kCcEpsilon = 1e-30;
// Keeps KL finite where either density is zero. It is the machine epsilon of a double.
constexpr double kKlEpsilon = 2.2204e-16;

std::vector<float> values_at(const cv::Mat& map, const Points& points) {
  std::vector<float> values;
  values.reserve(points.size());
  for (const cv::Point2d point : points) {
    values.push_back(map.at<float>(std::min(cvFloor(point.y * map.rows), map.rows - 1),
                                   std::min(cvFloor(point.x * map.cols), map.cols - 1)));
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

// Returns a row for each point, which holds the point's Gaussian along one axis.
cv::Mat gaussians(const Points& points, float cv::Point2f::* axis, int side, double sigma) {
  cv::Mat rows(static_cast<int>(points.size()), side, CV_32F);
  for (int i = 0; i < rows.rows; ++i) {
    const float middle = points[i].*axis * static_cast<float>(side) - 0.5F;
    auto* row = rows.ptr<float>(i);
    for (int x = 0; x < side; ++x) {
      const float distance = (static_cast<float>(x) - middle) / static_cast<float>(sigma);
      row[x] = std::max(-distance * distance / 2, kMinExponent);
    }
  }
  cv::exp(rows, rows);
  return rows;
}

}  // namespace

Scores Scores::mean(std::span<const Scores> all) {
  Scores result;
  for (const auto field :
       {&Scores::auc, &Scores::sauc, &Scores::nss, &Scores::cc, &Scores::sim, &Scores::kl}) {
    for (const Scores& one : all) result.*field += one.*field / static_cast<double>(all.size());
  }
  return result;
}

cv::Mat fixation_density(const Points& points, Size size, double sigma) {
  // Gaussians are separable, so their sum is one matrix product.
  const cv::Mat down = gaussians(points, &cv::Point2f::y, size.height, sigma);
  const int columns = round_up(size.width, kLanes);
  cv::Mat across;
  cv::copyMakeBorder(gaussians(points, &cv::Point2f::x, size.width, sigma), across, 0, 0, 0,
                     columns - size.width, cv::BORDER_CONSTANT);
  cv::Mat padded(size.height, columns, CV_32F);
  std::vector<int32_t> rows;
  std::vector<int32_t> terms;
  multiply({down.ptr<float>(), ramp(rows, size.height, 1), ramp(terms, down.rows, size.height)},
           Panels<float>{across.ptr<float>(), columns, columns}, {padded.ptr<float>(), columns});
  return padded.colRange(0, size.width) / cv::sum(padded)[0];
}

Scores score_map(const cv::Mat& map, const Points& points, const Points& others, double sigma) {
  std::vector<float> hits = values_at(map, points);
  std::ranges::sort(hits);
  std::vector<float> everywhere;
  for (int y = 0; y < map.rows; y += kAucStride) {
    for (int x = 0; x < map.cols; x += kAucStride) everywhere.push_back(map.at<float>(y, x));
  }
  std::vector<float> elsewhere = values_at(map, others);
  std::ranges::sort(elsewhere);
  Scores scores{roc_area(hits, everywhere), roc_area(hits, elsewhere)};

  const cv::Mat truth = fixation_density(points, {map.cols, map.rows}, sigma);
  const auto count = static_cast<double>(map.total());
  cv::Scalar mean;
  cv::Scalar deviation;
  cv::meanStdDev(map, mean, deviation);
  const bool flat = deviation[0] <= kFlatDeviation * mean[0];
  const cv::Mat density = flat ? cv::Mat(map.size(), CV_32F, 1 / count) : map / (mean[0] * count);
  if (!flat) {
    cv::Scalar truth_mean;
    cv::Scalar truth_deviation;
    cv::meanStdDev(truth, truth_mean, truth_deviation);
    scores.nss = (cv::mean(hits)[0] - mean[0]) / deviation[0];
    scores.cc = (map.dot(truth) / count - mean[0] * truth_mean[0]) /
                (deviation[0] * truth_deviation[0] + kCcEpsilon);
  }
  scores.sim = cv::sum(cv::min(density, truth))[0];
  cv::Mat log_ratio;
  cv::log(truth / (density + kKlEpsilon) + kKlEpsilon, log_ratio);
  scores.kl = truth.dot(log_ratio);
  return scores;
}

}  // namespace saliency
