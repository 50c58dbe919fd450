// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <optional>

#include "network/network_model.h"
#include "trainer/dictionary/lcksvd.h"
#include "trainer/network/augment.h"
#include "trainer/network/backbone.h"
#include "trainer/network/example_order.h"
#include "trainer/network/map_loss.h"
#include "trainer/network/optimiser.h"
#include "trainer/network/targets.h"

namespace saliency {

/// The keys "refine.*" of a recipe, and those that it draws on.
struct RefineRecipe {
  NetworkSpec spec;
  Storage storage = Storage::kFloat32;  ///< Of the convolutions' filters in the file.
  double passes = 20;  ///< It sees this many times as many views as there are examples.
  int batch = 8;
  GazeShares gaze_shares;
  double clip_period = 0.4;  ///< Seconds between the frames that are taken from a clip.
  /// The share of the pictures and clips with fixations that is held out to choose the best pass,
  /// when no validation set is given.
  double hold_out = 0;
  /// The model's prior is the mean of the data sets' own, by their sizes, to this power.
  double prior_strength = 1;
  OptimiserOptions optimiser;
  TargetOptions target;
  /// For frames with motion. Gaze at one instant is sparse, and lags behind what moves.
  TargetOptions clip_target;
  /// Frames with motion teach nothing through these layers. A few clips are soon learned by heart,
  /// and the layers that follow would then trust these too much on other clips.
  std::vector<int> clip_stops;
  std::array<LabelWeights, kLabelNames.size()> label_weights;
  Augmentation augmentation;
  /// If set, LC-KSVD on single cells gives the first dictionary its start.
  std::optional<LcksvdOptions> lcksvd;
  /// If set, some layers start from it, and stay as they are.
  std::optional<Backbone> backbone;
  /// A model to go on from. It has `spec`.
  std::optional<ModelFile> start;
  /// The result lies this share of the way back from the trained weights to those of `start`. That
  /// keeps what the model knew of all that the new data lacks.
  double keep = 0;

  static RefineRecipe read(const Settings& recipe, std::optional<ModelFile> start);
};

}  // namespace saliency
