// SPDX-License-Identifier: LGPL-2.1-or-later

#include "core/product.h"

#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/product.cpp"
#include <hwy/foreach_target.h>

#include "core/product-inl.h"

HWY_BEFORE_NAMESPACE();
namespace saliency::HWY_NAMESPACE {
namespace {

template <int kRows, int kVectors, typename T>
HWY_INLINE void tile(const Gathered<T>& a, const Panels<T>& b, const Product& c, int first_row,
                     int column) {
  const int rows = std::min(kRows, static_cast<int>(a.rows.size()) - first_row);
  std::array<const T*, kRows> left{};
  SALIENCY_UNROLL
  for (int r = 0; r < kRows; ++r) left[r] = a.data + a.rows[first_row + std::min(r, rows - 1)];
  Tile<kRows, kVectors, T> part;
  part.compute(left, a.terms, b.at(column), b.term_stride);
  SALIENCY_UNROLL
  for (int v = 0; v < kVectors; ++v) {
    const ColumnWriter writer(c, column + v * kWidth);
    SALIENCY_UNROLL
    for (int r = 0; r < kRows; ++r) {
      if (r >= rows) break;
      writer.write(part.sums[r][v].total(), first_row + r);
    }
  }
}

template <int kRows, int kVectors, typename T>
HWY_NOINLINE void strip(const Gathered<T>& a, const Panels<T>& b, const Product& c, int first,
                        int end, int column) {
  for (int row = first; row < end; row += kRows) tile<kRows, kVectors>(a, b, c, row, column);
}

template <typename T>
void multiply_any(const Gathered<T>& a, const Panels<T>& b, const Product& c) {
  constexpr int kRows = kWidth == 16 ? 8 : 6;  // As many as the registers hold.
  constexpr int kBlock = 96;                   // Rows that stay in the cache from panel to panel.
  const int rows = static_cast<int>(a.rows.size());
  for (int first = 0; first < rows; first += kBlock) {
    const int end = std::min(rows, first + kBlock);
    int column = 0;
    for (; column + 2 * kWidth <= b.columns; column += 2 * kWidth) {
      strip<kRows, 2>(a, b, c, first, end, column);
    }
    if (column < b.columns) strip<8, 1>(a, b, c, first, end, column);
  }
}

void multiply_floats(const Gathered<float>& a, const Panels<float>& b, const Product& c) {
  multiply_any(a, b, c);
}

void multiply_pairs(const Gathered<Pair>& a, const Panels<Pair>& b, const Product& c) {
  multiply_any(a, b, c);
}

}  // namespace
}  // namespace saliency::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saliency {

HWY_EXPORT(multiply_floats);
HWY_EXPORT(multiply_pairs);

void multiply(const Gathered<float>& a, const Panels<float>& b, const Product& c) {
  SALIENCY_DISPATCH(multiply_floats)(a, b, c);
}

void multiply(const Gathered<Pair>& a, const Panels<Pair>& b, const Product& c) {
  SALIENCY_DISPATCH(multiply_pairs)(a, b, c);
}

}  // namespace saliency
#endif
