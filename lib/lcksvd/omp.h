// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <span>
#include <vector>

#include "core/buffer.h"

namespace saliency {

struct Coefficient {
  int atom;
  float value;
};

/// The Gram matrix D'D of a dictionary with atoms of unit length. Rows are padded with zeros.
struct Gram {
  int atoms = 0;
  int stride = 0;
  Buffer<float> values;

  Gram() = default;
  /// `dictionary` holds `atoms` atoms one after another.
  Gram(std::span<const float> dictionary, int atoms);
};

/// Batch orthogonal matching pursuit: Eq. 7, min |z - Dx| with at most `sparsity` non-zeros, from
/// D'z and the Gram matrix alone. It holds working memory, so each thread needs its own.
class Omp {
 public:
  /// `correlations` is D'z, padded with zeros to the Gram's stride, and is overwritten. Stops early
  /// once nothing is left to explain. The result lasts until the next call.
  std::span<const Coefficient> code(const Gram& gram, float* correlations, int sparsity);

 private:
  Buffer<float> basis_;   // D'q for each direction q of the chosen atoms' orthonormal basis.
  Buffer<float> factor_;  // The Cholesky factor of the chosen atoms' Gram matrix.
  std::vector<Coefficient> code_;
};

}  // namespace saliency
