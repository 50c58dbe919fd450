// SPDX-License-Identifier: LGPL-2.1-or-later

#include "framing/rail.h"

namespace saliency {
namespace {

constexpr int kBins = Sighting::kBins;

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

// 0 up to `from`, 1 from `to` on, and straight between them.
double ramp(double value, double from, double to) {
  return std::clamp((value - from) / (to - from), 0.0, 1.0);
}

}  // namespace

// A head along the rail.
struct Rail::Head {
  double begin;
  double end;
  double weight;  // From 0 to 1: how much it matters that it is not sliced.
  bool joins;     // Whether it belongs to the group that is centred, if it is in the window.
  double worth;   // What having it in the window adds to the score.
  double leeway;  // The room that is wanted after it, in windows; before it if negative.
  bool leads;
};

Rail::Rail(const Area& bounds, const Area& window, bool vertical, Size frame, bool alone)
    : bounds_(bounds),
      window_(window),
      vertical_(vertical),
      alone_(alone),
      begin_(vertical ? bounds.top : bounds.left),
      end_(vertical ? bounds.bottom : bounds.right),
      span_(vertical ? window.height() : window.width()) {
  const double last = std::max(end_ - span_, begin_);
  const double pair = 2.0 / (vertical ? frame.height : frame.width);
  const double half = std::max(span_ / 2, 1.0 / kBins);
  Filter weights{kBins, std::vector<Filter::Taps>(kStops)};
  for (int stop = 0; stop < kStops; ++stop) {
    const double start = std::lerp(begin_, last, stop / (kStops - 1.0));
    starts_[stop] = std::clamp(std::round(start / pair) * pair, begin_, last);
    for (int bin = 0; bin < kBins; ++bin) {
      const double place = ((bin + 0.5) / kBins - start - span_ / 2) / half;
      const double value =
          framing_weight(place, (place < 0 ? start - begin_ : last - start) / half, vertical);
      if (value > 0) weights.outputs[stop].add(bin, static_cast<float>(value / kBins));
    }
  }
  kept_ = Resampler(weights, area_filter(1, 1));
}

Point Rail::middle_at(double start) const {
  Point middle = window_.middle();
  (vertical_ ? middle.y : middle.x) = start + span_ / 2;
  return middle;
}

int Rail::stop_at(Point middle) const {
  const double room = end_ - begin_ - span_;
  const double start = (vertical_ ? middle.y : middle.x) - span_ / 2;
  return room > 0 ? static_cast<int>(std::lround(ramp(start, begin_, begin_ + room) * (kStops - 1)))
                  : 0;
}

void Rail::score_map(const Sighting& seen, Scores& scores) {
  const Sighting::Profile& profile = vertical_ ? seen.down : seen.across;
  bins_.reshape({kBins, 1});
  std::ranges::copy(profile, bins_.row(0));
  kept_.apply(bins_, bins_);
  const double most = std::ranges::max(bins_.line(0));

  // A map is only a guess, so a window that moves sideways is drawn to the middle of the frame. At
  // either end it loses kCentreBias of what the best stop's score lacks of kCertain. A lone, clear
  // subject lacks nothing, and is followed wherever it is.
  constexpr double kCentreBias = 0.3;
  constexpr double kCertain = 0.95;
  const double centre_bias = vertical_ ? 0 : kCentreBias * std::max(kCertain - most, 0.0);
  const auto edge_cost = [&](double edge) {
    // An edge through a subject costs this times the squared density there. More avoids cutting
    // subjects, and keeps less attention. The cap stops one sharp peak from deciding alone.
    constexpr float kEdgeCost = 0.004F;
    constexpr float kMostSquaredDensity = 50.F;
    // The picture's own edges cut nothing that was not cut before.
    if (edge < begin_ + 1.0 / kBins || edge > end_ - 1.0 / kBins) return 0.F;
    const float density = profile[static_cast<int>(edge * kBins)];
    return kEdgeCost * std::min(density * density, kMostSquaredDensity);
  };
  for (int stop = 0; stop < kStops; ++stop) {
    scores[stop] = bins_.at(stop, 0) - edge_cost(starts_[stop]) - edge_cost(starts_[stop] + span_) -
                   static_cast<float>(centre_bias * std::abs(2.0 * stop / (kStops - 1) - 1));
  }

  // A score above kClearSubject means one clear subject, which may wander further off centre: the
  // scores within kSlack of that excess from the best count as all but equal.
  constexpr float kClearSubject = 0.8F;
  constexpr float kSlack = 0.5F;
  constexpr float kAllButEqual = 0.02F;
  const float best = std::ranges::max(scores);
  const float enough = best - kSlack * std::max(best - kClearSubject, 0.F);
  for (float& score : scores) score = std::min(score, std::lerp(enough, score, kAllButEqual));
}

Rail::Head Rail::head_of(const Face& face, const Face* lead) const {
  const auto along = [this](const Area& area) {
    const Area shown = area.intersection(bounds_);
    return vertical_ ? std::pair{shown.top, shown.bottom} : std::pair{shown.left, shown.right};
  };
  // Where a head does not fit, its margins shrink until it does, or until they are gone. The one
  // below the chin goes before the headroom.
  const auto [face_begin, face_end] = along(face.box);
  auto [begin, end] = along(face.head());
  if (vertical_) end = std::clamp(begin + span_, face_end, end);
  const double margins = end - begin - (face_end - face_begin);
  const double kept = margins > 0 ? ramp(span_ - (face_end - face_begin), 0, margins) : 1;
  begin = std::lerp(face_begin, begin, kept);
  end = std::lerp(face_end, end, kept);

  constexpr double kLookingRoom = 0.07;  // For a profile.
  constexpr double kRoomBelow = 0.15;    // Puts the eyes about a third of the way down.
  const double leeway = vertical_ ? kRoomBelow : kLookingRoom * face.facing;
  if (lead == nullptr) {
    constexpr double kBystander = 0.3;  // More spares heads, and keeps less attention.
    constexpr double kWelcome = 0.2;    // Of that, for having the head in, rather than out.
    const double weight = kBystander * ramp(face.interest, 0, kLeastInterest / 4);
    return {begin, end, weight, false, kWelcome * weight, leeway, false};
  }
  constexpr double kLeadWorth = 1;  // As much as the whole map.
  if (&face == lead) return {begin, end, 1, true, kLeadWorth, leeway, true};
  // Heads from this share of the lead's size count, and from the second in full. Smaller ones are
  // in the background.
  constexpr double kSmall = 0.35;
  constexpr double kPeer = 0.6;
  const double weight = ramp(std::sqrt(face.box.extent() / lead->box.extent()), kSmall, kPeer) *
                        ramp(face.interest, 0, kLeastInterest / 4);
  // A face that few look at, as on a poster, is not worth leaving the lead off centre for.
  constexpr double kCompanionWorth = 0.3;
  const double company = weight * ramp(face.interest, kLeastInterest / 4, kLeastInterest);
  return {begin, end, weight, company > 0, kCompanionWorth * company, leeway, false};
}

double Rail::score_heads(std::span<const Head> heads, double start) const {
  // A head is sliced from where a sliver of it shows until only its air is missing.
  constexpr double kSliver = 0.08;
  constexpr double kSliced = 0.25;
  constexpr double kNearlyWhole = 0.88;
  constexpr double kSliceCost = 0.35;
  double score = 0;
  double begin = end_;  // Of the group that is in the window.
  double end = begin_;
  double leeway = 0;
  int members = 0;
  bool led = false;
  for (const Head& head : heads) {
    const double shown =
        std::max(std::min(head.end, start + span_) - std::max(head.begin, start), 0.0) /
        std::min(head.end - head.begin, span_);
    const double whole = ramp(shown, kNearlyWhole, 1);
    score += head.worth * (head.leads ? shown * shown : whole) -
             kSliceCost * head.weight * ramp(shown, kSliver, kSliced) * (1 - whole);
    led |= head.leads;
    if (!head.leads && (whole == 0 || !head.joins)) continue;
    begin = std::min(begin, head.begin);
    end = std::max(end, head.end);
    leeway += head.leeway;
    ++members;
  }
  if (!led) return score;

  // Within kDeadZone windows of its place, the group is as good as centred, so it may sway. Beyond
  // that the cost grows to kOffCentreCost, which is less than that of slicing a head.
  constexpr double kDeadZone = 0.05;
  constexpr double kHalfCostAt = 0.16;
  constexpr double kOffCentreCost = 0.3;
  constexpr double kTieBreak = 0.02;
  const double spare = std::max(span_ - (end - begin), 0.0) / 2;
  const double wanted =
      (begin + end - span_) / 2 + std::clamp(leeway / members * span_, -spare / 2, spare / 2);
  const double off = std::abs(start - std::clamp(wanted, starts_.front(), starts_.back())) / span_;
  const double excess = std::max(off - kDeadZone, 0.0) / kHalfCostAt;
  return score - kOffCentreCost * excess * excess / (1 + excess * excess) - kTieBreak * off;
}

bool Rail::score(const Sighting& seen, int lead, Scores& scores) {
  const auto found = std::ranges::find(seen.faces, lead, &Face::id);
  const Face* leader = found != seen.faces.end() ? &*found : nullptr;
  scores.fill(0);
  const bool only_lead = alone_ && leader != nullptr;
  if (seen.has_map && !only_lead) score_map(seen, scores);
  std::vector<Head> heads;
  for (const Face& face : seen.faces) {
    if (only_lead && &face != leader) continue;
    if (!face.box.intersection(bounds_).empty()) heads.push_back(head_of(face, leader));
  }
  if (!heads.empty()) {
    for (int stop = 0; stop < kStops; ++stop)
      scores[stop] += static_cast<float>(score_heads(heads, starts_[stop]));
  }
  return seen.has_map || !heads.empty();
}

}  // namespace saliency
