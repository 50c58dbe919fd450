// SPDX-License-Identifier: LGPL-2.1-or-later

// Stacked dictionaries: the paper's dictionary and read-out, grown into a small network.
//
// The first dictionary codes the features z of a cell by thresholding, x = max(0, D'z + b). Each
// later one codes a window of the codes before it, and adds to them. Coarse scales hand their codes
// down to finer ones, and the map's logarithm is the sum of each scale's read-out w'x.
#pragma once

#include "model/model_file.h"

namespace saliency {

/// Spells out the keys "stack.*" as a graph. The result has "features.*" and "network.*".
Settings expand_stack(const Settings& settings);

/// Converts a stack from a file of format 1, which knew no other network, to format 2.
void upgrade_stack(ModelFile& file);

}  // namespace saliency
