// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <optional>
#include <span>

#include "saliency/error.h"
#include "saliency/geometry.h"

namespace saliency {

/// How well a density predicts fixations. Higher is better, except for `kl`.
struct Scores {
  double auc = 0;   ///< The chance that a fixated pixel has a higher value than another pixel.
  double sauc = 0;  ///< The same against the fixations on other pictures.
  double nss = 0;   ///< The density's mean z-score at the fixations.
  /// Correlation with, overlap with, and divergence from the fixations blurred by one degree.
  double cc = 0;
  double sim = 0;
  double kl = 0;
};

/// Scores a density of `size` pixels, which is row by row, finite and not negative, at any scale.
/// Fixations that are NaN or off the picture are left out. `others` are those on other pictures;
/// without any, `sauc` is NaN. `degree` is the pixels in a degree of visual angle, by default a
/// thirtieth of the longer side. Throws Error for a bad density, or if no fixation is left.
SALIENCY_API Scores score(Size size, std::span<const float> density,
                          std::span<const Point> fixations, std::span<const Point> others = {},
                          std::optional<double> degree = {});

}  // namespace saliency
