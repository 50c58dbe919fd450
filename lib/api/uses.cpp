// SPDX-License-Identifier: LGPL-2.1-or-later

// The public classes that put a map to use. Each checks its arguments and hands on to its folder.
#include "api/internals.h"
#include "drawing/overlay_painter.h"
#include "framing/window_finder.h"
#include "importance/qp_offsets.h"
#include "saliency/importance.h"
#include "scores/scores.h"

namespace saliency {
namespace {

void check(const RegionOptions& options) {
  check_range("most", options.most, 1, 64);
  check_range("threshold", options.threshold, 0.01, 1);
  check_range("least_share", options.least_share, 0, 1);
}

std::vector<Point> on_the_picture(std::span<const Point> points) {
  std::vector<Point> kept;
  std::ranges::copy_if(points, std::back_inserter(kept),
                       [](Point point) { return Area().holds(point); });
  return kept;
}

}  // namespace

struct RegionFinder::State {
  HillFinder finder;
  RegionFollower follower;
  MapSequence maps;
};

RegionFinder::RegionFinder() : state_(std::make_unique<State>()) {}
RegionFinder::~RegionFinder() = default;
RegionFinder::RegionFinder(RegionFinder&& other) noexcept = default;
RegionFinder& RegionFinder::operator=(RegionFinder&& other) noexcept = default;

std::vector<Region> RegionFinder::find(const Map& map, const RegionOptions& options) {
  check(options);
  const auto regions = state_->finder.find(map.contents().density, options);
  return {regions.begin(), regions.end()};
}

std::vector<Region> RegionFinder::track(const Map& map, const RegionOptions& options) {
  check(options);
  const auto regions =
      state_->follower.update(&map.contents().density, options, state_->maps.next(map));
  return {regions.begin(), regions.end()};
}

struct Cropper::State {
  CropOptions options;
  WindowFinder finder;
  MapSequence maps{};
};

Cropper::Cropper(const FrameLayout& layout, double aspect, const CropOptions& options) {
  check_size("the frame", layout.size, kMaxFrameSide);
  check_range("pixel_aspect", layout.pixel_aspect, 0.01, 100);
  check_range("aspect", aspect, 0.01, 100);
  check_range("max_speed", options.max_speed, 0.001, 10);
  check_range("max_acceleration", options.max_acceleration, 0.001, 100);
  check_range("steadiness", options.steadiness, 0, 10);
  const double stored = layout.orientation.transpose ? 1 / aspect : aspect;
  const Size window = crop_size(layout.size, stored, layout.pixel_aspect);
  state_ = std::make_unique<State>(options, WindowFinder(layout.size, window, layout.orientation));
}

Cropper::~Cropper() = default;
Cropper::Cropper(Cropper&& other) noexcept = default;
Cropper& Cropper::operator=(Cropper&& other) noexcept = default;

void Cropper::observe(const Map& map, std::span<const Area> faces) {
  state_->finder.observe(&map.contents().density, faces, state_->maps.next(map));
}

Rect Cropper::place() {
  if (state_->finder.waiting() == 0)
    throw InputError("every frame that was observed has been placed");
  return state_->finder.place(state_->options);
}

struct Overlay::State {
  OverlayPainter painter;
};

Overlay::Overlay() : state_(std::make_unique<State>()) {}
Overlay::~Overlay() = default;
Overlay::Overlay(Overlay&& other) noexcept = default;
Overlay& Overlay::operator=(Overlay&& other) noexcept = default;

void Overlay::draw(const Map& map, const MutableFrame& frame, const OverlayOptions& options) {
  check_range("opacity", options.opacity, 0, 1);
  check(options.regions);
  state_->painter.draw(map.contents().density, options, {}, frame);
}

struct QuantiserOffsets::State {
  Size frame;
  double strength = 1;
  QpOffsets offsets;
  MapSequence maps;
};

static_assert(QuantiserOffsets::kBlock == QpOffsets::kBlock);

QuantiserOffsets::QuantiserOffsets(Size frame, double strength)
    : state_(std::make_unique<State>()) {
  check_size("the frame", frame, kMaxFrameSide);
  check_range("strength", strength, 0, QpOffsets::kMostStrength);
  state_->frame = frame;
  state_->strength = strength;
}

QuantiserOffsets::~QuantiserOffsets() = default;
QuantiserOffsets::QuantiserOffsets(QuantiserOffsets&& other) noexcept = default;
QuantiserOffsets& QuantiserOffsets::operator=(QuantiserOffsets&& other) noexcept = default;

std::vector<float> QuantiserOffsets::next(const Map& map) {
  const OffsetGrid& grid = state_->offsets.update(&map.contents().density, {state_->frame},
                                                  state_->strength, {}, state_->maps.next(map));
  std::vector<float> offsets(grid.offsets.size().area());
  grid.lay_out(kBlock, grid.offsets.width(), offsets);
  return offsets;
}

Scores score(Size size, std::span<const float> density, std::span<const Point> fixations,
             std::span<const Point> others, std::optional<double> degree) {
  // A narrower Gaussian could fall between the pixels.
  constexpr double kLeastDegree = 0.25;
  check_size("the density", size, kMaxFrameSide);
  const double sigma =
      degree.value_or(std::max(std::max(size.width, size.height) / kUsualDegrees, kLeastDegree));
  check_range("degree", sigma, kLeastDegree, kMaxFrameSide);
  const std::vector<Point> points = on_the_picture(fixations);
  if (points.empty())
    throw InputError("none of the {} fixations lies on the picture", fixations.size());
  const std::vector<Point> elsewhere = on_the_picture(others);
  Scores scores = score_map(plane_of("the density", size, density), points, elsewhere, sigma);
  if (elsewhere.empty()) scores.sauc = NAN;
  return scores;
}

}  // namespace saliency
