// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include "model/prior.h"
#include "saliency/geometry.h"
#include "trainer/data/data_set.h"

namespace saliency {

/// Where people looked in a training picture, which may be a window on the one that they saw.
struct Target {
  Points points;
  double degree = 0.03;  ///< As a share of the window's width.
  Area window;           ///< Mirrored if its left is the greater.
  /// For distillation: what the teachers predict there, with a mean of 1, and the share of the
  /// target that it makes up.
  const Planes* teacher_map = nullptr;
  double teacher_share = 0;
};

struct LossOptions {
  double target_blur = 0.5;  ///< Degrees by which the fixations are blurred.
  double nss = 0;            ///< The weight of the map's NSS.
};

struct MapGradient {
  double loss = 0;
  Planes log_map;  ///< The loss's derivative by the logarithm of each cell of the unblurred map.
  float log_blur = 0;
  Prior::Terms prior{};
};

/// map * prior, with a mean of 1.
void weigh_by_prior(const Planes& map, const Prior& prior, const Area& window, Planes& density);

/// The loss of p = blur(map) * prior, normalised: the negative log likelihood of the fixations
/// relative to a uniform map, less a multiple of NSS. The prior lies over the picture as it was
/// seen, so that the network need not carry it.
void map_loss(const Planes& map, double blur, const Prior& prior, const Target& target,
              const LossOptions& options, MapGradient& gradient);

}  // namespace saliency
