// SPDX-License-Identifier: LGPL-2.1-or-later

#include "importance/qp_offsets.h"

#include <cmath>
#include <numbers>

#include "core/plane_math.h"

namespace saliency {
namespace {

// Quantiser steps for each doubling of the density. More moves more bits to where people look.
constexpr float kStepsPerDoubling = 2.8F;
// Added to the density before its logarithm. More spares the places where no one is said to look.
constexpr float kFloor = 0.02F;
// The share of the density that is blurred widely. More loses less where the map is wrong, and
// gains less where it is right.
constexpr float kSpreadShare = 0.48F;
// The sigma of that blur, as a share of the square root of the frame's area.
constexpr double kSpreadSigma = 0.16;
// The sigma of the offsets' blur, in blocks. More softens steps in quality, and flattens peaks.
constexpr double kBlurBlocks = 0.6;
// The time constant of the offsets. Longer keeps the quality steadier, and trails a moving subject.
constexpr double kSettleSeconds = 0.15;
// A map that reaches this share of a side is taken to end with the frame.
constexpr double kFrameEdge = 0.999;
// A smaller offset is rounding error, or what is left after a fade, and becomes 0.
constexpr float kNegligibleOffset = 1e-4F;

float offset_from_log(float log_share) {
  return std::clamp(-kStepsPerDoubling / std::numbers::ln2_v<float> * log_share, QpOffsets::kLowest,
                    QpOffsets::kHighest);
}

}  // namespace

float qp_offset(float density) {
  return offset_from_log(std::log((density + kFloor) / (1 + kFloor)));
}

std::span<const float> QpOffsets::update(const Density* density, Size size, double strength,
                                         Step step) {
  const Size blocks{(size.width + kBlock - 1) / kBlock, (size.height + kBlock - 1) / kBlock};
  if (density != nullptr) {
    // The last blocks reach beyond the frame. A map that ends with the frame is stretched to them.
    const Area grid = Area::of({0, 0, blocks.width * kBlock, blocks.height * kBlock},
                               {0, 0, size.width, size.height});
    Area area = density->area.relative_to(grid);
    if (density->area.right > kFrameEdge) area.right = std::max(area.right, 1.0);
    if (density->area.bottom > kFrameEdge) area.bottom = std::max(area.bottom, 1.0);
    sampler_.sample(density->values, area, blocks, wanted_);
    spread_ = wanted_;
    spreader_.blur(spread_, kSpreadSigma * std::sqrt(blocks.area()));
    blend(wanted_, 1 - kSpreadShare, spread_, kSpreadShare);
    rescale(wanted_, 1 / (1 + kFloor), kFloor / (1 + kFloor));
    take_logarithm(wanted_);
    for (int y = 0; y < blocks.height; ++y)
      std::ranges::transform(wanted_.line(y), wanted_.row(y), offset_from_log);
    blurrer_.blur(wanted_, kBlurBlocks);
  } else {
    wanted_.reshape(blocks);
    wanted_.fill(0);
  }

  if (!step.new_shot && smoothed_.size() == blocks) {
    const auto keep = static_cast<float>(std::exp(-step.seconds / kSettleSeconds));
    blend(smoothed_, keep, wanted_, 1 - keep);
  } else {
    smoothed_ = wanted_;
  }
  offsets_.resize(blocks.area());
  auto out = offsets_.begin();
  for (int y = 0; y < blocks.height; ++y) {
    for (float& offset : smoothed_.line(y)) {
      if (std::abs(offset) < kNegligibleOffset) offset = 0;
      *out++ = static_cast<float>(strength) * offset;
    }
  }
  return offsets_;
}

}  // namespace saliency
