// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <opencv2/core/mat.hpp>

#include "model/model_file.h"

namespace saliency {

/// Draws a valid model's ICA filters, its dictionary's atoms, or the filters of its network's first
/// convolution, one tile each. A tile on features shows the edges that excite its HOG channels,
/// beside its filter on the pixels if it has one. OMP's atoms are framed in orange where their
/// weight in the map is positive and in blue where it is negative.
cv::Mat atom_picture(const ModelFile& file);

}  // namespace saliency
