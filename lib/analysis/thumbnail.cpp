// SPDX-License-Identifier: LGPL-2.1-or-later

#include "analysis/thumbnail.h"

#include "core/plane_math.h"
#include "image/colour.h"

namespace saliency {
namespace {

// The colour differences are weakened, as in the eye, because sensors are noisiest in them.
constexpr float kRedWeight = 0.35F;
constexpr float kBlueWeight = 0.3F;

// The contrast between cells over which a picture goes from featureless to clear.
constexpr float kFaint = 0.02F;
constexpr float kClear = 0.05F;

}  // namespace

void ThumbnailMaker::make(Picture& picture) {
  Planes& thumbnail = picture.thumbnail;
  colour_resizer_.resize(picture.rgb, kThumbnailSize, thumbnail);
  float* red = thumbnail.row(0, 0);
  float* green = thumbnail.row(0, 1);
  float* blue = thumbnail.row(0, 2);
  for (size_t i = 0, end = thumbnail.pitch(); i < end; ++i) {
    const float luma =
        kLumaWeights[0] * red[i] + kLumaWeights[1] * green[i] + kLumaWeights[2] * blue[i];
    green[i] = kRedWeight * (red[i] - luma);
    blue[i] = kBlueWeight * (blue[i] - luma);
    red[i] = luma;
  }
  // A small model's colour planes are too coarse to show the edges that cuts are found by.
  if (picture.rgb.size().area() >= kThumbnailSize.area()) return;
  luma_resizer_.resize(picture.luma, kThumbnailSize, luma_);
  std::copy_n(luma_.row(0), luma_.pitch(), thumbnail.row(0));
}

float visibility(const Planes& thumbnail) {
  float contrast = 0;
  for (int channel = 0; channel < thumbnail.channels(); ++channel) {
    const Moments values = moments(thumbnail, channel);
    contrast = std::max(contrast, values.highest - values.lowest);
  }
  return std::clamp((contrast - kFaint) / (kClear - kFaint), 0.F, 1.F);
}

}  // namespace saliency
