// SPDX-License-Identifier: LGPL-2.1-or-later

#include "framing/survey.h"

namespace saliency {
namespace {

// Each edge lies so that `share` of the areas are within it. A half gives the median.
Area typical(std::vector<Area> areas, double share) {
  Area result;
  const auto rank = std::lround(share * static_cast<double>(areas.size() - 1));
  for (const auto edge : {&Area::left, &Area::top, &Area::right, &Area::bottom}) {
    const bool far = edge == &Area::right || edge == &Area::bottom;
    const auto chosen = areas.begin() + (far ? rank : std::ssize(areas) - 1 - rank);
    std::ranges::nth_element(areas, chosen, {}, edge);
    result.*edge = (*chosen).*edge;
  }
  return result;
}

// Beside the main person, another matters from this share of their interest. Less takes in
// listeners and passers-by.
constexpr double kMatters = 0.25;
// A group that is shown anyway leaves out only those who have less than this.
constexpr double kBelongs = 0.04;

// The people in a frame who have this share of the main one's interest, and are not far behind
// them. The most interesting come first.
std::vector<Face> people_in(const Sighting& seen, double interest) {
  constexpr double kSize = 0.42;  // Of the main face. Less takes in the background.
  std::vector<Face> people = seen.faces;
  std::ranges::sort(people, std::greater(), &Face::interest);
  if (people.empty() || people.front().interest < kLeastInterest) return {};
  std::erase_if(people, [interest, main = people.front()](const Face& face) {
    return face.interest < interest * main.interest ||
           face.box.extent() < kSize * kSize * main.box.extent();
  });
  return people;
}

Area heads_of(const std::vector<Face>& people) {
  Area all = kNoArea;
  for (const Face& face : people) all = all.joined(face.head());
  return all;
}

bool fits(const Area& area, const Area& window) {
  return area.width() <= window.width() && area.height() <= window.height();
}

bool is_read(const Sighting& seen, const Room& room) {
  constexpr double kLeastAttention = 0.25;
  constexpr double kBesideFaces = 0.5;  // Of their interest. Less fits people who stand by a sign.
  // The plane misses faint letters, and a window is not centred on text, so it needs this share of
  // its size to spare on each side.
  constexpr double kSpare = 0.2;
  const Area text = Area{}.grown(kSpare, kSpare).placed_in(seen.text).intersection(room.bounds);
  double faces = 0;
  for (const Face& face : seen.faces) faces += face.interest;
  return seen.text_attention > std::max(kLeastAttention, kBesideFaces * faces) &&
         !fits(text, room.window({}));
}

}  // namespace

std::optional<Area> usual_picture(const Horizon& horizon) {
  std::vector<Area> pictures;
  for (const Sighting& seen : horizon.frames) {
    if (seen.has_map) pictures.push_back(seen.picture);
  }
  return pictures.empty() ? std::nullopt : std::optional(typical(pictures, 0.5));
}

Area subtitle_area(const Horizon& horizon, const Area& picture) {
  // On the picture, something that only looks like a subtitle comes and goes faster than this.
  constexpr double kReadingSeconds = 0.3;
  Area all = kNoArea;
  Area run = kNoArea;
  double seconds = 0;
  for (const Sighting& seen : horizon.frames) {
    const bool goes_on = !run.intersection(seen.subtitles).empty();
    seconds = goes_on ? seconds + seen.step.seconds : 0;
    run = goes_on ? run.joined(seen.subtitles) : seen.subtitles;
    if (seconds >= kReadingSeconds || run.middle().y > picture.bottom) all = all.joined(run);
  }
  // One that the end of the shot cuts short goes on in the next.
  if (horizon.closed && seconds > 0) all = all.joined(run);
  if (all.empty()) return all;
  // The strip is centred, and its width comes in steps, so that the letters keep their size from
  // shot to shot.
  constexpr int kLeastSteps = 4;
  constexpr int kStepsInPicture = 6;
  constexpr double kMargin = 0.015;
  const double middle = picture.middle().x;
  const double step = picture.width() / kStepsInPicture;
  const double needed =
      2 * std::max(middle - all.left, all.right - middle) + 2 * kMargin * picture.width();
  const double width = step * std::max<double>(std::ceil(needed / step), kLeastSteps);
  Area strip = Area{middle, all.top, middle, all.bottom}.grown(width / 2, kMargin).intersection({});
  // It takes along no sliver of a black bar, nor of the picture if it lies in one.
  const Area bounds = picture.joined(all);
  strip = strip.intersection({bounds.left, all.top >= picture.bottom ? picture.bottom : 0,
                              bounds.right, all.bottom > picture.bottom ? 1 : picture.bottom});
  return strip;
}

std::optional<std::array<Area, 2>> two_hills(const Horizon& horizon) {
  constexpr int kReach = 10;            // Bins on each side of a hill's middle.
  constexpr double kLeastShare = 0.4;   // Of the first hill's attention, for the second.
  constexpr double kHalfHeight = 0.16;  // As that of a head in a close shot.
  constexpr int kBins = Sighting::kBins;
  Sighting::Profile across{};
  Sighting::Profile down{};
  for (const Sighting& seen : horizon.frames) {
    std::ranges::transform(across, seen.across, across.begin(), std::plus());
    std::ranges::transform(down, seen.down, down.begin(), std::plus());
  }
  const double y =
      (static_cast<double>(std::ranges::max_element(down) - down.begin()) + 0.5) / kBins;
  std::array<Area, 2> hills;
  std::array<double, 2> shares{};
  for (size_t i = 0; i < 2; ++i) {
    const auto peak = static_cast<int>(std::ranges::max_element(across) - across.begin());
    shares[i] = across[peak];
    const double x = (peak + 0.5) / kBins;
    hills[i] = Area{x, y, x, y}.grown(1.0 * kReach / kBins, kHalfHeight);
    std::fill(across.begin() + std::max(peak - 3 * kReach, 0),
              across.begin() + std::min(peak + 3 * kReach, kBins), 0);
  }
  if (!(shares[1] > kLeastShare * shares[0])) return {};
  std::ranges::sort(hills, {}, &Area::left);
  return hills;
}

Survey survey(const Horizon& horizon, const Room& room, const Shapes& shapes) {
  const Area window = room.window({});
  double seconds = 0;
  ptrdiff_t reading = 0;
  ptrdiff_t apart = 0;  // Frames with just two people, who do not fit.
  std::vector<Area> groups;
  std::array<std::vector<Area>, 2> pairs;
  for (const Sighting& seen : horizon.frames) {
    seconds += seen.step.seconds;
    std::vector<Face> people = people_in(seen, kMatters);
    const Area heads = heads_of(people);
    if (is_read(seen, room)) {
      ++reading;
    } else if (people.size() >= 2 && !fits(heads.intersection(room.bounds), window)) {
      groups.push_back(heads_of(people_in(seen, kBelongs)));
      apart += people.size() == 2 ? 1 : 0;
    }
    if (people.size() < 2) continue;
    const bool in_order = people[0].box.left < people[1].box.left;
    pairs[0].push_back(people[in_order ? 0 : 1].head());
    pairs[1].push_back(people[in_order ? 1 : 0].head());
  }

  Survey result{.part = room.bounds};
  const auto frames = std::ssize(horizon.frames);
  // Two people who are there in fewer than one frame of this many are no pair.
  constexpr int kRarely = 5;
  if (std::ssize(pairs[0]) * kRarely >= frames)
    result.pair = {typical(pairs[0], 0.5), typical(pairs[1], 0.5)};
  constexpr double kLeastSeconds = 1.5;
  const bool brief = horizon.closed && frames > 1 && seconds < kLeastSeconds;
  constexpr int kTitleShare = 3;  // A title counts if it shows in one frame of this many.
  if (kTitleShare * reading > frames) {
    result.layout = Layout::kFit;
  } else if (2 * std::ssize(groups) > frames && !brief) {
    // Halves of a wide output would be too low for a head.
    const bool stacks = 2 * apart > std::ssize(groups) && shapes.output_aspect <= 1 &&
                        window.width() < room.bounds.width();
    result.layout = stacks ? Layout::kStack : Layout::kFit;
    constexpr double kNearlyAlways = 0.98;
    constexpr double kShoulders = 0.05;  // Beside the outer heads, as a share of the frame.
    const Area group = typical(groups, kNearlyAlways).grown(kShoulders, kShoulders);
    if (!stacks)
      result.part =
          group.joined(room.window({group.middle().x, group.middle().y})).intersection(room.bounds);
  }
  return result;
}

}  // namespace saliency
