// SPDX-License-Identifier: LGPL-2.1-or-later

#include "framing/camera.h"

#include <cmath>
#include <utility>

namespace saliency {
namespace {

constexpr int kStops = Rail::kStops;
// A new subject who needs the window to move further than this many of its lengths is cut to.
constexpr double kCutDistance = 0.45;

// What a move costs, in attention times seconds, for each distance in stops.
class MoveCosts {
 public:
  /// `cost` takes the distance in windows.
  template <typename Cost>
  MoveCosts(const Rail& rail, const Cost& cost) {
    constexpr double kTieBreak = 1e-6;  // For each stop travelled, so that the nearest equal wins.
    const double stop = (rail.start_of(kStops - 1) - rail.start_of(0)) / (kStops - 1) / rail.span();
    for (int distance = 1; distance < kStops; ++distance) {
      costs_[kStops - 1 - distance] = costs_[kStops - 1 + distance] =
          static_cast<float>(cost(distance * stop) + kTieBreak * distance);
    }
  }

  /// The stop that is best to go to from `from`, where `values` are what each is worth.
  int best_from(int from, const Rail::Scores& values) const {
    const float* cost = &costs_[kStops - 1 - from];
    int best = from;
    for (int to = 0; to < kStops; ++to)
      best = values[to] - cost[to] > values[best] - cost[best] ? to : best;
    return best;
  }

  /// What each stop is worth before that choice, less what the best is worth, which keeps the sums
  /// of a long shot small.
  Rail::Scores before_moving(const Rail::Scores& values) const {
    const float most = std::ranges::max(values);
    Rail::Scores result;
    result.fill(-std::numeric_limits<float>::infinity());
    for (int to = 0; to < kStops; ++to) {
      const float* cost = &costs_[kStops - 1 - to];
      const float value = values[to] - most;
      for (int from = 0; from < kStops; ++from)
        result[from] = std::max(result[from], value - cost[from]);
    }
    return result;
  }

 private:
  std::array<float, 2 * kStops - 1> costs_{};
};

int sign(int value) {
  return std::clamp(value, -1, 1);
}

}  // namespace

void Camera::Forecast::follow(const Cue& cue, Step step) {
  constexpr double kSettleSeconds = 0.2;  // Longer smooths out more flicker, and reacts later.
  if (!cue.has_scores && !cue.new_subject) return;
  const auto weight =
      static_cast<float>(cue.new_subject ? 1 : -std::expm1(-step.seconds / kSettleSeconds));
  for (int stop = 0; stop < kStops; ++stop)
    scores[stop] += weight * (cue.scores[stop] - scores[stop]);
}

void Camera::mount(Rail rail) {
  const Point middle = rail_.middle_at(position_);
  rail_ = std::move(rail);
  goal_ = rail_.stop_at(middle);
  mounted_anew_ = true;
}

void Camera::plan(const Horizon& horizon, double steadiness) {
  cues_.clear();
  int before = lead_.face;
  // A window that moves up and down would behead anyone whom it did not follow, so there almost any
  // face leads.
  constexpr double kLeastInterestInBanner = 0.01;
  const double least_interest = rail_.vertical() ? kLeastInterestInBanner : kLeastInterest;
  for (const Lead& lead : cast_leads(horizon, lead_, rail_.bounds(), least_interest)) {
    const Sighting& seen = horizon.frames[std::ssize(cues_)];
    Cue& cue = cues_.emplace_back(Cue{lead});
    cue.has_scores = rail_.score(seen, lead.face, cue.scores);
    cue.new_subject = std::exchange(before, lead.face) != lead.face;
  }
  cues_.front().new_subject |= mounted_anew_;
  choose_goals(horizon, steadiness);
  anticipate(horizon);
}

// Finds the goals with the highest sum of scores, less the costs of moving, by dynamic programming.
void Camera::choose_goals(const Horizon& horizon, double steadiness) {
  // In units of steadiness. Less keeps more attention, with more turns.
  constexpr double kPanCost = 22;
  constexpr double kFarCost = 4;         // A pan of a whole window costs this many short ones more.
  constexpr double kOnwardReach = 0.25;  // In windows. A goal within it is the same subject.
  constexpr double kOnwardShare = 0.25;  // Of the cost, for going on to such a goal.
  // The forecast stands in for what the horizon lacks of this time. More moves sooner for less.
  constexpr double kForecastSeconds = 1.5;
  constexpr double kLeastForecast = 0.5;
  // What one frame counts for is bounded, for still pictures and for gaps in a stream.
  constexpr double kLeastSeconds = 0.004;
  constexpr double kMostSeconds = 1;
  const auto pan_cost = [&](double distance) {
    return steadiness * kPanCost * (1 + kFarCost * std::pow(std::min(distance, 1.0), 2));
  };
  const MoveCosts pans(rail_, pan_cost);
  // The map's scores differ less from stop to stop than a face's, so its moves are cheaper.
  constexpr double kMapShare = 0.55;
  const MoveCosts pans_by_map(rail_,
                              [&](double distance) { return kMapShare * pan_cost(distance); });
  // A cut to a face is as cheap as any move, or it would be replaced by several pans.
  const MoveCosts to_a_face(
      rail_, [&](double distance) { return pan_cost(distance > kCutDistance ? 0 : distance); });
  const auto costs_at = [&](const Cue& cue) -> const MoveCosts& {
    if (cue.lead.face == 0) return pans_by_map;
    return cue.new_subject ? to_a_face : pans;
  };

  Forecast forecast = forecast_;
  const auto count = std::ssize(cues_);
  double unseen = horizon.closed ? 0 : kForecastSeconds;
  for (int i = 0; i < count; ++i) {
    forecast.follow(cues_[i], horizon.frames[i].step);
    if (!horizon.closed && i > 0)
      unseen = std::max(unseen - horizon.frames[i].step.seconds, kLeastForecast);
  }
  Rail::Scores later{};
  for (int stop = 0; stop < kStops; ++stop)
    later[stop] = static_cast<float>(unseen) * forecast.scores[stop];
  // What it is worth to be at each stop in each frame, given the best moves after that.
  std::vector<Rail::Scores> values(count);
  for (auto i = count - 1; i >= 0; --i) {
    const auto seconds =
        static_cast<float>(std::clamp(horizon.frames[i].step.seconds, kLeastSeconds, kMostSeconds));
    for (int stop = 0; stop < kStops; ++stop)
      values[i][stop] = later[stop] + seconds * cues_[i].scores[stop];
    if (i > 0) later = costs_at(cues_[i]).before_moving(values[i]);
  }

  int goal = goal_;
  for (int i = 0; i < count; ++i) {
    Cue& cue = cues_[i];
    if (i == 0 && mounted_anew_) {
      cue.goal = MoveCosts(rail_, [](double) { return 0; }).best_from(goal, values[i]);
      cue.cut = true;
    } else {
      cue.goal = costs_at(cue).best_from(goal, values[i]);
      cue.cut = cue.new_subject && std::abs(rail_.start_of(cue.goal) - rail_.start_of(goal)) >
                                       kCutDistance * rail_.span();
    }
    // With nothing seen ahead, a pan that is under way is extended for little, so that the window
    // does not halt and start again.
    if (count == 1 && speed_ != 0 && cue.goal == goal && !cue.cut) {
      const int onward = MoveCosts(rail_, [&](double distance) {
                           return pan_cost(distance) * (distance < kOnwardReach ? kOnwardShare : 1);
                         }).best_from(goal, values[i]);
      if (speed_ * (onward - goal) > 0) cue.goal = onward;
    }
    goal = cue.goal;
  }
}

// Spreads each change of the goal over the time before it.
void Camera::anticipate(const Horizon& horizon) {
  // For a move from rest. More is gentler, and leaves sooner.
  constexpr double kRunUpSeconds = 0.8;
  constexpr double kSamePanSeconds = 3;  // Changes one way within this time are joined.
  for (Cue& cue : cues_) cue.aim = rail_.start_of(cue.goal);
  int goal = goal_;
  int heading = heading_;
  double age = goal_age_;
  for (int i = 0; i < std::ssize(cues_); ++i) {
    age += horizon.frames[i].step.seconds;
    const Cue& cue = cues_[i];
    if (cue.goal == goal && !cue.cut) continue;
    const int direction = cue.cut ? 0 : sign(cue.goal - goal);
    const double run_up =
        direction == heading && age < kSamePanSeconds ? age : std::min(age, kRunUpSeconds);
    double early = horizon.frames[i].step.seconds;
    for (int j = i - 1; j >= 0 && early < run_up && !cue.cut; --j) {
      cues_[j].aim = std::lerp(cue.aim, cues_[j].aim, early / run_up);
      early += horizon.frames[j].step.seconds;
    }
    goal = cue.goal;
    heading = direction;
    age = 0;
  }
}

void Camera::move(double aim, double elapsed, const CropOptions& options) {
  constexpr double kEasing = 4;  // The speed for each unit of gap. Less arrives softer and later.
  // Added to that speed, so that the easing comes to an end.
  constexpr double kArrivalSpeed = 0.02;
  // The 2 of v^2 = 2 a s, less a tenth to keep braking in reserve.
  constexpr double kBraking = 1.8;
  constexpr double kRestSpeed = 1e-9;  // A speed below this is rounding error.
  const double gap = aim - position_;
  const double change = options.max_acceleration * elapsed;
  // The fastest speed from which whole steps of braking stop within the gap.
  const double stoppable =
      std::sqrt(change * change / 4 + kBraking * options.max_acceleration * std::abs(gap)) -
      change / 2;
  const double wanted =
      std::min({options.max_speed, stoppable, std::abs(gap) * kEasing + kArrivalSpeed,
                std::abs(gap) / elapsed});
  speed_ += std::clamp(std::copysign(wanted, gap) - speed_, -change, change);
  if (std::abs(speed_) < kRestSpeed) speed_ = 0;
  position_ =
      std::clamp(position_ + speed_ * elapsed, rail_.start_of(0), rail_.start_of(kStops - 1));
}

Point Camera::advance(Step step, const CropOptions& options) {
  Cue& cue = cues_.front();
  // A long pan may be under way already.
  cue.cut |= cue.new_subject && std::abs(cue.aim - position_) > kCutDistance * rail_.span();
  decision_.reset();
  goal_age_ += step.seconds;
  if (cue.goal != goal_ || cue.cut) {
    const char* reason = cue.lead.face != 0 ? "it follows its subject" : "it follows the map";
    if (cue.new_subject) reason = step.new_shot ? "a new shot" : "a new subject";
    decision_ = {reason, position_, rail_.start_of(cue.goal), cue.cut};
    heading_ = cue.cut ? 0 : sign(cue.goal - goal_);
    goal_ = cue.goal;
    goal_age_ = 0;
  }
  if (cue.cut) {
    position_ = cue.aim;
    speed_ = 0;
  } else if (step.seconds > 0) {
    move(cue.aim, step.seconds, options);
  }
  forecast_.follow(cue, step);
  lead_ = cue.lead;
  mounted_anew_ = false;
  cues_.pop_front();
  return rail_.middle_at(position_);
}

}  // namespace saliency
