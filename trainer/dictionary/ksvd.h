// SPDX-License-Identifier: LGPL-2.1-or-later

// K-SVD (Aharon, Elad and Bruckstein), which solves Eq. 2 and Eq. 6 of the LC-KSVD paper.
#pragma once

#include <vector>

#include "lcksvd/omp.h"
#include "trainer/common/job.h"
#include "trainer/common/matrix.h"

namespace saliency {

using SparseCodes = std::vector<std::vector<Coefficient>>;

/// Codes each sample by orthogonal matching pursuit (OMP) over atoms of unit length.
SparseCodes sparse_codes(const Matrix& samples, const Matrix& atoms, int sparsity,
                         ThreadPool& pool);

/// `count` of the samples, drawn at random and scaled to unit length.
Matrix initial_atoms(const Matrix& samples, int count, Random& random);

/// One round: codes the samples, then refits each atom and its coefficients to the residual by a
/// step of the power method. An atom that is unused, or repeats another, moves to a sample
/// that is badly explained. Returns the share of the samples' energy that is left unexplained.
double ksvd_round(const Matrix& samples, Matrix& atoms, int sparsity, ThreadPool& pool);

}  // namespace saliency
