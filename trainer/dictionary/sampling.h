// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include "lcksvd/omp_model.h"
#include "trainer/common/job.h"
#include "trainer/common/matrix.h"
#include "trainer/data/data_set.h"

namespace saliency {

/// Labelled windows, in blocks: the non-salient ones of each scale, then the salient ones.
struct WindowSamples {
  std::vector<Matrix> windows;          ///< Z.
  std::vector<Eigen::VectorXf> labels;  ///< v: the fixation density at the centre, over its peak.
};

/// Section III-A. From each picture and scale, draws `count` windows centred in the top `share` of
/// the fixation density, in proportion to it, and as many from the bottom `share`. Clips are passed
/// over.
WindowSamples sample_windows(std::span<const DataSet> sets, const OmpShape& shape, int count,
                             double share, Job& job);

}  // namespace saliency
