// SPDX-License-Identifier: LGPL-2.1-or-later

#include "trainer/common/matrix.h"

#include "core/product.h"

namespace saliency {
namespace {
constexpr int kChunk = 512;  // Rows at a time: they fit the cache, and their offsets fit 32 bits.

int chunks_of(const Matrix& matrix) {
  return static_cast<int>((matrix.rows() + kChunk - 1) / kChunk);
}

int rows_of(const Matrix& matrix, int chunk) {
  return static_cast<int>(
      std::min<Eigen::Index>(kChunk, matrix.rows() - Eigen::Index{chunk} * kChunk));
}
}  // namespace

Matrix row_products(const Matrix& a, const Matrix& b, ThreadPool& pool) {
  const PackedMatrix<float> right = pack_columns(values_of(b), static_cast<int>(b.rows()));
  const auto length = static_cast<int>(a.cols());
  Matrix result(a.rows(), b.rows());
  pool.for_each(chunks_of(a), [&](int chunk, int) {
    const Eigen::Index first = Eigen::Index{chunk} * kChunk;
    const int count = rows_of(a, chunk);
    Matrix part(count, right.columns());
    std::vector<int32_t> rows;
    std::vector<int32_t> terms;
    multiply({&a(first, 0), ramp(rows, count, length), ramp(terms, length, 1)}, right.panels(),
             {part.data(), part.cols()});
    result.middleRows(first, count) = part.leftCols(b.rows());
  });
  return result;
}

Matrix column_products(const Matrix& a, const Matrix& b, ThreadPool& pool) {
  // The most partial sums, and so the most threads that can help. It is fixed, so that the rounding
  // does not depend on the number of threads.
  constexpr int kMaxParts = 16;
  const int columns = round_up(static_cast<int>(b.cols()), kLanes);
  const int parts = std::clamp(chunks_of(a), 1, kMaxParts);
  std::vector<Matrix> sums(parts, Matrix::Zero(a.cols(), columns));
  pool.for_each(parts, [&](int part, int) {
    Matrix right = Matrix::Zero(kChunk, columns);
    std::vector<int32_t> rows;
    std::vector<int32_t> terms;
    const auto width = static_cast<int>(a.cols());
    for (int chunk = part; chunk < chunks_of(a); chunk += parts) {
      const Eigen::Index first = Eigen::Index{chunk} * kChunk;
      const int count = rows_of(a, chunk);
      right.topLeftCorner(count, b.cols()) = b.middleRows(first, count);
      multiply({&a(first, 0), ramp(rows, width, 1), ramp(terms, count, width)},
               Panels<float>{right.data(), columns, columns},
               {.data = sums[part].data(), .stride = columns, .addend = sums[part].data()});
    }
  });
  for (int part = 1; part < parts; ++part) sums[0] += sums[part];
  return sums[0].leftCols(b.cols());
}

}  // namespace saliency
