// SPDX-License-Identifier: LGPL-2.1-or-later

#include "features/motion.h"

#include "core/plane_math.h"
#include "features/pixels.h"

namespace saliency {
namespace {

// Changes are scaled to what they would be at this many frames a second.
constexpr int kReferenceRate = 30;
// Outside these intervals, in seconds, the change is not taken to grow in proportion to the time.
constexpr double kShortestInterval = 1.0 / 60;
constexpr double kLongestInterval = 1.0 / 10;
// Added to the mean change. More hides the noise of a still picture, and faint motion with it.
constexpr float kNoiseFloor = 0.004F;
// The change at which the second channel reaches a half. More tells fast motions apart better.
constexpr float kHalfSaturation = 0.04F;

}  // namespace

const std::vector<Planes>& Motion::update(const Planes& detail, std::optional<double> elapsed,
                                          int scales) {
  scales_.resize(scales);
  reducers_.resize(scales);
  Planes& finest = scales_[0];
  finest.reshape({detail.width() / kPatchSide, detail.height() / kPatchSide}, kChannels);
  if (elapsed && previous_.size() == detail.size()) {
    cell_differences(detail, previous_, change_);
    const double interval = std::clamp(*elapsed, kShortestInterval, kLongestInterval);
    rescale(change_, static_cast<float>(1 / (kReferenceRate * interval)));
    const float usual = moments(change_).mean + kNoiseFloor;
    for (int y = 0; y < finest.height(); ++y) {
      std::ranges::transform(change_.line(y), finest.row(y, 0),
                             [=](float d) { return d / (d + usual); });
      std::ranges::transform(change_.line(y), finest.row(y, 1),
                             [](float d) { return d / (d + kHalfSaturation); });
    }
  } else {
    finest.fill(0);
  }
  previous_ = detail;
  for (int scale = 1; scale < scales; ++scale)
    reducers_[scale].reduce(scales_[scale - 1], scales_[scale]);
  return scales_;
}

}  // namespace saliency
