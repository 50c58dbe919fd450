// SPDX-License-Identifier: LGPL-2.1-or-later

#include "framing/crop_path.h"

#include <cmath>

namespace saliency {
namespace {

// The loss of attention below which the window never moves. `best` is the best stop's score, and
// `distance` is how far away that stop is, in window lengths up to 1.
double tolerated_loss(double best, double distance) {
  constexpr double kBaseLoss = 0.005;  // More holds the window still, with a worse framing.
  constexpr int kGrowth = 3;  // A move of a whole window tolerates this many base losses more.
  // A score above kClearSubject means one clear subject, which may wander further off centre:
  // kSlack of the excess is tolerated too.
  constexpr double kClearSubject = 0.8;
  constexpr double kSlack = 0.5;
  return kBaseLoss * (1 + kGrowth * distance) + kSlack * std::max(best - kClearSubject, 0.0);
}

// How much attention counts at `place` in the window, which runs from -1 to 1. The weight fades out
// towards the edges, which keeps a subject off them. `room` is how far the window could still move
// that way, in the same units.
double framing_weight(double place, double room, bool vertical) {
  constexpr double kMargin = 0.06;  // The length of the fade. More keeps subjects further inside.
  // The fade at the top is longer, to keep the head above a face.
  constexpr double kHeadroom = 0.6;
  constexpr double kCentring = 0.05;  // The weight lost at the edge. More centres subjects harder.
  const double edge = vertical && place < 0 ? kHeadroom : kMargin;
  if (std::abs(place) >= 1) return 0;
  // A subject at the frame's own edge cannot be framed any better than from the last stop.
  const double out = std::min(std::abs(place), 1 - edge + room);
  return std::min((1 - out) / edge, 1.0) * (1 - kCentring * out * out);
}

}  // namespace

Size crop_size(Size frame, double aspect, double pixel_aspect) {
  const auto fitted = [](double wanted, int side) {
    return wanted > side - 0.5
               ? side
               : std::min(side, 2 * std::max(1, static_cast<int>(std::lround(wanted / 2))));
  };
  const double ratio = aspect / pixel_aspect;
  return {fitted(frame.height * ratio, frame.width), fitted(frame.width / ratio, frame.height)};
}

void CropPath::configure(Size frame, Size window, Orientation orientation) {
  *this = {};
  frame_ = frame;
  window_ = window;
  orientation_ = orientation;
  stored_vertical_ = window.height < frame.height;
  vertical_ = stored_vertical_ != orientation.transpose;
  reversed_ = vertical_ ? orientation.flip_y : orientation.flip_x;
  span_ = stored_vertical_ ? static_cast<double>(window.height) / frame.height
                           : static_cast<double>(window.width) / frame.width;
  position_ = start_of(target_);

  Filter weights{kBins, std::vector<Filter::Taps>(kStops)};
  const double half = std::max(span_ / 2, 1.0 / kBins);
  for (int stop = 0; stop < kStops; ++stop) {
    for (int bin = 0; bin < kBins; ++bin) {
      const double place = ((bin + 0.5) / kBins - start_of(stop) - span_ / 2) / half;
      const double value =
          framing_weight(place, start_of(place < 0 ? stop : kStops - 1 - stop) / half, vertical_);
      if (value > 0) weights.outputs[stop].add(bin, static_cast<float>(value / kBins));
    }
  }
  scorer_ = Resampler(weights, area_filter(1, 1));
}

void CropPath::score_map(const Density& density, Scores& scores) {
  constexpr double kLeastExtent = 1e-3;  // Keeps the scale finite for a map outside the frame.
  sampler_.sample(density, stored_vertical_ ? Size{1, kBins} : Size{kBins, 1}, scratch_);
  const auto scale =
      static_cast<float>(1 / std::max(density.area.intersection({}).extent(), kLeastExtent));
  bins_.reshape({kBins, 1});
  for (int bin = 0; bin < kBins; ++bin) {
    bins_.at(reversed_ ? kBins - 1 - bin : bin, 0) =
        scale * (stored_vertical_ ? scratch_.at(0, bin) : scratch_.at(bin, 0));
  }
  scorer_.apply(bins_, scratch_);

  // A map is only a guess, so a window that moves sideways is drawn to the middle of the frame. At
  // either end it loses kCentreBias of what the best stop's score lacks of kCertain. A lone, clear
  // subject lacks nothing, and is followed wherever it is.
  constexpr double kCentreBias = 0.3;
  constexpr double kCertain = 0.95;
  const double centre_bias =
      vertical_ ? 0 : kCentreBias * std::max(kCertain - std::ranges::max(scratch_.line(0)), 0.0);
  const auto edge_cost = [this](double edge) {
    // An edge through a subject costs this times the squared density there. More avoids cutting
    // subjects, and keeps less attention. The cap stops one sharp peak from deciding alone.
    constexpr float kEdgeCost = 0.004F;
    constexpr float kMostSquaredDensity = 50.F;
    const auto bin = static_cast<int>(edge * kBins);
    // The frame's own edges cut nothing that was not cut before.
    return bin <= 0 || bin >= kBins - 1
               ? 0
               : kEdgeCost * std::min(bins_.at(bin, 0) * bins_.at(bin, 0), kMostSquaredDensity);
  };
  for (int stop = 0; stop < kStops; ++stop) {
    scores[stop] = scratch_.at(stop, 0) - edge_cost(start_of(stop)) -
                   edge_cost(start_of(stop) + span_) -
                   static_cast<float>(centre_bias * std::abs(2.0 * stop / (kStops - 1) - 1));
  }
}

// Rewards the stops that hold faces. Where not all of the faces fit, the map decides among them.
void CropPath::add_faces(std::span<const Area> faces, Scores& scores) const {
  constexpr int kFaceScore = 2;  // A whole face outweighs the map, whose scores are at most 1.
  constexpr int kFacePower = 4;  // More makes a face that is partly cut off count for less.
  constexpr double kFaceMargin = 0.15;  // The room wanted on each side, as a share of the window.
  for (const Area& stored : faces) {
    const Area face = orientation_.apply(stored);
    const double begin = std::max(vertical_ ? face.top : face.left, 0.0);
    const double end = std::min(vertical_ ? face.bottom : face.right, 1.0);
    if (end <= begin) continue;
    const double spare = std::clamp((span_ - (end - begin)) / 2, 0.0, kFaceMargin * span_);
    const double from = std::max(begin - spare, 0.0);
    const double to = std::min(end + spare, 1.0);
    for (int stop = 0; stop < kStops; ++stop) {
      const double kept = std::min(to, start_of(stop) + span_) - std::max(from, start_of(stop));
      scores[stop] += static_cast<float>(
          kFaceScore * std::pow(std::max(kept, 0.0) / std::min(to - from, span_), kFacePower));
    }
  }
}

void CropPath::observe(const Density* density, std::span<const Area> faces, Step step) {
  Observation& seen = ahead_.emplace_back(
      Observation{.has_scores = density != nullptr || !faces.empty(), .step = step});
  if (density != nullptr) score_map(*density, seen.scores);
  add_faces(faces, seen.scores);
}

// The mean scores over the look-ahead, up to the next cut.
std::optional<CropPath::Scores> CropPath::mean_ahead() const {
  Scores mean{};
  float count = 0;
  for (const Observation& seen : ahead_) {
    if (seen.step.new_shot && &seen != &ahead_.front()) break;
    if (!seen.has_scores) continue;
    ++count;
    for (int stop = 0; stop < kStops; ++stop)
      mean[stop] += (seen.scores[stop] - mean[stop]) / count;
  }
  return count > 0 ? std::optional(mean) : std::nullopt;
}

void CropPath::choose_target(const Scores& scores, Step step, const CropOptions& options) {
  constexpr double kSettleSeconds = 0.05;  // Longer smooths out more flicker, and reacts later.
  constexpr double kTieBreak = 1e-5;  // A cost for each stop travelled, so the nearest equal wins.
  constexpr double kOnwardReach = 0.25;  // In windows. A best stop within it is the same subject.
  constexpr int kFarRegret = 14;         // More waits longer before leaving for a distant subject.
  const auto follow =
      static_cast<float>(step.new_shot ? 1 : 1 - std::exp(-step.seconds / kSettleSeconds));
  for (int stop = 0; stop < kStops; ++stop)
    smoothed_[stop] += follow * (scores[stop] - smoothed_[stop]);
  int best = target_;
  const auto value = [&](int stop) {
    return smoothed_[stop] - kTieBreak * std::abs(stop - target_);
  };
  for (int stop = 0; stop < kStops; ++stop) best = value(stop) > value(best) ? stop : best;

  const double gain = smoothed_[best] - smoothed_[target_];
  const double distance = std::min(std::abs(start_of(best) - start_of(target_)) / span_, 1.0);
  regret_ =
      std::max(regret_ + step.seconds * (gain - tolerated_loss(smoothed_[best], distance)), 0.0);
  // A move that is under way is extended at once, so that the window does not halt and start again.
  const bool onward = speed_ * (best - target_) > 0 && distance < kOnwardReach;
  if (step.new_shot || onward ||
      regret_ > options.steadiness * (1 + kFarRegret * distance * distance)) {
    const char* reason = onward ? "it follows its subject on" : "too much was being lost";
    decision_ = {step.new_shot ? "a new shot" : reason, position_, start_of(best), gain};
    target_ = best;
    regret_ = 0;
  }
}

void CropPath::move(double elapsed, const CropOptions& options) {
  constexpr double kEasing = 4;  // The speed for each unit of gap. Less arrives softer and later.
  // Added to that speed, so that the easing comes to an end.
  constexpr double kArrivalSpeed = 0.02;
  // The 2 of v^2 = 2 a s, less a tenth to keep braking in reserve.
  constexpr double kBraking = 1.8;
  constexpr double kRestSpeed = 1e-9;  // A speed below this is rounding error.
  const double gap = start_of(target_) - position_;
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
  position_ = std::clamp(position_ + speed_ * elapsed, 0.0, 1 - span_);
}

Rect CropPath::place(const CropOptions& options) {
  decision_.reset();
  const std::optional<Scores> scores = mean_ahead();
  const Observation& now = ahead_.at(0);
  if (scores) choose_target(*scores, {now.step.seconds, now.step.new_shot || !placed_}, options);
  placed_ = scores || (placed_ && !now.step.new_shot);
  if (now.step.new_shot) {
    position_ = start_of(target_);
    speed_ = 0;
  } else if (now.step.seconds > 0) {
    move(now.step.seconds, options);
  }
  ahead_.pop_front();

  const int side = stored_vertical_ ? frame_.height : frame_.width;
  const int room = side - (stored_vertical_ ? window_.height : window_.width);
  const int shown = 2 * std::min(static_cast<int>(std::lround(position_ * side / 2)), room / 2);
  const int start = reversed_ ? (room - shown) / 2 * 2 : shown;
  return {stored_vertical_ ? 0 : start, stored_vertical_ ? start : 0, window_.width,
          window_.height};
}

}  // namespace saliency
