// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include "trainer/network/refine.h"

namespace saliency {

/// The convolution that LC-KSVD can start: the first, if it reads single cells of features. Its
/// filters are then the atoms of a dictionary. Null if the network has none.
const Layer* first_dictionary(const NetworkSpec& spec);

/// The parameters before training: those of the model that is fine-tuned, or random ones for inputs
/// that are standardised over the examples. Run 0 starts its first dictionary from LC-KSVD, if the
/// recipe says so.
std::vector<float> initial_parameters(const RefineRecipe& recipe, std::span<const DataSet> sets,
                                      std::span<const Example> examples, int run, Job& job);

}  // namespace saliency
