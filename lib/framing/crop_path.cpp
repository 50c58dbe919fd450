// SPDX-License-Identifier: LGPL-2.1-or-later

#include "framing/crop_path.h"

#include <cmath>

namespace saliency {
namespace {

constexpr double kSettleSeconds = 0.05;
// A loss of attention that never adds up to a move. Where a window can hold nearly all of it, there
// is one clear subject, and it may wander further.
double tolerated_loss(double best, double distance) {
  return 0.005 * (1 + 3 * distance) + 0.5 * std::max(best - 0.8, 0.0);
}

// A map is only a guess, and the middle is the safer one. At either end the window loses this share
// of the attention that even the best window misses; so a lone, clear subject is centred.
constexpr double kCaution = 0.3;

// The cost of an edge that runs through a subject, for each square of the density there.
constexpr float kSlicing = 0.004F;

// What attention is worth at a place in the window, from -1 to 1. It fades out towards the edges,
// which keeps a subject off them. `room` is how far the window could still move that way, in the
// same units.
double framing(double place, double room, bool vertical) {
  // Above a face there is still a head.
  const double edge = vertical && place < 0 ? 0.6 : 0.06;
  if (std::abs(place) >= 1) return 0;
  // A subject at the frame's own edge cannot be framed any better than from the last stop.
  const double out = std::min(std::abs(place), 1 - edge + room);
  return std::min((1 - out) / edge, 1.0) * (1 - 0.05 * out * out);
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

  Filter worth{kBins, std::vector<Filter::Taps>(kStops)};
  const double half = std::max(span_ / 2, 1.0 / kBins);
  for_each_cell({kBins, kStops}, [&](int bin, int stop) {
    const double place = ((bin + 0.5) / kBins - start_of(stop) - span_ / 2) / half;
    const double value =
        framing(place, start_of(place < 0 ? stop : kStops - 1 - stop) / half, vertical_);
    if (value > 0) worth.outputs[stop].add(bin, static_cast<float>(value / kBins));
  });
  framer_ = Resampler(worth, area_filter(1, 1));
}

void CropPath::appraise(const Density& density, Worth& worth) {
  sampler_.sample(density, stored_vertical_ ? Size{1, kBins} : Size{kBins, 1}, worths_);
  const auto scale = static_cast<float>(1 / std::max(density.area.intersection({}).extent(), 1e-3));
  bins_.reshape({kBins, 1});
  for (int bin = 0; bin < kBins; ++bin) {
    bins_.at(reversed_ ? kBins - 1 - bin : bin, 0) =
        scale * (stored_vertical_ ? worths_.at(0, bin) : worths_.at(bin, 0));
  }
  framer_.apply(bins_, worths_);

  const double caution =
      vertical_ ? 0 : kCaution * std::max(0.95 - std::ranges::max(worths_.line(0)), 0.0);
  const auto slicing = [this](double edge) {
    const auto bin = static_cast<int>(edge * kBins);
    // The frame's own edges cut nothing that was not cut before.
    return bin <= 0 || bin >= kBins - 1
               ? 0
               : kSlicing * std::min(bins_.at(bin, 0) * bins_.at(bin, 0), 50.F);
  };
  for (int stop = 0; stop < kStops; ++stop) {
    worth[stop] = worths_.at(stop, 0) - slicing(start_of(stop)) - slicing(start_of(stop) + span_) -
                  static_cast<float>(caution * std::abs(2.0 * stop / (kStops - 1) - 1));
  }
}

// A whole face outweighs all the rest of the map; of faces that do not fit together, the map
// chooses.
void CropPath::add_faces(std::span<const Area> faces, Worth& worth) const {
  for (const Area& stored : faces) {
    const Area face = orientation_.apply(stored);
    const double begin = std::max(vertical_ ? face.top : face.left, 0.0);
    const double end = std::min(vertical_ ? face.bottom : face.right, 1.0);
    if (end <= begin) continue;
    const double spare = std::clamp((span_ - (end - begin)) / 2, 0.0, 0.15 * span_);
    const double from = std::max(begin - spare, 0.0);
    const double to = std::min(end + spare, 1.0);
    for (int stop = 0; stop < kStops; ++stop) {
      const double kept = std::min(to, start_of(stop) + span_) - std::max(from, start_of(stop));
      worth[stop] +=
          static_cast<float>(2 * std::pow(std::max(kept, 0.0) / std::min(to - from, span_), 4));
    }
  }
}

void CropPath::observe(const Density* density, std::span<const Area> faces, Step step) {
  Observation& seen = ahead_.emplace_back(
      Observation{.has_worth = density != nullptr || !faces.empty(), .step = step});
  if (density != nullptr) appraise(*density, seen.worth);
  add_faces(faces, seen.worth);
}

// The mean worth over the look-ahead, as far as the shot goes.
std::optional<CropPath::Worth> CropPath::outlook() const {
  Worth mean{};
  float count = 0;
  for (const Observation& seen : ahead_) {
    if (seen.step.new_shot && &seen != &ahead_.front()) break;
    if (!seen.has_worth) continue;
    ++count;
    for (int stop = 0; stop < kStops; ++stop) mean[stop] += (seen.worth[stop] - mean[stop]) / count;
  }
  return count > 0 ? std::optional(mean) : std::nullopt;
}

void CropPath::aim(const Worth& worth, Step step, const CropOptions& options) {
  const auto follow =
      static_cast<float>(step.new_shot ? 1 : 1 - std::exp(-step.seconds / kSettleSeconds));
  for (int stop = 0; stop < kStops; ++stop)
    settled_[stop] += follow * (worth[stop] - settled_[stop]);
  // Of places that are as good as each other, the nearest wins.
  int best = target_;
  const auto value = [&](int stop) { return settled_[stop] - 1e-5 * std::abs(stop - target_); };
  for (int stop = 0; stop < kStops; ++stop) best = value(stop) > value(best) ? stop : best;

  const double gain = settled_[best] - settled_[target_];
  // Leaving for another subject is a bigger step than easing after this one.
  const double distance = std::min(std::abs(start_of(best) - start_of(target_)) / span_, 1.0);
  regret_ =
      std::max(regret_ + step.seconds * (gain - tolerated_loss(settled_[best], distance)), 0.0);
  // A move that is under way follows its subject on, which spares a stop and a start.
  const bool onward = speed_ * (best - target_) > 0 && distance < 0.25;
  if (step.new_shot || onward || regret_ > options.steadiness * (1 + 14 * distance * distance)) {
    const char* reason = onward ? "it follows its subject on" : "too much was being lost";
    decision_ = {step.new_shot ? "a new shot" : reason, position_, start_of(best), gain};
    target_ = best;
    regret_ = 0;
  }
}

void CropPath::move(double elapsed, const CropOptions& options) {
  constexpr double kEasing = 4;  // The last of the way is closed at this rate a second.
  const double gap = start_of(target_) - position_;
  const double change = options.max_acceleration * elapsed;
  // The fastest speed from which whole steps of braking stop within the gap.
  const double stoppable =
      std::sqrt(change * change / 4 + 1.8 * options.max_acceleration * std::abs(gap)) - change / 2;
  const double wanted = std::min(
      {options.max_speed, stoppable, std::abs(gap) * kEasing + 0.02, std::abs(gap) / elapsed});
  speed_ += std::clamp(std::copysign(wanted, gap) - speed_, -change, change);
  if (std::abs(speed_) < 1e-9) speed_ = 0;
  position_ = std::clamp(position_ + speed_ * elapsed, 0.0, 1 - span_);
}

Rect CropPath::place(const CropOptions& options) {
  decision_.reset();
  const std::optional<Worth> worth = outlook();
  const Observation& now = ahead_.at(0);
  if (worth) aim(*worth, {now.step.seconds, now.step.new_shot || !placed_}, options);
  placed_ = worth || (placed_ && !now.step.new_shot);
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
