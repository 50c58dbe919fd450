// SPDX-License-Identifier: LGPL-2.1-or-later

// Features taken straight from the 4x4 luma samples of each cell.
#pragma once

#include "core/planes.h"

namespace saliency {

inline constexpr int kPatchSide = 4;
/// The 16 samples, then their contrast.
inline constexpr int kPixelChannels = kPatchSide * kPatchSide + 1;

/// Writes (sample - mean) / (deviation + 0.04) for each sample of a cell, row by row, and then
/// sqrt(deviation), to `cells` from channel `first` on. A model's first layer can learn its own
/// filters from them. `luma` is kPatchSide times the size of `cells`.
void pixel_features(const Planes& luma, Planes& cells, int first);

/// The mean absolute difference between two lumas over each cell. `cells` is reshaped.
void cell_differences(const Planes& luma, const Planes& other, Planes& cells);

}  // namespace saliency
