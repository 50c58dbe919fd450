// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <span>

#include "manifold/manifold_model.h"
#include "trainer/common/job.h"
#include "trainer/data/data_set.h"

namespace saliency {

/// A recipe of the kind "manifold".
struct ManifoldRecipe {
  ManifoldShape shape;
  int patches = 120000;  ///< How many patches ICA learns from, over all the pictures.
  int rounds = 100;      ///< The most rounds of ICA.
  /// Whether to fit a centre prior, and the map's power, to the likelihood of the fixations. They
  /// are fitted only on data with gaze; without any, the model has no prior.
  bool fit_prior = false;

  static ManifoldRecipe read(const Settings& recipe);
};

ModelFile train_manifold(const ManifoldRecipe& recipe, std::span<const DataSet> sets, Job& job);

}  // namespace saliency
