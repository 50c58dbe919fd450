// SPDX-License-Identifier: LGPL-2.1-or-later

#include "image/colour.h"

#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "image/colour.cpp"
#include <hwy/foreach_target.h>

#include "core/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace saliency::HWY_NAMESPACE {
namespace {

// Multiplies each pixel by a 3x3 matrix and clips it to 0..1. With `squared`, the matrix acts on
// the squares of the values, which stand in for linear light.
void mix_channels(const std::array<float, 9>& matrix, bool squared, Planes& planes) {
  const size_t pitch = planes.pitch();
  float* values = planes.row(0);
  for (size_t i = 0; i < pitch; i += kWidth) {
    std::array<Vf, 3> in;
    for (size_t c = 0; c < 3; ++c) {
      in[c] = load(values + c * pitch + i);
      if (squared) in[c] = in[c] * in[c];
    }
    for (size_t c = 0; c < 3; ++c) {
      Vf sum = splat(0);
      for (size_t k = 0; k < 3; ++k) sum = hn::MulAdd(in[k], splat(matrix[3 * c + k]), sum);
      sum = hn::Clamp(sum, splat(0), splat(1));
      store(squared ? hn::Sqrt(sum) : sum, values + c * pitch + i);
    }
  }
}

void look_up(std::span<const float> table, Planes& planes) {
  const auto last = static_cast<int>(table.size() - 1);
  float* values = planes.row(0);
  for (size_t i = 0, end = planes.pitch() * planes.channels(); i < end; i += kWidth) {
    const Vi index = hn::NearestInt(load(values + i) * splat(static_cast<float>(last)));
    store(
        hn::GatherIndex(kF32, table.data(), hn::Clamp(index, hn::Zero(kI32), hn::Set(kI32, last))),
        values + i);
  }
}

}  // namespace
}  // namespace saliency::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saliency {
namespace {

HWY_EXPORT(mix_channels);
HWY_EXPORT(look_up);

// A tone curve from an HDR signal to an SDR one, as a table with 12 bits of input.
using Curve = std::array<float, 4096>;

// Display light in cd/m2, from BT.2100; HLG on its nominal display of 1000 cd/m2.
double light_of(Transfer transfer, double signal) {
  if (transfer == Transfer::kPq) {
    const double root = std::pow(signal, 1 / 78.84375);
    return 10000 * std::pow(std::max(root - 0.8359375, 0.0) / (18.8515625 - 18.6875 * root),
                            1 / 0.1593017578125);
  }
  const double scene = signal <= 0.5
                           ? signal * signal / 3
                           : (std::exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12;
  return 1000 * std::pow(scene, 1.2);
}

Curve make_curve(Transfer transfer) {
  // Highlights roll off above this SDR value. More keeps mid-tones true, and flattens highlights.
  constexpr double kKnee = 0.85;
  constexpr int kReferenceWhite = 203;  // In cd/m2, from BT.2408.
  constexpr double kSdrGamma = 2.4;     // From BT.1886.
  Curve curve{};
  for (size_t i = 0; i < curve.size(); ++i) {
    const double light = light_of(transfer, static_cast<double>(i) / (curve.size() - 1));
    const double value = std::pow(light / kReferenceWhite, 1 / kSdrGamma);
    const double over = std::max(value - kKnee, 0.0) / (1 - kKnee);
    curve[i] = static_cast<float>(std::min(value, kKnee) + (1 - kKnee) * std::tanh(over));
  }
  return curve;
}

const Curve& curve_of(Transfer transfer) {
  static const Curve pq = make_curve(Transfer::kPq);
  static const Curve hlg = make_curve(Transfer::kHlg);
  return transfer == Transfer::kPq ? pq : hlg;
}

}  // namespace

void ycbcr_to_rgb(const Colorimetry& colorimetry, Planes& planes) {
  const float red = 2 - 2 * colorimetry.kr;
  const float blue = 2 - 2 * colorimetry.kb;
  const float kg = 1 - colorimetry.kr - colorimetry.kb;
  const std::array<float, 9> matrix{
      1, 0, red, 1, -blue * colorimetry.kb / kg, -red * colorimetry.kr / kg, 1, blue, 0};
  SALIENCY_DISPATCH(mix_channels)(matrix, false, planes);
}

void to_sdr(const Colorimetry& colorimetry, Planes& planes) {
  if (colorimetry.transfer != Transfer::kSdr) {
    SALIENCY_DISPATCH(look_up)(curve_of(colorimetry.transfer), planes);
  }
  if (colorimetry.bt2020_primaries && planes.channels() == 3) {
    constexpr std::array<float, 9> kTo709{1.6605F,  -0.5876F, -0.0728F, -0.1246F, 1.1329F,
                                          -0.0083F, -0.0182F, -0.1006F, 1.1187F};  // BT.2407
    SALIENCY_DISPATCH(mix_channels)(kTo709, true, planes);
  }
}

float from_sdr(Transfer transfer, float sdr) {
  if (transfer == Transfer::kSdr) return sdr;
  const Curve& curve = curve_of(transfer);
  constexpr float kWhite = 0.965F;  // Where the curve puts reference white.
  const auto index =
      std::lower_bound(curve.begin(), curve.end(), std::min(sdr, kWhite)) - curve.begin();
  return static_cast<float>(index) / static_cast<float>(curve.size() - 1);
}

}  // namespace saliency
#endif
