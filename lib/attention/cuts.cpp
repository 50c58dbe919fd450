// SPDX-License-Identifier: LGPL-2.1-or-later

#include "attention/cuts.h"

#include <cmath>
#include <utility>

#include "core/plane_math.h"

namespace saliency {
namespace {

constexpr Size kThumbnail{48, 27};

// A cut changes at least this share of the picture's variation, and far more than frames lately
// did.
constexpr float kLeastChange = 0.3F;
constexpr float kSuddenness = 2.5F;

// The contrast, between thumbnail cells, over which a picture goes from featureless to real.
constexpr float kFaint = 0.02F;
constexpr float kClear = 0.05F;

// Turns R, G, B into brightness and two colour differences. These are weakened, as in the eye,
// because sensors are noisiest in them.
void decorrelate(Planes& planes) {
  float* red = planes.row(0, 0);
  float* green = planes.row(0, 1);
  float* blue = planes.row(0, 2);
  for (size_t i = 0, end = planes.pitch(); i < end; ++i) {
    const float luma = 0.3F * red[i] + 0.59F * green[i] + 0.11F * blue[i];
    green[i] = 0.35F * (red[i] - luma);
    blue[i] = 0.3F * (blue[i] - luma);
    red[i] = luma;
  }
}

}  // namespace

bool CutDetector::update(const Planes& rgb, double elapsed) {
  std::swap(thumbnail_, previous_);
  shrinker_.resize(rgb, kThumbnail, thumbnail_);
  decorrelate(thumbnail_);

  float contrast = 0;
  float spread = 0;
  for (int c = 0; c < 3; ++c) {
    const Moments values = moments(thumbnail_, c);
    contrast = std::max(contrast, values.highest - values.lowest);
    spread += values.deviation * values.deviation;
  }
  substance_ = std::clamp((contrast - kFaint) / (kClear - kFaint), 0.F, 1.F);
  const float both_spreads = spread + std::exchange(previous_spread_, spread);
  if (elapsed <= 0 || previous_.channels() == 0) {
    recent_change_ = 0;
    return true;
  }

  float difference = 0;
  std::transform(previous_.row(0), previous_.row(0, 3), thumbnail_.row(0), previous_.row(0),
                 std::minus{});
  for (int c = 0; c < 3; ++c) {
    const Moments values = moments(previous_, c);
    difference += values.deviation * values.deviation + 0.25F * values.mean * values.mean;
  }
  // 0 for the same picture, and about 1 for unrelated ones.
  const float change = std::min(difference / (both_spreads + 1e-4F), 1.F);
  const bool cut =
      change > kLeastChange && (change > kSuddenness * recent_change_ || change > 0.8F);
  // A cut counts for little here, so that a second one soon after is still found.
  recent_change_ +=
      ((cut ? std::min(change, recent_change_ + 0.15F) : change) - recent_change_) / 2;
  return cut;
}

}  // namespace saliency
