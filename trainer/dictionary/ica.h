// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include "trainer/common/job.h"
#include "trainer/common/matrix.h"

namespace saliency {

/// Independent component analysis by symmetric FastICA with the log cosh contrast, within the
/// `count` principal components of the samples. Returns W of the manifold paper's Eq. 1, one filter
/// a row, whose responses have unit variance. Stops before `rounds` if it has converged.
Matrix learn_ica(Matrix samples, int count, int rounds, Job& job);

}  // namespace saliency
