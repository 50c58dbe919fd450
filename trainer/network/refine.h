// SPDX-License-Identifier: LGPL-2.1-or-later

// Training a network on the likelihood of whole maps.
#pragma once

#include <optional>

#include "network/network_model.h"
#include "trainer/dictionary/lcksvd.h"
#include "trainer/network/augment.h"
#include "trainer/network/optimiser.h"

namespace saliency {

/// The keys "refine.*" of a recipe, and those that it draws on.
struct RefineRecipe {
  NetworkSpec spec;
  Storage storage = Storage::kFloat32;  ///< Of the convolutions' filters in the file.
  int passes = 20;
  int batch = 8;
  /// Networks that are trained first, each from a random start of its own. Their mean map then
  /// makes up a share of the model's target, which evens out the noise of a few viewers' fixations.
  int teachers = 0;
  int teacher_passes = 20;
  double teacher_share = 0.7;
  double clip_period = 0.4;  ///< Seconds between the frames that are taken from a clip.
  /// The share of the pictures and clips that is held out to choose the best pass, when no
  /// validation set is given.
  double hold_out = 0;
  /// The model's one prior is the mean of the data sets' own, by their sizes, to this power.
  double prior_strength = 1;
  OptimiserOptions optimiser;
  LossOptions loss;
  /// For frames with motion. Gaze at one instant is sparse, and lags behind what moves.
  LossOptions clip_loss;
  Augmentation augmentation;
  /// If set, LC-KSVD on single cells gives the first dictionary its start.
  std::optional<LcksvdOptions> lcksvd;
  /// A model to go on from. It has `spec`.
  std::optional<ModelFile> start;

  static RefineRecipe read(const Settings& recipe, std::optional<ModelFile> start);
};

/// Returns the model that scored best on `validation`, or the last one if there is none.
ModelFile refine(const RefineRecipe& recipe, std::span<const DataSet> sets,
                 std::span<const DataSet> validation, Job& job);

}  // namespace saliency
