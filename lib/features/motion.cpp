// SPDX-License-Identifier: LGPL-2.1-or-later

#include "features/motion.h"

#include "core/plane_math.h"
#include "features/pixels.h"

namespace saliency {

const std::vector<Planes>& Motion::update(const Planes& detail, std::optional<double> elapsed,
                                          int scales) {
  scales_.resize(scales);
  reducers_.resize(scales);
  Planes& finest = scales_[0];
  finest.reshape({detail.width() / kPatchSide, detail.height() / kPatchSide}, kChannels);
  if (elapsed && previous_.size() == detail.size()) {
    cell_differences(detail, previous_, change_);
    // Beyond these times the change no longer grows in proportion.
    rescale(change_, static_cast<float>(1 / (30 * std::clamp(*elapsed, 1.0 / 60, 1.0 / 10))));
    const float usual = moments(change_).mean + 0.004F;
    for (int y = 0; y < finest.height(); ++y) {
      std::ranges::transform(change_.line(y), finest.row(y, 0),
                             [=](float d) { return d / (d + usual); });
      std::ranges::transform(change_.line(y), finest.row(y, 1),
                             [](float d) { return d / (d + 0.04F); });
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
