// SPDX-License-Identifier: LGPL-2.1-or-later

// The public Map and Analyser.
#include <cmath>

#include "analysis/frame_analyser.h"
#include "api/internals.h"
#include "core/plane_math.h"

namespace saliency {
namespace {

std::vector<float> without_padding(const Planes& plane) {
  std::vector<float> values;
  values.reserve(plane.size().area());
  for (int y = 0; y < plane.height(); ++y)
    values.insert(values.end(), plane.line(y).begin(), plane.line(y).end());
  return values;
}

}  // namespace

Planes plane_of(std::string_view name, Size size, std::span<const float> values) {
  if (values.size() != size.area())
    throw InputError("{} is {}x{}, but has {} values", name, size.width, size.height,
                     values.size());
  if (!std::ranges::all_of(values, [](float value) { return value >= 0 && std::isfinite(value); }))
    throw InputError("{} has a value that is negative, NaN or infinite", name);
  Planes plane(size);
  // Dividing by the peak first keeps the sums of any finite values within a float's range.
  const float peak = std::ranges::max(values);
  for_each_cell(size, [&](int x, int y) {
    plane.at(x, y) = peak > 0 ? values[static_cast<size_t>(y) * size.width + x] / peak : 0;
  });
  normalise_mean(plane);
  return plane;
}

Map::Map(Size size, std::span<const float> values, const Area& area, double time, uint32_t shot) {
  check_size("the map", size, kMaxMapSide);
  Contents contents{{plane_of("the map", size, values), area, shot}, time};
  if (area.intersection({}).empty() || !std::isfinite(area.extent()))
    throw InputError("the map's area does not lie on the frame");
  contents_ = std::make_shared<Contents>(std::move(contents));
}

Size Map::size() const {
  return contents_->density.values.size();
}

Area Map::area() const {
  return contents_->density.area;
}

double Map::time() const {
  return contents_->time;
}

uint32_t Map::shot() const {
  return contents_->density.shot;
}

std::vector<float> Map::values() const {
  return without_padding(contents_->density.values);
}

std::vector<float> Map::faces() const {
  return without_padding(contents_->density.labels[kFaces]);
}

std::vector<float> Map::text() const {
  return without_padding(contents_->density.labels[kText]);
}

std::vector<float> Map::sample(Size grid) const {
  check_size("the grid", grid, kMaxFrameSide);
  std::vector<float> values(grid.area());
  sample(grid, values);
  return values;
}

void Map::sample(Size grid, std::span<float> values) const {
  check_size("the grid", grid, kMaxFrameSide);
  if (values.size() != grid.area())
    throw InputError("a {}x{} grid cannot have {} values", grid.width, grid.height, values.size());
  // Working out the filters for a large grid takes as long as applying them.
  thread_local DensitySampler sampler;
  Planes cells = contents_->density.values;
  rescale(cells, static_cast<float>(1 / area().intersection({}).extent()));
  sampler.sample(cells, area(), grid, values);
}

struct Analyser::State {
  FrameAnalyser analyser;
};

Analyser::Analyser(std::shared_ptr<const Model> model, const AnalyserOptions& options) {
  if (!model) throw InputError("the analyser has no model");
  check_range("center_bias", options.center_bias, 0, 4);
  check_range("smoothing", options.smoothing, 0, 10);
  check_range("region_boost", options.region_boost, 0, 1);
  check_range("threads", options.threads, 0, 256);
  state_ = std::make_unique<State>(State{FrameAnalyser(std::move(model), options)});
}

Analyser::~Analyser() = default;
Analyser::Analyser(Analyser&& other) noexcept = default;
Analyser& Analyser::operator=(Analyser&& other) noexcept = default;

Map Analyser::analyse(const Frame& frame, std::optional<double> time,
                      std::span<const Area> regions) {
  const Density& density = state_->analyser.analyse(frame, time, regions);
  return Map(std::make_shared<Map::Contents>(Map::Contents{density, state_->analyser.time()}));
}

void Analyser::reset() {
  state_->analyser.reset();
}

}  // namespace saliency
