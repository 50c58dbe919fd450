// SPDX-License-Identifier: LGPL-2.1-or-later

// Dictionary learning with class and scale consistency: section III-B of the LC-KSVD paper.
#pragma once

#include "trainer/dictionary/sampling.h"

namespace saliency {

/// The keys "lcksvd.*" of a recipe.
struct LcksvdOptions {
  int samples = 6;        ///< Windows of each class from each picture and scale.
  double share = 0.3;     ///< The top and bottom share of the density that they are drawn from.
  double alpha = 1;       ///< Eq. 3's weight of label consistency.
  double beta = 400;      ///< Eq. 3's weight of the classification error.
  int block_rounds = 20;  ///< Rounds of K-SVD on each block alone, to initialise it.
  int rounds = 50;        ///< Rounds of K-SVD on the whole dictionary.

  static LcksvdOptions read(const Settings& recipe);
};

/// Eq. 9: atoms of unit length, and the weights that map their coefficients to saliency.
struct LabelledDictionary {
  Matrix atoms;
  Eigen::VectorXf weights;
};

/// Solves Eq. 3. Each block of atoms starts from K-SVD on its own samples, and A and w from ridge
/// regression; then K-SVD runs on the stacked problem of Eq. 5.
LabelledDictionary learn_lcksvd(WindowSamples samples, const OmpShape& shape,
                                const LcksvdOptions& options, Job& job);

}  // namespace saliency
