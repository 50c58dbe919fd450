// SPDX-License-Identifier: LGPL-2.1-or-later

#include "framing/face_tracker.h"

#include "framing/face_cues.h"
#include "framing/patches.h"

namespace saliency {
namespace {

constexpr size_t kMostFaces = 16;  // Only the largest are followed.
constexpr int kPixelSpread = 2;

// The weight of the newest frame in an average over about `seconds`.
double pace(Step step, double seconds) {
  return step.new_shot ? 1 : -std::expm1(-step.seconds / seconds);
}

std::vector<Area> faces_in(const Density& map) {
  // Specks on hands and patterns are faint or tiny. More of either loses distant faces.
  constexpr float kLeastPeak = 0.7F;
  constexpr int kLeastCells = 2;
  std::vector<Area> boxes;
  for (const Patch& patch : find_patches(map.labels[kFaces], map.area)) {
    if (patch.peak >= kLeastPeak && patch.cells >= kLeastCells) boxes.push_back(patch.box);
  }
  return boxes;
}

// How far apart two boxes are, in their mean size. A small face can move further for its size.
double separation(const Area& a, const Area& b) {
  constexpr double kLeastSize = 0.07;
  const auto apart = [&](double distance, double sizes) {
    return distance / std::max(sizes / 2, kLeastSize);
  };
  return std::hypot(apart(a.middle().x - b.middle().x, a.width() + b.width()),
                    apart(a.middle().y - b.middle().y, a.height() + b.height()));
}

}  // namespace

void FaceTracker::match(std::vector<Area> boxes, bool detected, Step step) {
  constexpr double kReach = 1.1;       // In box sizes. More takes a neighbour for the same person.
  constexpr double kBoxSeconds = 0.1;  // Longer steadies the boxes, and makes them trail.
  std::ranges::stable_sort(boxes, std::greater(), &Area::extent);
  boxes.resize(std::min(boxes.size(), kMostFaces));
  std::vector<bool> matched(tracks_.size());
  for (const Area& box : boxes) {
    const auto cost = [&](size_t i) {
      return matched[i] ? kReach : separation(tracks_[i].face.box, box);
    };
    size_t nearest = 0;
    for (size_t i = 0; i < matched.size(); ++i) nearest = cost(i) < cost(nearest) ? i : nearest;
    if (matched.empty() || cost(nearest) >= kReach) {
      if (tracks_.size() < 2 * kMostFaces) tracks_.push_back({{++last_id_, box}, detected});
      continue;
    }
    matched[nearest] = true;
    Track& track = tracks_[nearest];
    const double weight = pace(step, kBoxSeconds);
    Area& old = track.face.box;
    old = {std::lerp(old.left, box.left, weight), std::lerp(old.top, box.top, weight),
           std::lerp(old.right, box.right, weight), std::lerp(old.bottom, box.bottom, weight)};
    track.detected = detected;
    track.unseen = 0;
  }
}

void FaceTracker::weigh(Track& track, const Density* map, Step step) {
  constexpr double kAttentionSeconds = 0.5;  // Longer ignores more glances, and reacts later.
  constexpr double kBlur = 0.025;  // How far a map spreads beyond a face, as a share of its width.
  constexpr double kDriftSeconds = 0.25;  // In which a lost face goes to the attention near it.
  if (map == nullptr) return;
  Area& box = track.face.box;
  const Area near = box.grown(
      box.width() / 4 + kBlur * map->area.width(),
      box.height() / 4 + kBlur * map->area.height() * map->values.width() / map->values.height());
  const Attention found = attention_in(*map, near);
  track.attention = std::lerp(track.attention, found.share, pace(step, kAttentionSeconds));
  if (track.unseen == 0) {
    track.seen_attention = track.attention;
  } else if (!track.detected) {
    const double across = (found.middle.x - box.middle().x) * pace(step, kDriftSeconds);
    box = {box.left + across, box.top, box.right + across, box.bottom};
  }
}

// The box has not moved yet, so the same pixels are compared.
void FaceTracker::read_mouth(Track& track, const Frame& frame, Step step) {
  constexpr double kSpeechSeconds = 0.6;  // About a phrase.
  if (track.pixels.empty() || step.seconds <= 0) return;
  const double motion =
      mouth_motion(track.pixels, glimpse_.take(frame, track.face.box, kFaceGrid, kPixelSpread));
  track.speech = std::lerp(track.speech, motion / step.seconds, pace(step, kSpeechSeconds));
}

void FaceTracker::read_facing(Track& track, const Frame& frame, Step step) {
  constexpr double kFacingSeconds = 1;  // Shorter has the window follow each glance.
  track.pixels = glimpse_.take(frame, track.face.box, kFaceGrid, kPixelSpread);
  track.face.facing =
      std::lerp(track.face.facing, facing_of(track.pixels), pace(step, kFacingSeconds));
}

bool FaceTracker::is_lost(const Track& track) {
  // A detector may skip frames, and the plane may blink, for this long.
  constexpr double kBlinkSeconds = 0.6;
  // After that, a face is kept while it has this share of its old attention.
  constexpr double kStillWatched = 0.5;
  // It is not kept for longer than it was seen, within these seconds, so that a false one soon
  // goes.
  constexpr double kLeastKept = 0.15;
  constexpr double kLongestKept = 4;
  if (track.detected) return track.unseen > kBlinkSeconds;
  return track.unseen > std::clamp(track.age - track.unseen, kLeastKept, kLongestKept) ||
         (track.unseen > kBlinkSeconds && track.attention < kStillWatched * track.seen_attention);
}

// `liveliest` is the most speech of anyone who is watched.
double FaceTracker::interest_of(const Track& track, double liveliest, const Area& picture) {
  // The interest of the only one who talks is this much higher, and that of the others lower.
  constexpr double kSpeechWeight = 0.7;
  constexpr double kQuiet = 0.15;  // Below this much speech, differences count for little.
  const double talking =
      (2 * std::clamp(track.speech, 0.0, liveliest) - liveliest) / (liveliest + kQuiet);
  // A distant figure is watched for what it does, so its face counts for less. Sizes are shares of
  // the picture's side.
  constexpr double kLeastNearness = 0.3;
  constexpr double kDistant = 0.05;
  constexpr double kNear = 0.1;
  const double size = std::sqrt(track.face.box.extent() / picture.extent());
  const double nearness = std::clamp((size - kDistant) / (kNear - kDistant), kLeastNearness, 1.0);
  return track.attention * nearness * (1 + kSpeechWeight * talking) +
         (track.detected ? 2 * kLeastInterest : 0);
}

std::vector<Face> FaceTracker::update(const Density* map, std::span<const Area> detected,
                                      const Frame* frame, Step step) {
  if (step.new_shot) tracks_.clear();
  for (Track& track : tracks_) {
    if (frame != nullptr) read_mouth(track, *frame, step);
    track.age += step.seconds;
    track.unseen += std::max(step.seconds, 1e-6);
  }
  if (!detected.empty()) {
    match({detected.begin(), detected.end()}, true, step);
    std::erase_if(tracks_, [](const Track& track) { return !track.detected; });
  } else if (map != nullptr && std::ranges::none_of(tracks_, &Track::detected)) {
    match(faces_in(*map), false, step);
  }
  for (Track& track : tracks_) weigh(track, map, step);

  std::erase_if(tracks_, is_lost);

  double liveliest = 0;
  for (const Track& track : tracks_) {
    if (track.unseen == 0 && track.attention > kLeastInterest)
      liveliest = std::max(liveliest, track.speech);
  }
  std::vector<Face> faces;
  for (Track& track : tracks_) {
    track.pixels.clear();
    if (frame != nullptr && track.unseen == 0) read_facing(track, *frame, step);
    track.face.interest = interest_of(track, liveliest, map != nullptr ? map->area : Area{});
    faces.push_back(track.face);
  }
  return faces;
}

}  // namespace saliency
