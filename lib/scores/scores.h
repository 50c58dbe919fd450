// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <span>

#include "core/planes.h"
#include "saliency/scores.h"

namespace saliency {

/// The degrees of visual angle along a picture's longer side, where nothing better is known.
inline constexpr double kUsualDegrees = 30;

/// A Gaussian of `sigma` cells on each point, with a sum of 1. There must be a point.
Planes fixation_density(std::span<const Point> points, Size size, double sigma);

/// Scores a non-negative map at its own size. `others` are fixations on other stimuli. All points
/// lie on the map, and there must be one in `points`.
Scores score_map(const Planes& map, std::span<const Point> points, std::span<const Point> others,
                 double sigma);

Scores mean_of(std::span<const Scores> all);

}  // namespace saliency
