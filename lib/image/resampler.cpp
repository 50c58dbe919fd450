// SPDX-License-Identifier: LGPL-2.1-or-later

#include "image/resampler.h"

#include <hwy/cache_control.h>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "image/resampler.cpp"
#include <hwy/foreach_target.h>

#include "core/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace saliency::HWY_NAMESPACE {
namespace {

// With `kStreamed`, the results go past the caches, and `out` must be aligned.
template <int kVectors, bool kStreamed = false>
HWY_INLINE void weigh_rows(const float* in, ptrdiff_t stride, std::span<const float> weights,
                           float* out) {
  std::array<Vf, kVectors> sums;
  SALIENCY_UNROLL
  for (int v = 0; v < kVectors; ++v) sums[v] = splat(0);
  for (const float weight : weights) {
    SALIENCY_UNROLL
    for (ptrdiff_t v = 0; v < kVectors; ++v) {
      sums[v] = hn::MulAdd(load(in + v * kWidth), splat(weight), sums[v]);
    }
    in += stride;
  }
  SALIENCY_UNROLL
  for (ptrdiff_t v = 0; v < kVectors; ++v) {
    if constexpr (kStreamed) {
      hn::Stream(sums[v], kF32, out + v * kWidth);
    } else {
      store(sums[v], out + v * kWidth);
    }
  }
}

void filter_columns(const Planes& from, const Filter& filter, Planes& to) {
  const int stride = from.stride();
  for (int channel = 0; channel < from.channels(); ++channel) {
    float* out = to.row(0, channel);
    const float* top = from.row(0, channel);
    for (const Filter::Taps& taps : filter.outputs) {
      const float* in = top + ptrdiff_t{taps.first} * stride;
      int x = 0;
      for (; x + 6 * kWidth <= stride; x += 6 * kWidth)
        weigh_rows<6>(in + x, stride, taps.weights, out + x);
      for (; x + 4 * kWidth <= stride; x += 4 * kWidth)
        weigh_rows<4>(in + x, stride, taps.weights, out + x);
      for (; x + 2 * kWidth <= stride; x += 2 * kWidth)
        weigh_rows<2>(in + x, stride, taps.weights, out + x);
      for (; x < stride; x += kWidth) weigh_rows<1>(in + x, stride, taps.weights, out + x);
      out += stride;
    }
  }
}

// The same for one channel, into a frame's worth of rows without padding. Those would push
// everything else out of the caches, and each of their lines would be read before it is written.
void stream_columns(const Planes& from, const Filter& filter, float* out) {
  const int stride = from.stride();
  const int width = from.width();
  for (const Filter::Taps& taps : filter.outputs) {
    const float* in = from.row(taps.first);
    const auto store_few = [&](int x, int count) {
      std::array<float, kWidth> few;
      weigh_rows<1>(in + x, stride, taps.weights, few.data());
      std::copy_n(few.data(), count, out + x);
    };
    const auto unaligned =
        static_cast<int>(-reinterpret_cast<uintptr_t>(out) % sizeof(Vf) / sizeof(float));
    int x = std::min(unaligned, width);
    if (x > 0) store_few(0, x);
    for (; x + 4 * kWidth <= width; x += 4 * kWidth)
      weigh_rows<4, true>(in + x, stride, taps.weights, out + x);
    for (; x + kWidth <= width; x += kWidth)
      weigh_rows<1, true>(in + x, stride, taps.weights, out + x);
    if (x < width) store_few(x, width - x);
    out += width;
  }
  hwy::FlushStream();
}

}  // namespace
}  // namespace saliency::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saliency {

HWY_EXPORT(filter_columns);
HWY_EXPORT(stream_columns);

Resampler::Resampler(Filter across, Filter down)
    : input_{across.inputs, down.inputs},
      output_{across.size(), down.size()},
      across_(std::move(across)),
      down_(std::move(down)) {}

void Resampler::filter_rows(const Planes& from, Planes& to) {
  to.reshape({output_.width, from.height()}, from.channels());
  across_.apply(from.row(0), from.stride(), from.height() * from.channels(), to.row(0),
                to.stride());
}

void Resampler::apply(const Planes& from, Planes& to) {
  // Filtering along rows costs more, so it is done where there are fewer of them.
  if (output_.height < input_.height) {
    between_.reshape({input_.width, output_.height}, from.channels());
    SALIENCY_DISPATCH(filter_columns)(from, down_, between_);
    filter_rows(between_, to);
  } else {
    filter_rows(from, between_);
    to.reshape(output_, between_.channels());
    SALIENCY_DISPATCH(filter_columns)(between_, down_, to);
  }
}

void Resampler::apply(const Planes& from, std::span<float> to) {
  filter_rows(from, between_);
  SALIENCY_DISPATCH(stream_columns)(between_, down_, to.data());
}

}  // namespace saliency
#endif
