// SPDX-License-Identifier: LGPL-2.1-or-later

#include "svtav1/segments.h"

#include <cmath>

#include "core/plane_math.h"

namespace saliency::gst {
namespace {

constexpr int kSegments = 8;
constexpr float kHighestIndex = 255;
// The least distance between segments, in steps. Less follows the offsets more closely, and spends
// more on saying which segment a block is in.
constexpr float kLeastSpacing = 4;
// The index is far lower on key frames, where going down by a whole step would cost too much.
constexpr float kShareOfFinerSteps = 0.5F;

}  // namespace

float index_per_step(const EbSvtAv1EncConfiguration& configuration) {
  // The step size doubles over about 42 of a high index. At a low one it is nearly proportional to
  // it.
  constexpr float kAtHighIndex = 7;
  constexpr float kPerQuantiser = 0.2F;
  constexpr float kLeast = 1;
  return std::clamp(kPerQuantiser * static_cast<float>(configuration.qp), kLeast, kAtHighIndex);
}

SegmentMap::SegmentMap(const OffsetGrid& grid, float index_per_step) {
  // The segments lie evenly, with one at 0, so that a shielded block is never rounded up. The first
  // is the coarsest and is not negative: SVT-AV1 falls back towards it from an index below 1.
  const Moments found = moments(grid.offsets);
  const float lowest = std::min(found.lowest, 0.F);
  const float highest = std::max(found.highest, 0.F);
  const float spacing = std::max(kLeastSpacing, (highest - lowest) / (kSegments - 1));
  const auto level = [spacing](float offset) {
    return static_cast<int>(std::lround(offset / spacing));
  };
  const int top = level(highest);
  const int last = std::min(top - level(lowest), kSegments - 1);
  event_.max_seg_id = static_cast<int8_t>(last);
  for (int segment = 0; segment <= last; ++segment) {
    const float steps = static_cast<float>(top - segment) * spacing;
    event_.seg_qp[segment] = static_cast<int16_t>(std::lround(
        std::min(index_per_step * std::max(steps, kShareOfFinerSteps * steps), kHighestIndex)));
  }
  for_each_cell(grid.offsets.size(), [&](int x, int y) {
    segments_.push_back(std::min(top - level(grid.offsets.at(x, y)), last));
  });
  event_.b64_seg_map = segments_.data();
}

}  // namespace saliency::gst
