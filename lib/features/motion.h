// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <optional>
#include <vector>

#include "core/planes.h"
#include "image/resampler.h"

namespace saliency {

/// Motion as an input to a model. With d a cell's mean absolute change of luma, scaled to a
/// thirtieth of a second, the channels are d / (d + mean(d) + 0.004), which picks out what moves
/// more than the rest, and d / (d + 0.04). Both are 0 for a still picture.
class Motion {
 public:
  static constexpr int kChannels = 2;

  /// `detail` is Features::detail. `elapsed` is the time since the last call in seconds; none if
  /// that picture has nothing to do with this one. Returns planes for each scale, finest first.
  const std::vector<Planes>& update(const Planes& detail, std::optional<double> elapsed,
                                    int scales);

 private:
  Planes previous_;
  Planes change_;
  std::vector<Planes> scales_;
  std::vector<Resampler> reducers_;
};

}  // namespace saliency
