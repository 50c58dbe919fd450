// Short names for the vectors that every kernel uses. Included once for each instruction set.
#if defined(SALIENCY_VECTORS_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef SALIENCY_VECTORS_INL_H
#undef SALIENCY_VECTORS_INL_H
#else
#define SALIENCY_VECTORS_INL_H
#endif

#include <hwy/highway.h>

#include "core/dispatch.h"

#define SALIENCY_UNROLL _Pragma("GCC unroll 32")

HWY_BEFORE_NAMESPACE();
namespace saliency::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, 16>;
inline constexpr Floats kF32;
inline constexpr hn::Repartition<int32_t, Floats> kI32;
inline constexpr hn::Repartition<int16_t, Floats> kI16;
inline constexpr hn::Repartition<uint16_t, Floats> kU16;
/// Floats in a vector. A vector holds twice as many 16-bit values.
inline constexpr int kWidth = hn::MaxLanes(kF32);

using Vf = hn::Vec<Floats>;
using Vi = hn::Vec<decltype(kI32)>;
using Vs = hn::Vec<decltype(kI16)>;
using Vu = hn::Vec<decltype(kU16)>;

HWY_INLINE Vf splat(float value) {
  return hn::Set(kF32, value);
}
HWY_INLINE Vf load(const float* from) {
  return hn::LoadU(kF32, from);
}
HWY_INLINE void store(Vf value, float* to) {
  hn::StoreU(value, kF32, to);
}
/// The vector at row[x], with zeros in place of the padding beyond `width`.
HWY_INLINE Vf load_within(const float* row, int x, int width) {
  const Vf value = load(row + x);
  return x + kWidth <= width ? value : hn::IfThenElseZero(hn::FirstN(kF32, width - x), value);
}
HWY_INLINE float lane_sum(Vf value) {
  return hn::GetLane(hn::SumOfLanes(kF32, value));
}
HWY_INLINE float lane_max(Vf value) {
  return hn::GetLane(hn::MaxOfLanes(kF32, value));
}
/// Rounds to 16-bit integers and stores kWidth of them.
HWY_INLINE void store_rounded(Vf value, int16_t* to) {
  const hn::Rebind<int16_t, Floats> half;
  hn::StoreU(hn::DemoteTo(half, hn::NearestInt(value)), half, to);
}

}  // namespace saliency::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
