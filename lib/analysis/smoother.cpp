// SPDX-License-Identifier: LGPL-2.1-or-later

#include "analysis/smoother.h"

#include <cmath>

#include "core/plane_math.h"

namespace saliency {

void Smoother::measure_flicker(const Planes& map, double scale) {
  // The newest measurement's weight. More adapts sooner, with more noise.
  constexpr double kRate = 0.15;
  // Flicker is the part of a change that the next one undoes, so a map that moves on has little.
  // It overwrites before_last_.
  for (int y = 0; y < map.height(); ++y) {
    const float* now = map.row(y);
    const float* last = last_.row(y);
    float* before = before_last_.row(y);
    for (int x = 0, width = map.width(); x < width; ++x)
      before[x] =
          last[x] - std::clamp(last[x], std::min(before[x], now[x]), std::max(before[x], now[x]));
  }
  flicker_ += (moments(before_last_).deviation / scale - flicker_) * (maps_ == 2 ? 1 : kRate);
}

void Smoother::smooth(Planes& map, std::optional<double> elapsed, double seconds, bool held) {
  // A difference from the average is tolerated as noise up to a multiple of the flicker. Raising
  // any of these gives a steadier map that follows real change later.
  constexpr double kToleratedPerFlicker = 4;
  // Where maps are held, the flicker is that of longer steps, and the map is already late.
  constexpr double kToleratedPerHeldFlicker = 2.8;
  constexpr double kLeastTolerated = 0.02;  // For maps that do not flicker at all.
  constexpr double kMostTolerated = 0.7;    // Also used until the flicker has been measured.
  if (!elapsed || seconds <= 0 || average_.size() != map.size()) {
    maps_ = 1;
    holds_ = false;
    average_ = last_ = map;
    return;
  }
  const double scale = std::hypot(moments(average_).deviation, 1);
  holds_ |= held;
  if (!held) {
    if (maps_ >= 2) measure_flicker(map, scale);
    maps_ = std::min(maps_ + 1, 3);
    std::swap(last_, before_last_);
    last_ = map;
  }
  // A map that differs from the average by this much, relative to `scale`, doubles its speed.
  const double noise = (holds_ ? kToleratedPerHeldFlicker : kToleratedPerFlicker) * flicker_;
  const double tolerated =
      maps_ > 2 ? std::min(kLeastTolerated + noise, kMostTolerated) : kMostTolerated;

  blend(map, 1, average_, -1);
  const double departure = moments(map).deviation / scale / tolerated;
  blend(average_, 1, map,
        static_cast<float>(-std::expm1(-*elapsed / seconds * (1 + departure * departure))));
  map = average_;
}

}  // namespace saliency
