// SPDX-License-Identifier: LGPL-2.1-or-later

#include "analysis/clock.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace saliency {
namespace {

constexpr double kUsualPeriod = 1.0 / 30;
constexpr double kPeriodsInALongGap = 3;

}  // namespace

void StreamClock::interrupt(Continuity next) {
  next_ = std::max(next_, next);
}

Tick StreamClock::tick(std::optional<double> timestamp, double period) {
  if (timestamp && !std::isfinite(*timestamp)) timestamp.reset();
  const bool still = !timestamp && period <= 0;
  if (still) interrupt(Continuity::kUnrelated);

  // A timestamp that is missing or repeated says nothing, so the frame gets the usual time.
  double step = timestamp && last_timestamp_ ? std::abs(*timestamp - *last_timestamp_) : 0;
  if (step == 0 || next_ == Continuity::kUnrelated) step = period > 0 ? period : kUsualPeriod;
  if (step > std::max(kLongGap, kPeriodsInALongGap * std::max(period, last_step_)))
    interrupt(Continuity::kResumes);
  last_timestamp_ = timestamp;
  last_step_ = step;
  time_ += step;
  return {time_, step, std::exchange(next_, still ? Continuity::kUnrelated : Continuity::kFollows)};
}

}  // namespace saliency
