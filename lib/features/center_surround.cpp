// SPDX-License-Identifier: LGPL-2.1-or-later

#include "features/center_surround.h"

#include <cmath>
#include <numbers>
#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "features/center_surround.cpp"
#include <hwy/foreach_target.h>

#include "core/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace saliency::HWY_NAMESPACE {
namespace {

// Colour differences are divided by the brightest of R, G and B, but by at least this. More damps
// the noisy hues of dark pixels.
constexpr float kLeastBrightness = 0.1F;
// Added to a contrast map's maximum before dividing by it. More damps noise, and faint contrast.
constexpr float kContrastFloor = 0.02F;
// A local maximum below this share of the range does not count as a rival to the highest.
constexpr float kLeastPeak = 0.1F;

void opponents(const Planes& rgb, Planes& to, int first) {
  const size_t pitch = rgb.pitch();
  const float* in = rgb.row(0);
  float* out = to.row(0, first);
  for (size_t i = 0; i < pitch; i += kWidth) {
    const Vf red = load(in + i);
    const Vf green = load(in + pitch + i);
    const Vf blue = load(in + 2 * pitch + i);
    const Vf scale =
        splat(1) / hn::Max(hn::Max(red, green), hn::Max(blue, splat(kLeastBrightness)));
    store((red - green) * scale, out + i);
    store((blue - hn::Min(red, green)) * scale, out + pitch + i);
    store((red + green + blue) * splat(1.F / 3), out + 2 * pitch + i);
  }
}

// `padded` is the intensity with two more columns on each side. `kernels` are even and odd in turn.
void gabor_energy(const Planes& padded, const std::array<std::array<float, 25>, 8>& kernels,
                  Planes& channels) {
  for (int y = 0; y < channels.height(); ++y) {
    std::array<const float*, 5> rows{};
    for (int r = 0; r < 5; ++r) rows[r] = padded.clamped_row(y + r - 2);
    for (int x = 0; x < channels.width(); x += kWidth) {
      std::array<Vf, 8> sums;
      SALIENCY_UNROLL
      for (int k = 0; k < 8; ++k) sums[k] = load(rows[2] + x + 2) * splat(kernels[k][12]);
      // Taps opposite each other have the same weight, or its negative.
      SALIENCY_UNROLL
      for (int tap = 0; tap < 12; ++tap) {
        const Vf a = load(rows[tap / 5] + x + tap % 5);
        const Vf b = load(rows[4 - tap / 5] + x + 4 - tap % 5);
        SALIENCY_UNROLL
        for (int k = 0; k < 8; ++k) {
          sums[k] = hn::MulAdd(k % 2 == 0 ? a + b : a - b, splat(kernels[k][tap]), sums[k]);
        }
      }
      SALIENCY_UNROLL
      for (int k = 0; k < 8; k += 2) {
        store(hn::Sqrt(hn::MulAdd(sums[k], sums[k], sums[k + 1] * sums[k + 1])),
              channels.row(y, kColourChannels + k / 2) + x);
      }
    }
  }
}

// The mean of the local maxima above `least`, leaving out the highest. `map` has a zero border.
float mean_other_peak(const float* map, ptrdiff_t stride, Size size, float least, float highest) {
  Vf sum = splat(0);
  Vf count = splat(0);
  const auto across = [](const float* at) { return hn::Max(load(at - 1), load(at + 1)); };
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; x += kWidth) {
      const float* at = map + y * stride + x;
      // Of equal neighbours the last counts, so that a plateau is one peak.
      const Vf earlier = hn::Max(hn::Max(across(at - stride), load(at - stride)), load(at - 1));
      const Vf later = hn::Max(hn::Max(across(at + stride), load(at + stride)), load(at + 1));
      const Vf value = load(at);
      const auto peak = hn::And(value >= earlier, value > hn::Max(later, splat(least)));
      sum = sum + hn::IfThenElseZero(peak, value);
      count = count + hn::IfThenElseZero(peak, splat(1));
    }
  }
  const float others = lane_sum(count) - 1;
  return others >= 1 ? (lane_sum(sum) - highest) / others : 0;
}

void contrast(const Planes& center, const Planes& surround, Planes& to, int first,
              Planes& scratch) {
  const auto [width, height] = center.size();
  // The map gets a border of zeros. Each row's right border is the left border of the next row, so
  // one row is added above and two below.
  scratch.reshape({center.stride() + kLanes, height + 3});
  scratch.fill(0);
  const ptrdiff_t stride = scratch.stride();
  float* map = scratch.row(1) + kLanes;
  for (int channel = 0; channel < center.channels(); ++channel) {
    Vf top = splat(0);
    for (int y = 0; y < height; ++y) {
      const float* near = center.row(y, channel);
      const float* far = surround.row(y, channel);
      for (int x = 0; x < width; x += kWidth) {
        const Vf value = hn::Abs(load_within(near, x, width) - load_within(far, x, width));
        store(value, map + y * stride + x);
        top = hn::Max(top, value);
      }
    }
    const float highest = lane_max(top);
    const float range = highest + kContrastFloor;
    const float gap =
        1 - mean_other_peak(map, stride, center.size(), kLeastPeak * range, highest) / range;
    for (int y = 0; y < height; ++y) {
      float* out = to.row(y, first + channel);
      for (int x = 0; x < width; x += kWidth) {
        store(load(map + y * stride + x) * splat(gap * gap / range), out + x);
      }
    }
  }
}

}  // namespace
}  // namespace saliency::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saliency {

HWY_EXPORT(opponents);
HWY_EXPORT(gabor_energy);
HWY_EXPORT(contrast);

void opponent_colours(const Planes& rgb, Planes& to, int first) {
  SALIENCY_DISPATCH(opponents)(rgb, to, first);
}

std::array<float, 25> gabor_kernel(int orientation, bool odd) {
  using std::numbers::pi;
  constexpr double kWindowSpread = 3.0;  // 2 sigma^2. More is sharper in angle, and less in place.
  std::array<double, 25> window{};
  std::array<double, 25> wave{};
  for (int row = 0; row < 5; ++row) {
    for (int column = 0; column < 5; ++column) {
      const int x = column - 2;
      const int y = row - 2;
      const double phase =
          pi / 2 * (x * std::sin(orientation * pi / 4) + y * std::cos(orientation * pi / 4));
      window[row * 5 + column] = std::exp(-(x * x + y * y) / kWindowSpread);
      wave[row * 5 + column] = odd ? std::sin(phase) : std::cos(phase);
    }
  }
  const double total = std::accumulate(window.begin(), window.end(), 0.0);
  const double mean = std::inner_product(window.begin(), window.end(), wave.begin(), 0.0) / total;
  std::array<float, 25> kernel{};
  for (size_t i = 0; i < kernel.size(); ++i) {
    kernel[i] = static_cast<float>(window[i] * (wave[i] - mean) / total);
  }
  return kernel;
}

void itti_channels(const Planes& rgb, Planes& channels, Planes& scratch) {
  static const auto kernels = [] {
    std::array<std::array<float, 25>, 8> all{};
    for (int k = 0; k < 8; ++k) all[k] = gabor_kernel(k / 2, k % 2 == 1);
    return all;
  }();
  channels.reshape(rgb.size(), kIttiChannels);
  opponent_colours(rgb, channels, 0);
  scratch.reshape({rgb.width() + 4, rgb.height()});
  for (int y = 0; y < rgb.height(); ++y) {
    const auto intensity = channels.line(y, 2);
    float* out = std::fill_n(scratch.row(y), 2, intensity.front());
    std::fill_n(std::ranges::copy(intensity, out).out, 2, intensity.back());
  }
  SALIENCY_DISPATCH(gabor_energy)(scratch, kernels, channels);
}

void normalised_contrast(const Planes& center, const Planes& surround, Planes& to, int first,
                         Planes& scratch) {
  SALIENCY_DISPATCH(contrast)(center, surround, to, first, scratch);
}

void CenterSurround::compute(std::span<const Planes> pyramid, std::span<Planes> scales, int first) {
  levels_.resize(pyramid.size());
  enlargers_.resize(2 * scales.size());
  for (size_t level = 0; level < pyramid.size(); ++level) {
    itti_channels(pyramid[level], levels_[level], scratch_);
  }
  for (size_t scale = 0; scale < scales.size(); ++scale) {
    for (int far = 0; far < 2; ++far) {
      enlargers_[2 * scale + far].resize(levels_[scale + 2 + far], scales[scale].size(), surround_);
      normalised_contrast(levels_[scale], surround_, scales[scale], first + far * kIttiChannels,
                          scratch_);
    }
  }
}

}  // namespace saliency
#endif
