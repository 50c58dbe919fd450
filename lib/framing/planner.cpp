// SPDX-License-Identifier: LGPL-2.1-or-later

#include "framing/planner.h"

#include <utility>

namespace saliency {
namespace {

// How much of a shot's past is weighed when its staging is reviewed.
constexpr double kMemorySeconds = 2;
constexpr size_t kMostRemembered = 240;
constexpr double kMovedEdge = 0.01;  // Areas whose edges differ by less are the same.
// Where little can be seen ahead, subtitles are expected again for this long after the last.
constexpr double kSubtitlePause = 8;

// The rail of one of a stack's two people, and the zoom of its window. It stops short of the
// other's head.
std::pair<Rail, double> rail_for(const Area& head, const Area& other, const Room& room,
                                 Size frame) {
  constexpr double kHeadsHigh = 2.3;    // The window's height: a head and shoulders.
  constexpr double kLeastHeads = 1.25;  // Across it, and down it.
  constexpr double kClosest = 2.2;      // More makes distant people larger and softer.
  constexpr double kHeadAt = 0.42;      // Its middle, as a share of the way down the window.
  Area side = room.bounds;
  if (head.left < other.left) {
    side.right = std::max(other.left, head.right);
  } else {
    side.left = std::min(other.right, head.left);
  }
  const Area largest = room.window({});
  // It is narrowed until the head can be in its middle, which also keeps to one half of a split
  // screen.
  const double centred =
      2 * std::min(head.middle().x - room.bounds.left, room.bounds.right - head.middle().x);
  const double width =
      std::max(std::min({kHeadsHigh * head.height() * room.shape, side.width(), centred}),
               kLeastHeads * std::max(head.width(), head.height() * room.shape));
  const double zoom = std::clamp(largest.width() / width, 1.0, kClosest);
  const Area window = room.window(
      {head.middle().x, head.middle().y + (0.5 - kHeadAt) * largest.height() / zoom, zoom});
  side = side.intersection(room.bounds);
  if (side.width() < window.width()) side = side.joined(window);
  return {Rail(side, window, false, frame, true), zoom};
}

double largest_difference(const Area& a, const Area& b) {
  return std::max({std::abs(a.left - b.left), std::abs(a.top - b.top), std::abs(a.right - b.right),
                   std::abs(a.bottom - b.bottom)});
}

}  // namespace

void Planner::reshape(const Shapes& shapes, bool scaled) {
  if (shapes == shapes_ && scaled == scaled_) return;
  shapes_ = shapes;
  scaled_ = scaled;
  wanted_.reset();
}

void Planner::observe(Sighting sighting) {
  // A face that is found a moment into a shot was there from its start.
  constexpr double kLateSeconds = 0.5;
  finished_ = false;
  double seconds = sighting.step.seconds;
  size_t first = frames_.size();
  while (!sighting.step.new_shot && first > placed_ && seconds < kLateSeconds) {
    if (frames_[--first].step.new_shot) break;
    seconds += frames_[first].step.seconds;
  }
  if (first < frames_.size() && frames_[first].step.new_shot) {
    for (const Face& face : sighting.faces) {
      for (size_t i = first; i < frames_.size(); ++i) {
        if (std::ranges::count(frames_[i].faces, face.id, &Face::id) == 0)
          frames_[i].faces.push_back(face);
      }
    }
  }
  frames_.push_back(std::move(sighting));
}

Horizon Planner::horizon() {
  const auto first = frames_.cbegin() + static_cast<ptrdiff_t>(placed_);
  auto end = first + static_cast<ptrdiff_t>(in_shot_);
  for (; end != frames_.cend() && (end == first || !end->step.new_shot); ++end, ++in_shot_)
    shot_seconds_ += end->step.seconds;
  return {{first, end}, end != frames_.cend() || finished_};
}

bool Planner::has_seen_enough() {
  // These bound the memory that a long shot takes.
  constexpr double kLongestSeconds = 60;
  constexpr size_t kMostFrames = 3600;
  return waiting() > 0 &&
         (horizon().closed || shot_seconds_ > kLongestSeconds || in_shot_ > kMostFrames);
}

void Planner::mount_cameras() {
  const Room room = Room::of(staging_, Layout::kCrop, shapes_);
  const Area window = room.window({});
  const bool vertical =
      window.height() / room.bounds.height() < window.width() / room.bounds.width();
  crop_.mount(Rail(room.bounds, window, vertical, shapes_.frame));
  for (size_t i = 0; i < pair_.size() && heads_; ++i) {
    auto [rail, zoom] = rail_for((*heads_)[i], (*heads_)[1 - i],
                                 Room::of(staging_, Layout::kStack, shapes_), shapes_.frame);
    pair_[i].mount(std::move(rail));
    zooms_[i] = zoom;
  }
  planned_ = 0;
  restaged_ = true;
}

Area Planner::picture_in(const Horizon& frames) const {
  return scaled_ ? usual_picture(frames).value_or(staging_.picture) : Area{};
}

Area Planner::subtitles_in(const Horizon& frames, const Area& picture) const {
  Area subtitles = subtitle_area(frames, picture);
  const bool goes_on = subtitles_unseen_ == 0 && !frames.frames.front().subtitles.empty();
  if (goes_on || (!frames.closed && subtitles_unseen_ < kSubtitlePause))
    subtitles = subtitles.joined(staging_.subtitles);
  // A window that has the whole picture shows those that lie on it as they are.
  const Area window = Room::of({.picture = picture}, Layout::kCrop, shapes_).window({});
  return largest_difference(window, picture.joined(subtitles)) < kMovedEdge ? kNoArea : subtitles;
}

// Chooses all that stays the same throughout a shot, from these frames of it.
void Planner::stage(const Horizon& ahead, Layout layout) {
  const Area picture = picture_in(ahead);
  Staging next{layout, picture, picture};
  heads_.reset();
  if (layout != Layout::kCrop) {
    next.subtitles = subtitles_in(ahead, picture);
    const Survey found = survey(ahead, Room::of(next, Layout::kCrop, shapes_), shapes_);
    heads_ = found.pair;
    if (layout == Layout::kAuto) {
      next.layout = found.layout;
      if (found.layout == Layout::kFit) next.part = found.part;
    }
    if (layout == Layout::kStack && !heads_) heads_ = two_hills(ahead);
    if (next.layout == Layout::kStack && !heads_) next.layout = Layout::kCrop;
  }
  staging_ = next;
  wanted_ = layout;
  staging_age_ = 0;
  mount_cameras();
}

// Whether a live stream, which may have no cuts at all, now calls for other layouts or windows.
bool Planner::is_outdated(const Horizon& around, Layout layout) const {
  constexpr double kMovedHead = 0.15;
  const Survey found = survey(around, Room::of(staging_, Layout::kCrop, shapes_), shapes_);
  if (layout == Layout::kAuto && found.layout != staging_.layout) return true;
  if (layout == Layout::kStack && !heads_) return found.pair || two_hills(around);
  if (staging_.layout == Layout::kStack && found.pair) {
    for (size_t i = 0; i < 2; ++i) {
      if (largest_difference((*found.pair)[i], (*heads_)[i]) > kMovedHead) return true;
    }
  }
  return subtitles_in(around, staging_.picture).empty() != staging_.subtitles.empty();
}

// Mends the staging of a shot that has outlasted what was seen of it.
void Planner::review(const Horizon& ahead, Layout layout) {
  // Seconds between two looks at whether it is outdated: for a stack that has been asked for, and
  // for a layout that has been chosen. With a horizon as long as that, it is never changed.
  constexpr double kStackSeconds = 2;
  constexpr double kLayoutSeconds = 20;
  const Horizon around{{frames_.cbegin(), ahead.frames.end()}, ahead.closed};
  if (largest_difference(picture_in(around), staging_.picture) > kMovedEdge) {
    stage(around, layout);
    return;
  }
  if (layout == Layout::kCrop) return;
  if (staging_age_ > (layout == Layout::kStack ? kStackSeconds : kLayoutSeconds) && !ahead.closed &&
      shot_seconds_ < kLayoutSeconds) {
    staging_age_ = 0;
    if (is_outdated(around, layout)) stage(around, layout);
  }
  const Area needed = subtitles_in(around, staging_.picture).joined(staging_.subtitles);
  if (largest_difference(needed, staging_.subtitles) > kMovedEdge) {
    staging_.subtitles = needed;
    mount_cameras();
  }
}

void Planner::forget_old_frames() {
  while (placed_ > 0 && (placed_seconds_ > kMemorySeconds || placed_ > kMostRemembered ||
                         (waiting() > 0 && frames_[placed_].step.new_shot))) {
    placed_seconds_ -= frames_.front().step.seconds;
    frames_.pop_front();
    --placed_;
  }
}

Framing Planner::place(Layout layout, const CropOptions& options) {
  forget_old_frames();
  const Horizon ahead = horizon();
  const Sighting& now = ahead.frames.front();
  // It plans again when the horizon has grown by one part in this many, and so passes over each
  // frame only a few times.
  constexpr size_t kGrowth = 4;
  const bool stale =
      (in_shot_ - planned_) * kGrowth > planned_ || ahead.closed != planned_to_the_end_;
  if (now.step.new_shot || wanted_ != layout) {
    stage(ahead, layout);
  } else if (stale) {
    review(ahead, layout);
  }
  if (stale || planned_ == 0 || options.steadiness != planned_steadiness_) {
    crop_.plan(ahead, options.steadiness);
    for (size_t i = 0; i < pair_.size() && heads_; ++i) pair_[i].plan(ahead, options.steadiness);
    planned_ = in_shot_;
    planned_to_the_end_ = ahead.closed;
    planned_steadiness_ = options.steadiness;
  }

  Framing framing{.staging = staging_, .cut = std::exchange(restaged_, false)};
  const auto view_of = [&](Camera& camera, double zoom, Layout shown_in) {
    const Point middle = camera.advance(now.step, options);
    framing.cut |= shown_in == staging_.layout && camera.decision() && camera.decision()->cut;
    return View{middle.x, middle.y, zoom};
  };
  framing.crop = view_of(crop_, 1, Layout::kCrop);
  if (heads_)
    framing.pair = {view_of(pair_[0], zooms_[0], Layout::kStack),
                    view_of(pair_[1], zooms_[1], Layout::kStack)};

  staging_age_ += now.step.seconds;
  subtitles_unseen_ = now.subtitles.empty() ? subtitles_unseen_ + now.step.seconds : 0;
  shot_seconds_ -= now.step.seconds;
  placed_seconds_ += now.step.seconds;
  ++placed_;
  --in_shot_;
  --planned_;
  return framing;
}

}  // namespace saliency
