// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include "model/prior.h"
#include "saliency/geometry.h"

namespace saliency {

/// Where people look in a training view. Both planes have a mean of 1.
struct Target {
  Planes likely;  ///< The map's likelihood is taken over this.
  Planes hits;    ///< The map's NSS is taken over this, which is not blurred.
  Area window;    ///< Where the view lies in the picture that was seen.
};

struct MapGradient {
  double loss = 0;
  Planes log_map;  ///< The loss's derivative by the logarithm of each cell of the unblurred map.
  float log_blur = 0;
  Prior::Terms prior{};
};

/// map * prior, with a mean of 1.
void weigh_by_prior(const Planes& map, const Prior& prior, const Area& window, Planes& density);

/// The loss of p = blur(map) * prior, normalised: the negative log likelihood of the target
/// relative to a uniform map, less a multiple of NSS. The prior lies over the picture as it was
/// seen, so that the network need not carry it.
void map_loss(const Planes& map, double blur, const Prior& prior, const Target& target,
              double nss_weight, MapGradient& gradient);

struct LabelWeights {
  double loss = 4;  ///< Of a label's loss, beside the map's.
  /// A cell that is missed counts this many times as much as a false one. More finds more things,
  /// and gives them wider borders.
  double miss = 2;
};

/// The weighted mean over cells of the cross-entropy between `chances` and sigmoid(logits). Its
/// derivative by each logit replaces that logit.
double label_loss(const Planes& chances, const LabelWeights& weights, Planes& logits);

}  // namespace saliency
