// SPDX-License-Identifier: LGPL-2.1-or-later

#include "image/sample_rows.h"

#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "image/sample_rows.cpp"
#include <hwy/foreach_target.h>

#include "core/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace saliency::HWY_NAMESPACE {
namespace {

// The last samples of a row go through a buffer, since a frame may end right after them.
template <typename Sample>
HWY_INLINE void load_row(const Sample* from, int count, int shift, float* to) {
  const hn::Rebind<Sample, Floats> samples;
  const auto widen = [&](const Sample* at) HWY_ATTR {
    return hn::ConvertTo(kF32,
                         hn::ShiftRightSame(hn::PromoteTo(kI32, hn::LoadU(samples, at)), shift));
  };
  int x = 0;
  for (; x + kWidth <= count; x += kWidth) store(widen(from + x), to + x);
  if (x == count) return;
  std::array<Sample, kWidth> rest{};
  std::memcpy(rest.data(), from + x, (count - x) * sizeof(Sample));
  store(widen(rest.data()), to + x);
}

template <int kVectors, typename Sample>
HWY_INLINE void store_sums(const PixelFormat& format, std::span<const WeightedRow> rows, int x,
                           Sample* to) {
  const hn::Rebind<Sample, Floats> samples;
  std::array<Vf, kVectors> sums;
  sums.fill(splat(0));
  for (const WeightedRow& row : rows) {
    SALIENCY_UNROLL
    for (ptrdiff_t i = 0; i < kVectors; ++i)
      sums[i] = hn::MulAdd(load(row.values + x + i * kWidth), splat(row.weight), sums[i]);
  }
  SALIENCY_UNROLL
  for (ptrdiff_t i = 0; i < kVectors; ++i) {
    Vi levels = hn::NearestInt(sums[i]);
    if constexpr (sizeof(Sample) > 1)
      levels =
          hn::ShiftLeftSame(hn::Min(levels, hn::Set(kI32, (1 << format.depth) - 1)), format.shift);
    hn::StoreU(hn::DemoteTo(samples, levels), samples, to + i * kWidth);
  }
}

template <typename Sample>
HWY_INLINE void store_row(const PixelFormat& format, std::span<const WeightedRow> rows, int count,
                          Sample* to) {
  constexpr int kVectors = 4;  // Sums that share each weight.
  int x = 0;
  for (; x + kVectors * kWidth <= count; x += kVectors * kWidth)
    store_sums<kVectors>(format, rows, x, to + x);
  for (; x < count; x += kWidth) {
    std::array<Sample, kWidth> rest{};
    store_sums<1>(format, rows, x, rest.data());
    std::memcpy(to + x, rest.data(), std::min(kWidth, count - x) * sizeof(Sample));
  }
}

void load_any(const PixelFormat& format, const uint8_t* from, int count, float* to) {
  if (format.depth > 8) {
    load_row(reinterpret_cast<const uint16_t*>(from), count, format.shift, to);
  } else {
    load_row(from, count, 0, to);
  }
}

void store_any(const PixelFormat& format, std::span<const WeightedRow> rows, int count,
               uint8_t* to) {
  if (format.depth > 8) {
    store_row(format, rows, count, reinterpret_cast<uint16_t*>(to));
  } else {
    store_row(format, rows, count, to);
  }
}

}  // namespace
}  // namespace saliency::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saliency {
namespace {
HWY_EXPORT(load_any);
HWY_EXPORT(store_any);
}  // namespace

void load_samples(const PixelFormat& format, const uint8_t* from, int count, float* to) {
  SALIENCY_DISPATCH(load_any)(format, from, count, to);
}

void store_samples(const PixelFormat& format, std::span<const WeightedRow> rows, int count,
                   uint8_t* to) {
  SALIENCY_DISPATCH(store_any)(format, rows, count, to);
}

}  // namespace saliency
#endif
