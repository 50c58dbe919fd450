// SPDX-License-Identifier: LGPL-2.1-or-later

#include "framing/subtitles.h"

namespace saliency {
namespace {

constexpr double kHighest = 0.68;  // No subtitle starts above this share of the picture's height.

// The part of `zone` whose rows have many sharp edges, as lines of text have.
Area strokes_in(const Frame& frame, const Area& zone, Glimpse& glimpse) {
  // Samples over the whole frame. Strokes are about as wide as the gaps between them.
  constexpr Size kDensity{400, 150};
  constexpr float kLeastStep = 0.36F;  // White on black in HDR has little more.
  constexpr int kLeastEdges = 6;       // In one row: a short word.
  const Size grid{static_cast<int>(zone.width() * kDensity.width),
                  static_cast<int>(zone.height() * kDensity.height)};
  if (grid.width <= kLeastEdges || grid.height < 1) return kNoArea;
  const Planes& cells = glimpse.take(frame, zone, grid, 1);
  Area found = kNoArea;
  for (int y = 0; y < grid.height; ++y) {
    Area line = kNoArea;
    int edges = 0;
    for (int x = 1; x < grid.width; ++x) {
      if (std::abs(cells.at(x, y) - cells.at(x - 1, y)) < kLeastStep) continue;
      line = line.joined(Area::of({x - 1, y, 2, 1}));
      ++edges;
    }
    if (edges >= kLeastEdges) found = found.joined(line);
  }
  return found.relative_to(Area::of({0, 0, grid.width, grid.height})).placed_in(zone);
}

bool lies_as_subtitles_do(const Area& text, const Area& picture) {
  constexpr double kMostOffCentre = 0.06;
  constexpr double kTickerWidth = 0.6;
  constexpr double kLeastFlatness = 0.8;  // Width over height, in fractions of the frame.
  return !text.empty() && text.width() > kLeastFlatness * text.height() &&
         (std::abs(text.middle().x - picture.middle().x) < kMostOffCentre ||
          text.width() > kTickerWidth * picture.width());
}

}  // namespace

Area find_subtitles(const Frame& frame, const Area& picture, std::span<const Patch> patches,
                    Glimpse& glimpse) {
  const double highest = std::lerp(picture.top, picture.bottom, kHighest);
  Area found = kNoArea;
  const auto add = [&](const Area& text) {
    if (lies_as_subtitles_do(text, picture)) found = found.joined(text);
  };
  // The plane may miss the gap between two words, or the last letter of one.
  constexpr double kPlaneSlack = 0.03;
  Area on_picture = kNoArea;
  for (const Patch& patch : patches) {
    if (patch.box.top < highest) continue;
    const Area text = strokes_in(frame, patch.box.grown(kPlaneSlack, 0).intersection({}), glimpse);
    add(text);
    on_picture = on_picture.joined(text);
  }
  if (found.empty()) add(on_picture);
  add(strokes_in(frame, {0, picture.bottom, 1, 1}, glimpse));
  return found;
}

}  // namespace saliency
