// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <array>
#include <opencv2/core/mat.hpp>
#include <span>

#include "trainer/data/data_set.h"

namespace saliency {

/// How well a map predicts fixations. docs/accuracy.md defines each measure.
struct Scores {
  double auc = 0;
  double sauc = 0;
  double nss = 0;
  double cc = 0;
  double sim = 0;
  double kl = 0;

  static Scores mean(std::span<const Scores> all);
};

/// A Gaussian of `sigma` pixels on each point, as float32 that sums to 1.
cv::Mat fixation_density(const Points& points, Size size, double sigma);

/// Scores a non-negative float32 map at its own size. `others` are fixations on other stimuli.
Scores score_map(const cv::Mat& map, const Points& points, const Points& others, double sigma);

}  // namespace saliency
