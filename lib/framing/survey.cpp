// SPDX-License-Identifier: LGPL-2.1-or-later

#include "framing/survey.h"

#include <numeric>

namespace saliency {
namespace {

// Each edge lies so that `share` of the areas are within it. A half gives the median.
Area typical(std::vector<Area> areas, double share) {
  Area result;
  const auto rank = static_cast<ptrdiff_t>(share * static_cast<double>(areas.size() - 1));
  for (const auto edge : {&Area::left, &Area::top, &Area::right, &Area::bottom}) {
    const bool far = edge == &Area::right || edge == &Area::bottom;
    const auto chosen = areas.begin() + (far ? rank : std::ssize(areas) - 1 - rank);
    std::ranges::nth_element(areas, chosen, {}, edge);
    result.*edge = (*chosen).*edge;
  }
  return result;
}

// The people who matter in a frame, the most interesting first.
std::vector<Face> people_in(const Sighting& seen) {
  // Beside the main person, another matters from these shares of their interest and their size.
  // Less of either takes in listeners and passers-by.
  constexpr double kInterest = 0.25;
  constexpr double kSize = 0.55;
  std::vector<Face> people = seen.faces;
  std::ranges::sort(people, std::greater(), &Face::interest);
  if (people.empty() || people.front().interest < kLeastInterest) return {};
  std::erase_if(people, [main = people.front()](const Face& face) {
    return face.interest < kInterest * main.interest ||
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

bool is_read(const Sighting& seen, const Area& window) {
  constexpr double kLeastAttention = 0.3;
  double faces = 0;
  for (const Face& face : seen.faces) faces += face.interest;
  return seen.text_attention > std::max(kLeastAttention, faces) && !fits(seen.text, window);
}

// The two strips of the picture, well apart, that have the most attention.
std::optional<std::array<Area, 2>> two_hills(const Horizon& horizon, const Area& bounds) {
  constexpr int kReach = 10;           // Bins on each side of a hill's middle.
  constexpr double kLeastShare = 0.4;  // Of the first hill's attention, for the second.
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
    hills[i] = Area{x, y, x, y}.grown(1.0 * kReach / kBins, bounds.height() / 6);
    std::fill(across.begin() + std::max(peak - 3 * kReach, 0),
              across.begin() + std::min(peak + 3 * kReach, kBins), 0);
  }
  if (!(shares[1] > kLeastShare * shares[0])) return {};
  std::ranges::sort(hills, {}, &Area::left);
  return hills;
}

}  // namespace

std::optional<Area> usual_picture(const Horizon& horizon) {
  std::vector<Area> pictures;
  for (const Sighting& seen : horizon.frames) {
    if (seen.has_map) pictures.push_back(seen.picture);
  }
  return pictures.empty() ? std::nullopt : std::optional(typical(pictures, 0.5));
}

Area subtitle_area(const Horizon& horizon) {
  // Something that only looks like a subtitle comes and goes faster than this.
  constexpr double kReadingSeconds = 0.3;
  Area all = kNoArea;
  Area run = kNoArea;
  double seconds = 0;
  for (const Sighting& seen : horizon.frames) {
    const bool goes_on = !run.intersection(seen.subtitles).empty();
    seconds = goes_on ? seconds + seen.step.seconds : 0;
    run = goes_on ? run.joined(seen.subtitles) : seen.subtitles;
    if (seconds >= kReadingSeconds) all = all.joined(run);
  }
  if (all.empty()) return all;
  // The strip is centred, and its width comes in steps, so that the letters keep their size from
  // shot to shot.
  constexpr double kWidthStep = 1.0 / 6;
  constexpr double kLeastWidth = 4 * kWidthStep;
  constexpr double kMargin = 0.02;
  const double needed = 2 * (std::max(0.5 - all.left, all.right - 0.5) + kMargin);
  const double width = std::max(std::ceil(needed / kWidthStep) * kWidthStep, kLeastWidth);
  return Area{0.5, all.top, 0.5, all.bottom}.grown(width / 2, kMargin).intersection({});
}

Survey survey(const Horizon& horizon, const Room& room, const Shapes& shapes) {
  const Area window = room.window({});
  ptrdiff_t reading = 0;
  ptrdiff_t apart = 0;  // Frames with just two people, who do not fit.
  std::vector<Area> groups;
  std::array<std::vector<Area>, 2> pairs;
  for (const Sighting& seen : horizon.frames) {
    std::vector<Face> people = people_in(seen);
    const Area heads = heads_of(people);
    if (is_read(seen, window)) {
      ++reading;
    } else if (people.size() >= 2 && !fits(heads.intersection(room.bounds), window)) {
      groups.push_back(heads);
      apart += people.size() == 2 ? 1 : 0;
    }
    if (people.size() < 2) continue;
    const bool in_order = people[0].box.left < people[1].box.left;
    pairs[0].push_back(people[in_order ? 0 : 1].head());
    pairs[1].push_back(people[in_order ? 1 : 0].head());
  }

  Survey result{.part = room.bounds};
  const auto frames = std::ssize(horizon.frames);
  constexpr int kRarely =
      5;  // Two people who are there in fewer than one frame of this are no pair.
  result.pair = std::ssize(pairs[0]) * kRarely >= frames
                    ? std::array{typical(pairs[0], 0.5), typical(pairs[1], 0.5)}
                    : two_hills(horizon, room.bounds);
  if (2 * reading > frames) {
    result.layout = Layout::kFit;
  } else if (2 * std::ssize(groups) > frames) {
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
