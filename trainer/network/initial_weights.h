// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include "trainer/network/refine.h"

namespace saliency {

/// The parameters that refinement starts from: those of the recipe's model, or else the features'
/// standardisation and small random atoms, with the first dictionary from LC-KSVD if that is asked
/// for. Each `run` has its own random numbers; teachers, which are those above 0, skip LC-KSVD.
std::vector<float> starting_parameters(const RefineRecipe& recipe, std::span<const DataSet> sets,
                                       std::span<const Example> examples, int run, Job& job);

}  // namespace saliency
