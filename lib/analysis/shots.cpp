// SPDX-License-Identifier: LGPL-2.1-or-later

#include "analysis/shots.h"

#include <utility>

#include "analysis/thumbnail.h"

namespace saliency {
namespace {

// All changes here are those of PictureChange. docs/accuracy.md has the cuts that they find.

// Cut::kNewEdges takes a change of this much plus a share of the expected one, and at least a
// margin above that. Less finds more cuts in action scenes, and more false ones.
constexpr float kLeastSudden = 0.35F;
constexpr float kExpectedShare = 0.5F;
constexpr float kSuddenMargin = 0.11F;
// Unrelated pictures do not match in place either, so no more than this share of that counts.
constexpr float kMovedShare = 0.62F;

// Cut::kNewColours takes edges that match no better than by chance, and hues or light that change
// by more than a multiple of their recent change plus a margin.
constexpr float kChanceMatch = 0.52F;
constexpr float kColourFactor = 1.5F;
constexpr float kHueMargin = 0.12F;
constexpr float kLightMargin = 0.3F;

// Cut::kJump takes a change that is not confined to a band of captions, and is many times what has
// been seen for some time. The same people who have only shifted in their seats stay below it.
constexpr float kLeastJump = 0.12F;
constexpr float kLeastJumpInAFlash = 0.25F;
constexpr float kLeastJumpBeyondCaptions = 0.05F;
constexpr float kJumpFactor = 6;
constexpr double kQuietSeconds = 0.15;

// The expected change is the greatest of the last moments, but of at least so many pictures.
constexpr double kMemorySeconds = 0.25;
constexpr size_t kLeastSamples = 2;
constexpr float kOlderWeight = 0.88F;  // Motion that has already eased counts for a little less.
constexpr size_t kMostSamples = 256;
// However long a wait, no more than this is expected, which is what unrelated pictures give.
constexpr float kMostExtrapolated = 0.6F;
constexpr float kMostExtrapolatedHue = 0.15F;
constexpr float kFlash = 0.6F;  // A change of light that motion does not bring.

// What is expected of a shot of which nothing is known yet, in one frame of film.
constexpr PictureChange kFirstChange{.moved = 0.24F, .hue = 0.1F, .light = 0.3F};
constexpr double kFilmPeriod = 1.0 / 24;
// Noise and whip pans change every edge and nothing else. So a shot of one picture does not end
// unless the light or this much of the colour changes too.
constexpr float kSameHues = 0.05F;
// Nor does a shot in fast motion whose pictures come so seldom that they hardly match anyway.
constexpr double kSeldomSeconds = 1.0 / 15;
constexpr float kFastMotion = 0.15F;
constexpr float kSameHuesWhenSeldom = 0.08F;
constexpr float kPoorRepeatShare = 0.25F;  // Coarse coding leaves a repeat so much of the motion.

// A picture repeats the last if it changes by less than this, or than a share of the last change,
// which is what coding it twice leaves. One that stays for longer is a still, not a repeat.
constexpr float kRepeatChange = 0.001F;
constexpr float kRepeatShare = 0.03F;
constexpr double kLongestRepeat = 0.55;

}  // namespace

const char* describe(Cut cut) {
  constexpr std::array kReasons{"no cut",
                                "a first frame, a still or a seek",
                                "a picture after blank frames",
                                "the edges changed suddenly",
                                "the edges and the colours changed",
                                "a jump in a quiet shot"};
  return kReasons.at(static_cast<size_t>(cut));
}

// When black bars come or go, the two pictures are compared where both show the frame.
void ShotDetector::measure(const Planes& thumbnail, const Area& area) {
  const Area common = area.intersection(reference_area_);
  if (area == reference_area_ || common.empty()) {
    change_ = comparer_.compare(reference_, current_);
    return;
  }
  std::array<Signature, 2> parts;
  cropper_.sample(reference_thumbnail_, reference_area_.relative_to(common), kThumbnailSize,
                  cropped_);
  comparer_.sign(cropped_, parts[0]);
  cropper_.sample(thumbnail, area.relative_to(common), kThumbnailSize, cropped_);
  comparer_.sign(cropped_, parts[1]);
  change_ = comparer_.compare(parts[0], parts[1]);
}

// The smaller of the last two changes, since one alone may be a caption. A flash is no motion.
PictureChange ShotDetector::steady_motion() const {
  std::optional<PictureChange> least;
  for (const Sample& sample : std::span(recent_).last(std::min(recent_.size(), kLeastSamples))) {
    if (sample.change.light > kFlash) return {};
    if (!least || sample.change.in_place < least->in_place) least = sample.change;
  }
  return least.value_or(PictureChange{});
}

bool ShotDetector::is_repeat(double seconds) const {
  return !change_.relit() && seconds < kLongestRepeat &&
         change_.in_place < std::max(kRepeatChange, kRepeatShare * steady_motion().in_place);
}

// Change grows with time, so more of it is expected after frames were dropped or the picture froze.
PictureChange ShotDetector::expected(double seconds, double period) const {
  PictureChange most;
  const auto include = [&most](const PictureChange& change, double stretch) {
    const auto raise = [stretch](float& level, float seen, float limit) {
      level = std::max({level, seen, std::min(static_cast<float>(seen * stretch), limit)});
    };
    raise(most.beyond_captions, change.beyond_captions, kMostExtrapolated);
    raise(most.moved, change.moved, kMostExtrapolated);
    raise(most.hue, change.hue, kMostExtrapolatedHue);
    raise(most.light, change.light, kFlash);
  };
  if (recent_.empty()) {
    include(kFirstChange, period / kFilmPeriod);
    return most;
  }
  double usual_seconds = 0;
  for (const Sample& sample : recent_) {
    PictureChange faded = sample.change;
    if (&sample != &recent_.back()) faded.moved *= kOlderWeight;
    include(faded, 1);
    usual_seconds = std::max(usual_seconds, sample.seconds);
  }
  // A change of the frame rate repeats some pictures once more than others, and loses no motion.
  include(steady_motion(), std::max(seconds - period, period) / usual_seconds);
  return most;
}

Cut ShotDetector::judge(double time, double period) const {
  const double seconds = time - reference_time_;
  const bool only_edges_changed = !change_.relit() && change_.hue < kSameHues;
  const bool one_picture = recent_.empty() && (seconds < kQuietSeconds || seconds < 1.5 * period);
  if (one_picture && only_edges_changed) return Cut::kNone;

  const PictureChange usual = expected(seconds, period);
  if (!recent_.empty() && usual.moved > kFastMotion && !change_.relit() &&
      change_.hue < kSameHuesWhenSeldom &&
      (seconds > kSeldomSeconds || recent_.back().change.moved < kPoorRepeatShare * usual.moved)) {
    return Cut::kNone;
  }
  const float mismatch = std::min(change_.moved, kMovedShare * change_.in_place);
  if (mismatch > std::max(kLeastSudden + kExpectedShare * usual.moved, usual.moved + kSuddenMargin))
    return Cut::kNewEdges;
  if (mismatch > kChanceMatch && (change_.hue > kColourFactor * usual.hue + kHueMargin ||
                                  change_.light > kColourFactor * usual.light + kLightMargin)) {
    return Cut::kNewColours;
  }
  const bool was_quiet = !recent_.empty() &&
                         time - recent_.front().time + recent_.front().seconds > kQuietSeconds &&
                         change_.beyond_captions > kJumpFactor * usual.beyond_captions;
  const bool jumped = change_.moved > (change_.light > kFlash ? kLeastJumpInAFlash : kLeastJump) &&
                      change_.beyond_captions > kLeastJumpBeyondCaptions;
  return was_quiet && jumped ? Cut::kJump : Cut::kNone;
}

void ShotDetector::learn(Cut cut, double time) {
  // A shot that ends at its first change, in the same colours, may be fast motion. Remembering that
  // change keeps every later frame from being a cut too.
  const bool doubtful = recent_.empty() && change_.hue < kHueMargin;
  if (cut != Cut::kNone && !doubtful) {
    recent_.clear();
    return;
  }
  recent_.push_back({change_, time, time - reference_time_});
  while (recent_.size() > kMostSamples ||
         (recent_.size() > kLeastSamples && time - recent_.front().time > kMemorySeconds)) {
    recent_.erase(recent_.begin());
  }
}

Cut ShotDetector::update(const Planes& thumbnail, const Area& area, double time) {
  const double period = time - std::exchange(last_time_, time);
  Cut cut = Cut::kNone;
  if (std::exchange(restarted_, false)) {
    cut = Cut::kUnrelated;
    has_reference_ = false;
    recent_.clear();
    recent_.reserve(kMostSamples + 1);
  }
  comparer_.sign(thumbnail, current_);
  change_ = {};
  if (!current_.blank()) {
    if (has_reference_) {
      measure(thumbnail, area);
      if (is_repeat(time - reference_time_)) return Cut::kNone;
      cut = judge(time, period);
      learn(cut, time);
    } else if (cut == Cut::kNone) {
      cut = Cut::kAppears;
    }
    has_reference_ = true;
    std::swap(reference_, current_);
    reference_thumbnail_ = thumbnail;
    reference_area_ = area;
    reference_time_ = time;
  }
  if (cut != Cut::kNone) ++shot_;
  return cut;
}

Step ShotFollower::next(const Density* map, const Tick& tick) {
  const bool renumbered =
      map != nullptr && std::exchange(shot_, map->shot).value_or(map->shot) != map->shot;
  return {tick.seconds, renumbered || tick.continuity == Continuity::kUnrelated};
}

}  // namespace saliency
