// SPDX-License-Identifier: LGPL-2.1-or-later

#include "framing/plan.h"

#include "core/error.h"

namespace saliency {

// Each coordinate follows a monotone cubic spline, with the slopes of Fritsch and Butland.
View view_at(std::span<const Key> keys, double time) {
  const auto next =
      static_cast<size_t>(std::ranges::upper_bound(keys, time, {}, &Key::time) - keys.begin());
  if (next == 0 || next == keys.size()) return keys[next == 0 ? 0 : next - 1].view;
  const double seconds = keys[next].time - keys[next - 1].time;
  const double t = (time - keys[next - 1].time) / seconds;
  View view;
  for (const auto coordinate : {&View::x, &View::y, &View::zoom}) {
    const auto value = [&](size_t i) { return keys[i].view.*coordinate; };
    const auto speed_after = [&](size_t i) {
      return (value(i + 1) - value(i)) / (keys[i + 1].time - keys[i].time);
    };
    const auto speed_at = [&](size_t i) {
      if (i == 0 || i + 1 == keys.size()) return 0.0;
      const double product = speed_after(i - 1) * speed_after(i);
      return product > 0 ? 2 * product / (speed_after(i - 1) + speed_after(i)) : 0;
    };
    view.*coordinate = std::lerp(value(next - 1), value(next), t * t * (3 - 2 * t)) +
                       seconds * t * (1 - t) * ((1 - t) * speed_at(next - 1) - t * speed_at(next));
  }
  return view;
}

const PlannedShot& Plan::shot_at(double time) const {
  const auto next = std::ranges::upper_bound(shots, rounded(time), {}, &PlannedShot::start);
  return next == shots.begin() ? *next : *(next - 1);
}

Framing Plan::at(double time) const {
  const PlannedShot& shot = shot_at(time);
  time = rounded(time);
  Framing framing{shot.staging, view_at(shot.crop, time)};
  if (!shot.pair[0].empty())
    framing.pair = {view_at(shot.pair[0], time), view_at(shot.pair[1], time)};
  return framing;
}

void Plan::check_fits(const Shapes& shapes) const {
  constexpr double kTolerance = 0.02;  // A smaller copy of a video may differ a little in shape.
  const Size shown = shapes.square_size();
  if (std::abs(std::log(1.0 * shown.width / shown.height * video.height / video.width)) >
      kTolerance) {
    throw InputError("the plan is for a video of {}x{}, and this one is {}x{}", video.width,
                     video.height, shown.width, shown.height);
  }
}

}  // namespace saliency
