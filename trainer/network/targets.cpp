// SPDX-License-Identifier: LGPL-2.1-or-later

#include "trainer/network/targets.h"

#include <opencv2/imgproc.hpp>

#include "core/plane_math.h"
#include "scores/scores.h"

namespace saliency {
namespace {

// In cells. It shares a fixation between the cells that it lies between.
constexpr double kLeastBlur = 0.4;
// A view that has less of a dense map's mean than this shows only what no one looked at.
constexpr float kLeastGaze = 0.05F;
// A detector misses much real text. So beyond this many cells from any box, text that the teacher
// finds counts too.
constexpr int kBoxReach = 2;

Planes blurred(const Points& points, Size grid, double sigma) {
  Planes plane = fixation_density(places_of(points), grid, std::max(sigma, kLeastBlur));
  normalise_mean(plane);
  return plane;
}

std::optional<Target> recorded_target(const Example& example, const Viewpoint& view, Size grid,
                                      double blur) {
  if (!example.gaze.empty()) {
    Planes gaze = view.follow(example.gaze, grid);
    if (moments(gaze).mean < kLeastGaze) return {};
    normalise_mean(gaze);
    return Target{gaze, gaze, view.window};
  }
  const Points points = view.follow(example.points);
  if (points.empty()) return {};
  const double degree = example.degree / std::abs(view.window.width()) * grid.width;
  return Target{blurred(points, grid, blur * degree), blurred(points, grid, 0), view.window};
}

// The logarithm is interpolated, which keeps narrow peaks better.
Planes taught_density(const Example& example, const Viewpoint& view, Size grid) {
  Planes map = example.taught.map;
  take_logarithm(map);
  map = view.follow(map, grid);
  exponentiate(map);
  Planes density;
  weigh_by_prior(map, example.taught_prior, view.window, density);
  return density;
}

}  // namespace

std::optional<Target> map_target(const Example& example, const Viewpoint& view, Size grid,
                                 const TargetOptions& options) {
  std::optional<Target> target = recorded_target(example, view, grid, options.blur);
  if (example.taught.map.empty()) return target;
  const Planes taught = taught_density(example, view, grid);
  if (!target) return Target{taught, taught, view.window};
  const auto share = static_cast<float>(options.teacher_share);
  for (Planes* plane : {&target->likely, &target->hits}) blend(*plane, 1 - share, taught, share);
  return target;
}

Planes label_target(const Example& example, const Viewpoint& view, Size grid, Label label) {
  const Planes& taught = example.taught.labels[label];
  if (!example.boxed[label]) return taught.empty() ? Planes() : view.follow(taught, grid);
  Planes chances = view.follow(example.boxes, label, grid);
  if (label == kText && !taught.empty()) {
    cv::Mat near_a_box;
    cv::dilate(mat_of(chances) > 0, near_a_box, {}, {-1, -1}, kBoxReach);
    const Planes found = view.follow(taught, grid);
    mat_of(found).copyTo(mat_of(chances), ~near_a_box);
  }
  return chances;
}

}  // namespace saliency
