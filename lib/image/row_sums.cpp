#include "image/row_sums.h"

#include <algorithm>
#include <array>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "image/row_sums.cpp"
#include <hwy/foreach_target.h>

#include "core/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace saliency::HWY_NAMESPACE {
namespace {

constexpr int kSamples = 2 * kWidth;

struct Bytes {
  static constexpr ptrdiff_t kSize = 1;
  HWY_INLINE Vu operator()(const uint8_t* from) const {
    const hn::Rebind<uint8_t, decltype(kU16)> bytes;
    return hn::ShiftLeft<8>(hn::PromoteTo(kU16, hn::LoadU(bytes, from)));
  }
};

struct Words {
  static constexpr ptrdiff_t kSize = 2;
  int shift;
  HWY_INLINE Vu operator()(const uint8_t* from) const {
    const hn::Repartition<uint8_t, Floats> bytes;
    return hn::ShiftLeftSame(hn::BitCast(kU16, hn::LoadU(bytes, from)), shift);
  }
};

struct OverGray {
  static constexpr ptrdiff_t kSize = 1;
  Vu pick_alpha;  // Byte indices that fill each sample with its pixel's alpha.
  HWY_INLINE Vu operator()(const uint8_t* from) const {
    const Vu value = Bytes{}(from);
    const Vu alpha = hn::TableLookupBytes(value, pick_alpha);
    return hn::MulHigh(value, alpha) + hn::ShiftRight<1>(hn::Not(alpha));
  }
};

template <int kVectors, typename Reader>
HWY_INLINE void sum_columns(const Reader& read, const uint8_t* from, ptrdiff_t stride,
                            std::span<const uint16_t> weights, int16_t* to) {
  std::array<Vu, kVectors> sums;
  SALIENCY_UNROLL
  for (int v = 0; v < kVectors; ++v) sums[v] = hn::Zero(kU16);
  ptrdiff_t row = 0;
  for (const uint16_t weight : weights) {
    const Vu factor = hn::Set(kU16, weight);
    SALIENCY_UNROLL
    for (ptrdiff_t v = 0; v < kVectors; ++v) {
      sums[v] = sums[v] + hn::MulHigh(read(from + row + v * kSamples * Reader::kSize), factor);
    }
    row += stride;
  }
  SALIENCY_UNROLL
  for (ptrdiff_t v = 0; v < kVectors; ++v) {
    hn::StoreU(hn::BitCast(kI16, sums[v]), kI16, to + v * kSamples);
  }
}

template <typename Reader>
HWY_INLINE void sum_with(const Reader& read, const SampleRows rows,
                         std::span<const uint16_t> weights, int16_t* sums) {
  if (rows.samples < kSamples) {
    // Too short for a vector: go through a copy, a row at a time.
    std::array<uint8_t, size_t{2} * kSamples> copy{};
    std::array<int16_t, kSamples> part{};
    std::fill_n(sums, rows.samples, 0);
    for (ptrdiff_t r = 0; r < std::ssize(weights); ++r) {
      std::copy_n(rows.data + r * rows.stride, rows.samples * Reader::kSize, copy.data());
      sum_columns<1>(read, copy.data(), 0, weights.subspan(r, 1), part.data());
      for (int i = 0; i < rows.samples; ++i) sums[i] = static_cast<int16_t>(sums[i] + part[i]);
    }
    return;
  }
  int x = 0;
  for (; x + 4 * kSamples <= rows.samples; x += 4 * kSamples) {
    sum_columns<4>(read, rows.data + x * Reader::kSize, rows.stride, weights, sums + x);
  }
  for (; x < rows.samples; x += kSamples) {
    const int at =
        std::min(x, rows.samples - kSamples);  // The last vector overlaps the one before.
    sum_columns<1>(read, rows.data + at * Reader::kSize, rows.stride, weights, sums + at);
  }
}

void sum_any(const SampleRows& rows, std::span<const uint16_t> weights, int16_t* sums) {
  if (rows.sample_bytes == 2) {
    sum_with(Words{rows.shift}, rows, weights, sums);
  } else if (rows.alpha < 0) {
    sum_with(Bytes{}, rows, weights, sums);
  } else {
    HWY_ALIGN std::array<uint16_t, 8> indices{};
    for (int i = 0; i < 8; ++i) indices[i] = (i / 4 * 8 + 2 * rows.alpha + 1) * 0x101;
    sum_with(OverGray{hn::LoadDup128(kU16, indices.data())}, rows, weights, sums);
  }
}

}  // namespace
}  // namespace saliency::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saliency {

HWY_EXPORT(sum_any);

void sum_rows(const SampleRows& rows, std::span<const uint16_t> weights, int16_t* sums) {
  SALIENCY_DISPATCH(sum_any)(rows, weights, sums);
}

}  // namespace saliency
#endif
