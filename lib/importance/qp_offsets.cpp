// SPDX-License-Identifier: LGPL-2.1-or-later

#include "importance/qp_offsets.h"

#include <cmath>
#include <numbers>

#include "core/plane_math.h"

namespace saliency {
namespace {

constexpr float kLog2OfE = std::numbers::log2e_v<float>;

// Quantiser steps for each doubling of the hedged density. More moves more bits to where people
// look.
constexpr float kStepsPerDoubling = 3.7F;
// The same for a region, whose density is not hedged.
constexpr float kRegionStepsPerDoubling = 2.8F;
// Added to the density before its logarithm. More spares the places where no one is said to look.
constexpr float kFloor = 0.01F;
// The map is raised to the power certainty^-kLevelling, within these bounds. More levelling makes
// the offsets of vague maps and of sure ones more alike.
constexpr float kLevelling = 0.45F;
constexpr float kLeastPower = 0.6F;
constexpr float kMostPower = 2;
// The share of the density that is blurred widely. More loses less where the map is wrong, and
// gains less where it is right.
constexpr float kSpreadShare = 0.57F;
// The sigma of that blur, as a share of the square root of the frame's area.
constexpr double kSpreadSigma = 0.16;
// A map with less certainty than this, in bits, is nearly flat; what does not follow from its shape
// fades out with it.
constexpr float kVagueCertainty = 0.25F;

// The encoders coarsen a block whose variance is above this power of 2, as detail hides errors.
constexpr float kMaskingFromDoublings = 6.4F;
// The share of that which is undone, lest it pile up with attention's offsets. More keeps outlines
// sharper, and smooth areas less so.
constexpr float kUnmasking = 0.7F;

// A shield rises from none to full between these chances of a face, and of text. Lower ones miss
// less, and shield more of what is neither.
constexpr std::array<std::array<float, 2>, kLabelNames.size()> kShieldChances{
    {{0.25F, 0.45F}, {0.15F, 0.35F}}};
// Lettering that is too small for the model is found by its sharpness, which little else has. A
// shield rises between these values of the sharpest of a block and its neighbours.
constexpr std::array kLetteringSharpness{1800.F, 2600.F};
// A block that holds only the ends of letters still has this much.
constexpr float kLeastLetterSharpness = 200;

// The time constant of the offsets. Longer keeps the quality steadier, and trails a moving subject.
constexpr double kSettleSeconds = 0.08;
// A shield rises at once, and falls with this time constant, so that an unsure one does not pulse.
constexpr double kShieldSeconds = 0.15;
// A map that reaches this share of a side is taken to end with the frame.
constexpr double kFrameEdge = 0.999;
// Keeps the blur finite far from a small map.
constexpr float kLeastCoverage = 1e-3F;
// A smaller offset is rounding error, or what is left after a fade, and becomes 0.
constexpr float kNegligibleOffset = 1e-3F;

float ramp(float value, const std::array<float, 2>& ends) {
  return std::clamp((value - ends[0]) / (ends[1] - ends[0]), 0.F, 1.F);
}

// From 0 to 1, how much a block looks like lettering.
float lettering_at(const Planes& sharpness, int x, int y) {
  if (sharpness.at(x, y) < kLeastLetterSharpness) return 0;
  float sharpest = 0;
  for_each_cell({3, 3}, [&](int across, int down) {
    const int column = std::clamp(x + across - 1, 0, sharpness.width() - 1);
    sharpest = std::max(sharpest, sharpness.clamped_row(y + down - 1)[column]);
  });
  return ramp(sharpest, kLetteringSharpness);
}

// to = combine(to, from), block by block.
template <typename Combine>
void merge(Planes& to, const Planes& from, const Combine& combine) {
  for (int y = 0; y < to.height(); ++y)
    std::ranges::transform(to.line(y), from.line(y), to.row(y), combine);
}

// The mean of `values` under `weights`, which are not all zero.
float mean_under(const Planes& weights, const Planes& values, Planes& scratch) {
  scratch = values;
  modulate(scratch, weights);
  return moments(scratch).mean / moments(weights).mean;
}

// The last blocks reach beyond the frame. A map that ends with the frame is stretched to them.
Area area_among_blocks(const Area& in_frame, Size frame, Size blocks) {
  constexpr int kBlock = QpOffsets::kBlock;
  Area area = in_frame.relative_to(Area::of({0, 0, blocks.width * kBlock, blocks.height * kBlock},
                                            {0, 0, frame.width, frame.height}));
  if (in_frame.right > kFrameEdge) area.right = std::max(area.right, 1.0);
  if (in_frame.bottom > kFrameEdge) area.bottom = std::max(area.bottom, 1.0);
  return area;
}

}  // namespace

float qp_offset(float density) {
  return std::clamp(-kRegionStepsPerDoubling * std::log2((density + kFloor) / (1 + kFloor)),
                    QpOffsets::kLowest, QpOffsets::kHighest);
}

void QpOffsets::hedge(const Planes& map, float certainty, const Area& area, Size blocks) {
  cells_ = map;
  take_logarithm(cells_);
  rescale(cells_, std::clamp(std::pow(certainty, -kLevelling), kLeastPower, kMostPower));
  exponentiate(cells_);
  normalise_mean(cells_);
  sampler_.sample(cells_, area, blocks, wanted_);
  // The blur is of what the map covers, so that black bars do not darken its edges.
  const double sigma = kSpreadSigma * std::sqrt(blocks.area());
  scratch_ = wanted_;
  spreader_.blur(scratch_, sigma);
  blurred_ = coverage_;
  spreader_.blur(blurred_, sigma);
  merge(scratch_, blurred_,
        [](float density, float covered) { return density / std::max(covered, kLeastCoverage); });
  blend(wanted_, 1 - kSpreadShare, scratch_, kSpreadShare);
}

void QpOffsets::shield(const Density& density, const Area& area) {
  // Beyond the map lie black bars, which cost nothing, and any subtitles in them.
  wanted_shields_.reshape(wanted_.size());
  for_each_cell(wanted_.size(), [&](int x, int y) {
    wanted_shields_.at(x, y) =
        coverage_.at(x, y) < kFrameEdge ? 1 : lettering_at(contrast_.sharpness, x, y);
  });
  for (size_t label = 0; label < kLabelNames.size(); ++label) {
    if (density.labels[label].empty()) continue;
    sampler_.sample(density.labels[label], area, wanted_.size(), scratch_);
    merge(wanted_shields_, scratch_, [label](float shield, float chance) {
      return std::max(shield, ramp(chance, kShieldChances[label]));
    });
  }
}

void QpOffsets::plan(const Density& density, const Luma& luma, const Response& response) {
  const Size blocks = blocks_over(luma.size, kBlock);
  const Area area = area_among_blocks(density.area, luma.size, blocks);
  sampler_.sample(density.values, area, blocks, attention_);
  cells_.reshape(density.values.size());
  cells_.fill(1);
  sampler_.sample(cells_, area, blocks, coverage_);
  measure_contrast(luma, contrast_);

  // The Kullback-Leibler divergence, in bits.
  cells_ = density.values;
  take_logarithm(cells_);
  const float certainty = std::max(kLog2OfE * mean_under(density.values, cells_, scratch_), 0.F);
  const float presence = std::min(certainty / kVagueCertainty, 1.F);

  hedge(density.values, certainty, area, blocks);
  rescale(wanted_, 1, kFloor);
  take_logarithm(wanted_);
  take_logarithm(contrast_.variance);
  merge(wanted_, contrast_.variance, [&](float log_density, float log_variance) {
    const float doublings = kLog2OfE * log_variance;
    return -kStepsPerDoubling * kLog2OfE * log_density -
           presence * kUnmasking * response.masking *
               std::max(doublings - kMaskingFromDoublings, 0.F);
  });
  // A map that lies in view may still give all its attention to what is cropped off.
  normalise_mean(attention_);
  rescale(wanted_, 1, presence * response.anchor - mean_under(attention_, wanted_, scratch_));
  shield(density, area);
}

const OffsetGrid& QpOffsets::update(const Density* density, const Luma& luma, double strength,
                                    const Response& response, Step step) {
  const Size blocks = blocks_over(luma.size, kBlock);
  if (density != nullptr) {
    plan(*density, luma, response);
  } else {
    wanted_.reshape(blocks);
    wanted_.fill(0);
    wanted_shields_ = wanted_;
  }
  const bool afresh = step.new_shot || smoothed_.size() != blocks;
  if (afresh) {
    smoothed_ = wanted_;
    grid_.side = kBlock;
    grid_.shields = wanted_shields_;
  }

  const auto kept = [&](double seconds) {
    return afresh ? 0 : static_cast<float>(std::exp(-step.seconds / seconds));
  };
  merge(smoothed_, wanted_, [&, keep = kept(kSettleSeconds)](float last, float wanted) {
    const float offset = keep * last + (1 - keep) * std::clamp(wanted, kLowest, response.highest);
    return std::abs(offset) < kNegligibleOffset ? 0 : offset;
  });
  merge(grid_.shields, wanted_shields_, [keep = kept(kShieldSeconds)](float last, float wanted) {
    return std::max(last < kNegligibleOffset ? 0 : keep * last, wanted);
  });
  grid_.offsets = smoothed_;
  rescale(grid_.offsets, static_cast<float>(strength));
  grid_.apply_shields();
  return grid_;
}

}  // namespace saliency
