// SPDX-License-Identifier: LGPL-2.1-or-later

// Eigen's matrices with the library's own product, which picks its instructions at run time.
#pragma once

#include <Eigen/Core>
#include <span>

#include "core/thread_pool.h"
#include "model/model_file.h"

namespace saliency {

/// Each row is one sample, atom or filter.
using Matrix = Eigen::Matrix<float, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

inline std::span<const float> values_of(const Matrix& matrix) {
  return {matrix.data(), static_cast<size_t>(matrix.size())};
}

inline Array tensor_of(const Matrix& matrix) {
  return {{static_cast<int>(matrix.rows()), static_cast<int>(matrix.cols())},
          {matrix.data(), matrix.data() + matrix.size()}};
}

/// Fills a matrix from the tensor `name`, which must have its shape.
inline void read_matrix(const ModelFile& file, const std::string& name, Matrix& matrix) {
  std::ranges::copy(
      file.tensor(name, {static_cast<int>(matrix.rows()), static_cast<int>(matrix.cols())}),
      matrix.data());
}

/// A B' (' transposes): the dot product of each row of `a` with each row of `b`.
Matrix row_products(const Matrix& a, const Matrix& b, ThreadPool& pool);

/// A' B: the dot product of each column of `a` with each column of `b`.
Matrix column_products(const Matrix& a, const Matrix& b, ThreadPool& pool);

}  // namespace saliency
