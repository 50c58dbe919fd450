#pragma once

#include "train/refine.h"

namespace saliency {

/// The parameters that refinement starts from: those of the recipe's model, or else the features'
/// standardisation and small random atoms, with the first dictionary from LC-KSVD if that is asked for.
std::vector<float> starting_parameters(const RefineRecipe& recipe, std::span<const DataSet> sets,
                                       std::span<const Example> examples, Job& job);

}  // namespace saliency
