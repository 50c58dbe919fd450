// SPDX-License-Identifier: LGPL-2.1-or-later

#include "core/product.h"

#include <algorithm>
#include <array>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/product.cpp"
#include <hwy/foreach_target.h>

#include "core/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace saliency::HWY_NAMESPACE {
namespace {

template <typename T>
struct Accumulator;

template <>
struct Accumulator<float> : FloatSum {
  static HWY_INLINE Vf load(const float* from) { return hn::LoadU(kF32, from); }
  static HWY_INLINE Vf splat(const float* from) { return hn::Set(kF32, *from); }
};

template <>
struct Accumulator<Pair> : PairSum {
  static HWY_INLINE Vs load(const Pair* from) {
    return hn::LoadU(kI16, reinterpret_cast<const int16_t*>(from));
  }
  static HWY_INLINE Vs splat(const Pair* from) {
    int32_t both = 0;
    std::memcpy(&both, from, sizeof both);
    return hn::BitCast(kI16, hn::Set(kI32, both));
  }
};

// Computes kRows rows by kVectors vectors of the product in registers.
template <int kRows, int kVectors, typename T>
HWY_INLINE void tile(const Gathered<T>& a, const Panels<T>& b, const Product& c, int first_row,
                     int column) {
  using Sum = Accumulator<T>;
  const int rows = std::min(kRows, static_cast<int>(a.rows.size()) - first_row);
  std::array<const T*, kRows> left{};
  std::array<std::array<Sum, kVectors>, kRows> sums;
  SALIENCY_UNROLL
  for (int r = 0; r < kRows; ++r) {
    left[r] = a.data + a.rows[first_row + std::min(r, rows - 1)];
    SALIENCY_UNROLL
    for (int v = 0; v < kVectors; ++v) sums[r][v].clear();
  }

  const T* right = b.data + column / kPanelWidth * b.panel_stride + column % kPanelWidth;
  ptrdiff_t at = 0;
  for (const ptrdiff_t term : a.terms) {
    std::array<decltype(Sum::load(right)), kVectors> weights;
    SALIENCY_UNROLL
    for (int v = 0; v < kVectors; ++v) weights[v] = Sum::load(right + at + v * kWidth);
    SALIENCY_UNROLL
    for (int r = 0; r < kRows; ++r) {
      const auto value = Sum::splat(left[r] + term);
      SALIENCY_UNROLL
      for (int v = 0; v < kVectors; ++v) sums[r][v].add(value, weights[v]);
    }
    at += b.term_stride;
  }

  const Product out = c;  // A local copy, which the stores cannot alias.
  SALIENCY_UNROLL
  for (int v = 0; v < kVectors; ++v) {
    const int n = column + v * kWidth;
    const Vf scale = out.scale != nullptr ? load(out.scale + n) * splat(out.gain) : splat(out.gain);
    const Vf bias = out.bias != nullptr ? load(out.bias + n) : splat(0);
    SALIENCY_UNROLL
    for (int r = 0; r < kRows; ++r) {
      if (r >= rows) break;
      const ptrdiff_t index = (first_row + r) * out.stride + n;
      Vf value = hn::MulAdd(sums[r][v].total(), scale, bias);
      if (out.addend != nullptr) value = value + load(out.addend + index);
      store(out.rectify ? hn::Max(value, splat(0)) : value, out.data + index);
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
