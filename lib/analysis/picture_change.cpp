// SPDX-License-Identifier: LGPL-2.1-or-later

#include "analysis/picture_change.h"

#include <cmath>
#include <numbers>
#include <numeric>

#include "analysis/thumbnail.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "analysis/picture_change.cpp"
#include <hwy/foreach_target.h>

#include "core/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace saliency::HWY_NAMESPACE {
namespace {

// edges = edges / sqrt(energy + floor)
void divide_by_contrast(Planes& edges, const Planes& energy, float floor) {
  for (size_t i = 0, end = edges.pitch(); i < end; i += kWidth) {
    store(load(edges.row(0) + i) / hn::Sqrt(load(energy.row(0) + i) + splat(floor)),
          edges.row(0) + i);
  }
}

// Block matching with one block in each of kLanes lanes, so that all are searched at once. `before`
// has `reach` more cells on each side. Gives each block's least sum of squared differences.
void match_blocks(const float* before, const float* after, Size block, int reach, float* least) {
  const ptrdiff_t row = ptrdiff_t{block.width + 2 * reach} * kLanes;
  for (int lane = 0; lane < kLanes; lane += kWidth) {
    Vf best = splat(INFINITY);
    for (ptrdiff_t down = 0; down <= ptrdiff_t{2} * reach; ++down) {
      for (ptrdiff_t across = 0; across <= ptrdiff_t{2} * reach; ++across) {
        // The width is a multiple of four, and four sums keep the multipliers busy.
        std::array<Vf, 4> sums{splat(0), splat(0), splat(0), splat(0)};
        const float* cell = after + lane;
        for (ptrdiff_t y = 0; y < block.height; ++y) {
          const float* moved = before + (y + down) * row + across * kLanes + lane;
          for (int x = 0; x < block.width; x += 4) {
            SALIENCY_UNROLL
            for (Vf& sum : sums) {
              const Vf difference = load(cell) - load(moved);
              sum = hn::MulAdd(difference, difference, sum);
              cell += kLanes;
              moved += kLanes;
            }
          }
        }
        best = hn::Min(best, sums[0] + sums[1] + sums[2] + sums[3]);
      }
    }
    store(best, least + lane);
  }
}

// The sums of a^2 + b^2 and of (a - b)^2, over planes without padding.
std::array<float, 2> energies(const Planes& a, const Planes& b) {
  Vf both = splat(0);
  Vf difference = both;
  for (size_t i = 0, end = a.pitch(); i < end; i += kWidth) {
    const Vf first = load(a.row(0) + i);
    const Vf second = load(b.row(0) + i);
    both = hn::MulAdd(first, first, hn::MulAdd(second, second, both));
    difference = hn::MulAdd(first - second, first - second, difference);
  }
  return {lane_sum(both), lane_sum(difference)};
}

}  // namespace
}  // namespace saliency::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saliency {

HWY_EXPORT(divide_by_contrast);
HWY_EXPORT(match_blocks);
HWY_EXPORT(energies);

namespace {

constexpr Size kBlock{12, 9};
constexpr Size kBlocks{kThumbnailSize.width / kBlock.width, kThumbnailSize.height / kBlock.height};
static_assert(kBlocks.width * kBlocks.height <= kLanes && kThumbnailSize.width % kLanes == 0);

// The cells by which a block may move. More would follow faster pans, but fit more by chance.
constexpr int kReach = 3;

// Edges are the difference of two blurs, each under a triangle that reaches this many cells. A
// Gaussian of the same deviation would take twice the taps.
constexpr double kFineBlur = 1.33;
constexpr double kCoarseBlur = 5;

// Edges are not amplified beyond a share of the picture's mean energy, nor beyond a sensor's noise.
constexpr float kRelativeFloor = 0.1F;
constexpr float kNoiseLevel = 0.003F;
// The energy of a small spot. With it, a speck that appears on a plain wall is no new picture.
constexpr float kLeastEnergy = 20;
constexpr float kBlankContrast = 0.012F;

// A change so small is no cut however it is explained, which spares most frames the search.
constexpr float kNotWorthMoving = 0.02F;
constexpr float kNotWorthRelighting = 0.1F;

void blur(Planes& plane, double reach, Resampler& blurrer) {
  blurrer.apply(plane, plane.size(), plane, [reach](int cells, int) {
    Filter filter{cells, std::vector<Filter::Taps>(cells)};
    const auto taps = static_cast<int>(std::ceil(reach)) - 1;
    const double total = reach * (2 * taps + 1) - taps * (taps + 1);
    for (int i = 0; i < cells; ++i) {
      for (int k = -taps; k <= taps; ++k)
        filter.outputs[i].add(std::clamp(i + k, 0, cells - 1),
                              static_cast<float>((reach - std::abs(k)) / total));
    }
    return filter;
  });
}

// Rearranges a plane for match_blocks(). What lies outside it is 0.
void gather_blocks(const Planes& edges, int margin, Buffer<float>& lanes) {
  const Size padded{kBlock.width + 2 * margin, kBlock.height + 2 * margin};
  lanes.assign(padded.area() * kLanes, 0);
  for (int block = 0; block < kBlocks.width * kBlocks.height; ++block) {
    const int left = block % kBlocks.width * kBlock.width - margin;
    const int top = block / kBlocks.width * kBlock.height - margin;
    const int right = std::min(left + padded.width, edges.width());
    for (int y = std::max(top, 0); y < std::min(top + padded.height, edges.height()); ++y) {
      const float* from = edges.row(y);
      float* to = lanes.data() + ptrdiff_t{y - top} * padded.width * kLanes + block;
      for (int x = std::max(left, 0); x < right; ++x) to[ptrdiff_t{x - left} * kLanes] = from[x];
    }
  }
}

// Each cell counts towards the hues within 45 degrees of its own, by its saturation.
std::array<float, Signature::kHues> hues_of(const Planes& thumbnail, float contrast) {
  constexpr int kEvery = 3;
  constexpr float kDiagonal = std::numbers::sqrt2_v<float> / 2;
  constexpr std::array kCosines{1.F, kDiagonal, 0.F, -kDiagonal, -1.F, -kDiagonal, 0.F, kDiagonal};
  constexpr std::array kSines{0.F, kDiagonal, 1.F, kDiagonal, 0.F, -kDiagonal, -1.F, -kDiagonal};
  std::array<float, Signature::kHues> hues{};
  float cells = 0;
  for (int y = 1; y < thumbnail.height(); y += kEvery) {
    for (int x = 1; x < thumbnail.width(); x += kEvery, ++cells) {
      const float red = thumbnail.at(x, y, 1);
      const float blue = thumbnail.at(x, y, 2);
      const float least = kDiagonal * std::sqrt(red * red + blue * blue);
      for (int hue = 0; hue < Signature::kHues; ++hue) {
        const float excess = blue * kCosines[hue] + red * kSines[hue] - least;
        hues[hue] += (excess + std::abs(excess)) / 2;
      }
    }
  }
  // The hues of a nearly gray picture are noise, so they sum to less than 1.
  const float gray = cells * (0.0065F * contrast + 0.0003F);
  const float total = std::accumulate(hues.begin(), hues.end(), gray);
  for (float& hue : hues) hue /= total;
  return hues;
}

}  // namespace

bool Signature::blank() const {
  return levels.highest - levels.lowest < kBlankContrast;
}

void PictureComparer::find_edges(const Planes& luma, Planes& edges) {
  edges = surround_ = luma;
  blur(edges, kFineBlur, fine_blurrer_);
  blur(surround_, kCoarseBlur, coarse_blurrer_);
  blend(edges, 1, surround_, -1);
  surround_ = edges;
  modulate(surround_, edges);
  blur(surround_, kCoarseBlur, coarse_blurrer_);
  const float floor = kRelativeFloor * moments(surround_).mean + kNoiseLevel * kNoiseLevel;
  SALIENCY_DISPATCH(divide_by_contrast)(edges, surround_, floor);
}

void PictureComparer::sign(const Planes& thumbnail, Signature& signature) {
  signature.luma.reshape(kThumbnailSize);
  std::copy_n(thumbnail.row(0), thumbnail.pitch(), signature.luma.row(0));
  signature.levels = moments(signature.luma);
  find_edges(signature.luma, signature.edges);
  signature.hues = hues_of(thumbnail, signature.levels.deviation);
}

// Histogram matching: the edges of `luma` once its levels are those of `like`, rank for rank. What
// a flash has burnt out in one picture is then burnt out in the other too.
void PictureComparer::relight(const Planes& luma, const Planes& like, Planes& edges) {
  const auto cells = static_cast<int>(luma.pitch());
  sorted_.assign(like.row(0), like.row(0) + cells);
  std::ranges::sort(sorted_);
  ranked_.clear();
  for (int cell = 0; cell < cells; ++cell) ranked_.emplace_back(luma.row(0)[cell], cell);
  std::ranges::sort(ranked_);
  relit_.reshape(kThumbnailSize);
  for (int first = 0, end = 0; first < cells; first = end) {
    // Equal cells stay equal.
    for (++end; end < cells && ranked_[end].first == ranked_[first].first;) ++end;
    for (int rank = first; rank < end; ++rank)
      relit_.row(0)[ranked_[rank].second] = sorted_[(first + end) / 2];
  }
  find_edges(relit_, edges);
}

PictureChange PictureComparer::compare_edges(const Planes& before, const Planes& after) {
  const auto [both, difference] = SALIENCY_DISPATCH(energies)(before, after);
  const float energy = both + kLeastEnergy;
  const float in_place = difference / energy;
  if (in_place < kNotWorthMoving) return {in_place, in_place, in_place};

  gather_blocks(before, kReach, blocks_before_);
  gather_blocks(after, 0, blocks_after_);
  std::array<float, kLanes> least{};
  SALIENCY_DISPATCH(match_blocks)(blocks_before_.data(), blocks_after_.data(), kBlock, kReach,
                                  least.data());
  float total = 0;
  float worst_band = 0;
  for (ptrdiff_t band = 0; band < kBlocks.height; ++band) {
    const float* first = least.data() + band * kBlocks.width;
    const float sum = std::accumulate(first, first + kBlocks.width, 0.F);
    total += sum;
    worst_band = std::max(worst_band, sum);
  }
  return {in_place, total / energy, (total - worst_band) / energy};
}

PictureChange PictureComparer::compare(const Signature& before, const Signature& after) {
  PictureChange change = compare_edges(before.edges, after.edges);
  for (int hue = 0; hue < Signature::kHues; ++hue)
    change.hue += std::abs(before.hues[hue] - after.hues[hue]) / 2;
  change.light = std::max(std::abs(before.levels.mean - after.levels.mean),
                          std::abs(before.levels.deviation - after.levels.deviation)) /
                 std::max((before.levels.deviation + after.levels.deviation) / 2, kNoiseLevel);
  if (!change.relit() || change.moved < kNotWorthRelighting) return change;

  // Either picture may be the one that has lost its highlights or its shadows.
  const auto take_if_closer = [&change](const PictureChange& relit) {
    change.moved = std::min(change.moved, relit.moved);
    change.beyond_captions = std::min(change.beyond_captions, relit.beyond_captions);
  };
  relight(before.luma, after.luma, relit_edges_);
  take_if_closer(compare_edges(relit_edges_, after.edges));
  relight(after.luma, before.luma, relit_edges_);
  take_if_closer(compare_edges(before.edges, relit_edges_));
  return change;
}

}  // namespace saliency
#endif
