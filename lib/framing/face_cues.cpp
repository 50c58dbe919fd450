// SPDX-License-Identifier: LGPL-2.1-or-later

#include "framing/face_cues.h"

#include "core/plane_math.h"

namespace saliency {
namespace {

// Parts of kFaceGrid. They keep off its border, so that each cell has four neighbours.
constexpr Rect kEyesAndNose{3, 4, 14, 11};
constexpr Rect kMouth{4, 16, 12, 7};
constexpr Rect kFeatures{1, 6, 18, 15};

template <typename Visit>
void for_each_in(const Rect& part, const Visit& visit) {
  for_each_cell(part.size(), [&](int x, int y) { visit(part.x + x, part.y + y); });
}

}  // namespace

double mouth_motion(const Planes& before, const Planes& now) {
  struct Slopes {
    double across, down, in_time;
  };
  const auto slopes = [&](int x, int y) {
    const auto both = [&](int i, int j) { return before.at(i, j) + now.at(i, j); };
    return Slopes{(both(x + 1, y) - both(x - 1, y)) / 4, (both(x, y + 1) - both(x, y - 1)) / 4,
                  now.at(x, y) - before.at(x, y)};
  };
  // One step of Lucas and Kanade's method gives the shift of the rigid part of the face.
  constexpr double kDamping = 1e-3;  // Keeps the shift small where there is nothing to go by.
  double xx = kDamping;
  double yy = kDamping;
  double xy = 0;
  double xt = 0;
  double yt = 0;
  for_each_in(kEyesAndNose, [&](int x, int y) {
    const auto [across, down, in_time] = slopes(x, y);
    xx += across * across;
    yy += down * down;
    xy += across * down;
    xt += across * in_time;
    yt += down * in_time;
  });
  const double determinant = xx * yy - xy * xy;
  const Point shift{(xy * yt - yy * xt) / determinant, (xy * xt - xx * yt) / determinant};
  const auto unexplained = [&](const Rect& part) {
    double sum = 0;
    for_each_in(part, [&](int x, int y) {
      const auto [across, down, in_time] = slopes(x, y);
      sum += std::abs(in_time + shift.x * across + shift.y * down);
    });
    return sum / static_cast<double>(part.size().area());
  };
  constexpr double kEyesShare = 0.7;  // Eyes have more edges than a mouth, and so more noise.
  constexpr double kLeastContrast = 0.03;
  return (unexplained(kMouth) - kEyesShare * unexplained(kEyesAndNose)) /
         (moments(now).deviation + kLeastContrast);
}

double facing_of(const Planes& face) {
  constexpr double kProfile = 0.15;  // The strokes' offset in a profile, in widths of the box.
  double total = 1e-6;
  double moment = 0;
  for_each_in(kFeatures, [&](int x, int y) {
    const float darker =
        std::max(std::min(face.at(x, y - 2), face.at(x, y + 2)) - face.at(x, y), 0.F);
    total += darker;
    moment += darker * ((x + 0.5) / face.width() - 0.5);
  });
  return std::clamp(moment / total / kProfile, -1.0, 1.0);
}

}  // namespace saliency
