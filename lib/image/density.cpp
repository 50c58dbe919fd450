// SPDX-License-Identifier: LGPL-2.1-or-later

#include "image/density.h"

#include <cmath>
#include <numeric>

#include "core/plane_math.h"

namespace saliency {
namespace {

// Fills the cells of one axis with a Gaussian that sums to 1. [begin, end], in fractions of the
// axis, spans two standard deviations on each side of its centre.
void fill_gaussian(double begin, double end, std::span<float> cells) {
  constexpr double kLeastSigma = 0.75;  // In cells. A tiny region still spreads over a few of them.
  constexpr double kMostSigmas = 7.0;   // The tails level off here, so that they do not underflow.
  const auto count = static_cast<double>(cells.size());
  const double middle = (begin + end) / 2 * count;
  const double sigma = std::max((end - begin) / 4 * count, kLeastSigma);
  double total = 0;
  for (size_t i = 0; i < cells.size(); ++i) {
    const double distance =
        std::min(std::abs(static_cast<double>(i) + 0.5 - middle) / sigma, kMostSigmas);
    total += cells[i] = static_cast<float>(std::exp(-distance * distance / 2));
  }
  for (float& cell : cells) cell = static_cast<float>(cell / total);
}

}  // namespace

float Density::display_range() const {
  // Keeps a nearly flat map dim. Less shows weak peaks brighter.
  constexpr float kLeastRange = 4.F;
  return std::max(moments(values).highest, kLeastRange);
}

Filter placing_filter(int cells, double begin, double end, int outputs) {
  constexpr double kLeastCover = 1e-4;  // An output that the map covers less of is outside it.
  Filter filter{cells, std::vector<Filter::Taps>(outputs)};
  const double scale = cells / (end - begin);
  for (int i = 0; i < outputs; ++i) {
    const double from = std::max(begin, static_cast<double>(i) / outputs);
    const double to = std::min(end, (i + 1.0) / outputs);
    const double covered = (to - from) * outputs;
    if (covered < kLeastCover) continue;
    filter.outputs[i] =
        area_filter(cells, 1, (from - begin) * scale, (to - begin) * scale).outputs[0];
    for (float& weight : filter.outputs[i].weights) weight *= static_cast<float>(covered);
  }
  return filter;
}

void DensitySampler::prepare(Size cells, const Area& area, Size size) {
  if (cells == resampler_.input_size() && size == resampler_.output_size() && area == area_) return;
  area_ = area;
  resampler_ = Resampler(placing_filter(cells.width, area.left, area.right, size.width),
                         placing_filter(cells.height, area.top, area.bottom, size.height));
}

void DensitySampler::sample(const Planes& values, const Area& area, Size size, Planes& to) {
  prepare(values.size(), area, size);
  resampler_.apply(values, to);
}

void DensitySampler::sample(const Planes& values, const Area& area, Size size,
                            std::span<float> to) {
  prepare(values.size(), area, size);
  resampler_.apply(values, to);
}

void boost_regions(std::span<const Area> regions, double share, Density& density) {
  const auto on_map = [&](const Area& region) {
    return region.relative_to(density.area).intersection({});
  };
  const auto count =
      std::ranges::count_if(regions, [&](const Area& region) { return !on_map(region).empty(); });
  if (count == 0 || share <= 0) return;
  Planes& map = density.values;
  rescale(map, static_cast<float>(1 - share));
  const auto mass = static_cast<float>(share * static_cast<double>(map.size().area()) /
                                       static_cast<double>(count));
  std::vector<float> across(map.width());
  std::vector<float> down(map.height());
  for (const Area& region : regions) {
    const Area place = on_map(region);
    if (place.empty()) continue;
    fill_gaussian(place.left, place.right, across);
    fill_gaussian(place.top, place.bottom, down);
    for_each_cell(map.size(), [&](int x, int y) { map.at(x, y) += mass * across[x] * down[y]; });
  }
}

}  // namespace saliency
