// SPDX-License-Identifier: LGPL-2.1-or-later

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

constexpr int kSamples = 2 * kWidth;  // 16-bit samples in a vector.
constexpr int kCacheLine = 64;        // In bytes.

// Each of these readers loads a vector of samples and moves them to the top of 16 bits.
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

// Blends pixels that have alpha over mid gray.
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
                            std::span<const uint16_t> weights, int16_t* to,
                            const uint8_t*& upcoming) {
  std::array<Vu, kVectors> sums;
  SALIENCY_UNROLL
  for (int v = 0; v < kVectors; ++v) sums[v] = hn::Zero(kU16);
  ptrdiff_t row = 0;
  for (const uint16_t weight : weights) {
    const Vu factor = hn::Set(kU16, weight);
    SALIENCY_UNROLL
    for (int line = 0; line < kVectors * Reader::kSize * kSamples / kCacheLine;
         ++line, upcoming += kCacheLine)
      __builtin_prefetch(upcoming);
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
  // Reading many rows side by side is slow from main memory, so meanwhile the rows after them are
  // fetched in the order in which they lie.
  const uint8_t* upcoming = rows.data + rows.stride * std::ssize(weights);
  if (rows.samples < kSamples) {
    // Too short for a vector: go through a copy, a row at a time.
    std::array<uint8_t, size_t{2} * kSamples> copy{};
    std::array<int16_t, kSamples> part{};
    std::fill_n(sums, rows.samples, 0);
    for (ptrdiff_t r = 0; r < std::ssize(weights); ++r) {
      std::copy_n(rows.data + r * rows.stride, rows.samples * Reader::kSize, copy.data());
      sum_columns<1>(read, copy.data(), 0, weights.subspan(r, 1), part.data(), upcoming);
      for (int i = 0; i < rows.samples; ++i) sums[i] = static_cast<int16_t>(sums[i] + part[i]);
    }
    return;
  }
  int x = 0;
  for (; x + 4 * kSamples <= rows.samples; x += 4 * kSamples) {
    sum_columns<4>(read, rows.data + x * Reader::kSize, rows.stride, weights, sums + x, upcoming);
  }
  for (; x < rows.samples; x += kSamples) {
    const int at =
        std::min(x, rows.samples - kSamples);  // The last vector overlaps the one before.
    sum_columns<1>(read, rows.data + at * Reader::kSize, rows.stride, weights, sums + at, upcoming);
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

void mix_pixels(const int16_t* samples, int pixels, int step, const std::array<int16_t, 4>& weights,
                int16_t* mixed) {
  std::array<Vs, 4> factors;
  for (int c = 0; c < 4; ++c) factors[c] = hn::Set(kI16, weights[c]);
  for (ptrdiff_t x = 0; x < pixels; x += kSamples) {
    std::array<Vs, 4> parts;
    if (step == 4) {
      hn::LoadInterleaved4(kI16, samples + 4 * x, parts[0], parts[1], parts[2], parts[3]);
    } else {
      hn::LoadInterleaved3(kI16, samples + 3 * x, parts[0], parts[1], parts[2]);
      parts[3] = hn::Zero(kI16);
    }
    Vs sum = hn::Zero(kI16);
    SALIENCY_UNROLL
    for (int c = 0; c < 4; ++c)
      sum = hn::SaturatedAdd(sum, hn::MulFixedPoint15(parts[c], factors[c]));
    hn::StoreU(sum, kI16, mixed + x);
  }
}

}  // namespace
}  // namespace saliency::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saliency {

HWY_EXPORT(sum_any);
HWY_EXPORT(mix_pixels);

void mix_samples(const int16_t* samples, int pixels, int step,
                 const std::array<int16_t, 4>& weights, int16_t* mixed) {
  SALIENCY_DISPATCH(mix_pixels)(samples, pixels, step, weights, mixed);
}

void sum_rows(const SampleRows& rows, std::span<const uint16_t> weights, int16_t* sums) {
  SALIENCY_DISPATCH(sum_any)(rows, weights, sums);
}

}  // namespace saliency
#endif
