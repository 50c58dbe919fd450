// SPDX-License-Identifier: LGPL-2.1-or-later

#include "image/resampler.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "image/resampler.cpp"
#include <hwy/foreach_target.h>

#include "core/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace saliency::HWY_NAMESPACE {
namespace {

template <int kVectors>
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
  for (ptrdiff_t v = 0; v < kVectors; ++v) store(sums[v], out + v * kWidth);
}

// Fills rows of `width` floats that follow each other in `out`.
void filter_columns(const Planes& from, const Filter& filter, float* out, int width) {
  const int stride = from.stride();
  for (int channel = 0; channel < from.channels(); ++channel) {
    const float* top = from.row(0, channel);
    for (const Filter::Taps& taps : filter.outputs) {
      const float* in = top + ptrdiff_t{taps.first} * stride;
      int x = 0;
      for (; x + 6 * kWidth <= width; x += 6 * kWidth)
        weigh_rows<6>(in + x, stride, taps.weights, out + x);
      for (; x + 4 * kWidth <= width; x += 4 * kWidth)
        weigh_rows<4>(in + x, stride, taps.weights, out + x);
      for (; x + 2 * kWidth <= width; x += 2 * kWidth)
        weigh_rows<2>(in + x, stride, taps.weights, out + x);
      for (; x + kWidth <= width; x += kWidth) weigh_rows<1>(in + x, stride, taps.weights, out + x);
      if (x < width) {
        std::array<float, kWidth> last;
        weigh_rows<1>(in + x, stride, taps.weights, last.data());
        std::copy_n(last.data(), width - x, out + x);
      }
      out += width;
    }
  }
}

}  // namespace
}  // namespace saliency::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saliency {

HWY_EXPORT(filter_columns);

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
    SALIENCY_DISPATCH(filter_columns)(from, down_, between_.row(0), between_.stride());
    filter_rows(between_, to);
  } else {
    filter_rows(from, between_);
    to.reshape(output_, between_.channels());
    SALIENCY_DISPATCH(filter_columns)(between_, down_, to.row(0), to.stride());
  }
}

void Resampler::apply(const Planes& from, std::span<float> to) {
  filter_rows(from, between_);
  SALIENCY_DISPATCH(filter_columns)(between_, down_, to.data(), output_.width);
}

}  // namespace saliency
#endif
