// SPDX-License-Identifier: LGPL-2.1-or-later

#include "drawing/overlay_painter.h"

#include <cmath>

#include "core/plane_math.h"

namespace saliency {
namespace {

// Cells along the longer side of the grid that is drawn. More are smoother and slower.
constexpr int kGridSide = 96;
// The shorter side of a very narrow frame still gets this many cells.
constexpr int kLeastGridSide = 8;
// Steps in the palette. Fewer would show as bands.
constexpr int kShades = 512;

// A level is a density as a share of the map's display range. Contours are drawn at these.
constexpr std::array kContourLevels{0.2F, 0.4F, 0.6F, 0.8F};
// A contour's place in the colour map is start + gain * level, which avoids the dark colours.
constexpr float kContourColourStart = 0.3F;
constexpr float kContourColourGain = 0.8F;

float smoothstep(float value, float from, float to) {
  const float t = std::clamp((value - from) / (to - from), 0.F, 1.F);
  return t * t * (3 - 2 * t);
}

Paint shade(const OverlayOptions& options, const FrameLayout& layout, float level) {
  constexpr float kFullyLit = 0.35F;  // The spotlight dims lower levels. More makes it narrower.
  // The darkest colours would only look like dirt. So the heat map skips the start of the colour
  // map, and fades in between two levels, below which the picture shows through.
  constexpr float kColourStart = 0.15F;
  constexpr float kColourSpan = 0.85F;
  constexpr float kFadeStart = 0.03F;
  constexpr float kFadeEnd = 0.4F;
  const auto opacity = static_cast<float>(options.opacity);
  if (options.mode == OverlayMode::kSpotlight)
    return mix_paint(layout, {}, opacity * (1 - smoothstep(level, 0, kFullyLit)));
  return mix_paint(layout, colour_at(options.colormap, kColourStart + kColourSpan * level),
                   opacity * smoothstep(level, kFadeStart, kFadeEnd));
}

float line_width(const MutableFrame& frame) {
  constexpr float kLeastWidth = 2.F;   // In pixels. A thinner line could miss subsampled chroma.
  constexpr int kWidthsPerSide = 300;  // Lines grow with the frame, to about 5 pixels at 1080p.
  return std::max(kLeastWidth,
                  static_cast<float>(std::sqrt(frame.visible().size().area())) / kWidthsPerSide);
}

// A thin line needs more opacity than a tinted area to look as strong, so it gets that of two
// coats.
Paint line_paint(const OverlayOptions& options, const MutableFrame& frame, float level) {
  return mix_paint(frame.layout, colour_at(options.colormap, level),
                   static_cast<float>(1 - std::pow(1 - options.opacity, 2)));
}

void outline(const Area& area, size_t rank, const OverlayOptions& options,
             const MutableFrame& frame) {
  // Places in the colour map. Each rank is a step darker than the one before, down to a floor.
  constexpr float kFirstColour = 0.92F;
  constexpr float kColourStep = 0.15F;
  constexpr float kDarkestColour = 0.4F;
  const Rect box = area.pixels(frame.visible().size());
  if (box.empty()) return;
  const Paint paint =
      line_paint(options, frame,
                 std::max(kFirstColour - kColourStep * static_cast<float>(rank), kDarkestColour));
  const float width = line_width(frame);
  const auto left = static_cast<float>(box.x);
  const auto top = static_cast<float>(box.y);
  const auto right = static_cast<float>(box.x + box.width);
  const auto bottom = static_cast<float>(box.y + box.height);
  for (const float y : {top + width / 2, bottom - width / 2})
    draw_line(frame, {left, y}, {right, y}, width, paint);
  for (const float x : {left + width / 2, right - width / 2})
    draw_line(frame, {x, top + width}, {x, bottom - width}, width, paint);
}

}  // namespace

void OverlayPainter::tint(const OverlayOptions& options, const MutableFrame& frame) {
  if (options != palette_options_ || frame.layout != palette_layout_) {
    palette_options_ = options;
    palette_layout_ = frame.layout;
    palette_.clear();
    for (int i = 0; i <= kShades; ++i)
      palette_.push_back(shade(options, frame.layout, static_cast<float>(i) / kShades));
  }
  cells_.resize(levels_.size().area() + Blender::kSpareCells);
  auto cell = cells_.begin();
  for (int y = 0; y < levels_.height(); ++y) {
    for (const float level : levels_.line(y))
      *cell++ = palette_[std::clamp(static_cast<int>(level * kShades), 0, kShades)];
  }
  blender_.apply(cells_, levels_.size(), frame);
}

// Draws the contour at `level` by marching squares. The squares' corners are the cells' centres,
// and the outermost cells repeat once so that a contour reaches the frame's edge.
void OverlayPainter::draw_contour(float level, const Paint& paint,
                                  const MutableFrame& frame) const {
  constexpr std::array<std::array<int, 2>, 5> kCorners{{{0, 0}, {1, 0}, {1, 1}, {0, 1}, {0, 0}}};
  const std::array pitch{
      static_cast<float>(frame.visible().width) / static_cast<float>(levels_.width()),
      static_cast<float>(frame.visible().height) / static_cast<float>(levels_.height())};
  const float width = line_width(frame);
  for_each_cell({levels_.width() + 1, levels_.height() + 1}, [&](int x, int y) {
    std::array<float, 5> heights{};
    for (size_t i = 0; i < heights.size(); ++i) {
      heights[i] =
          levels_.clamped_row(
              y - 1 + kCorners[i][1])[std::clamp(x - 1 + kCorners[i][0], 0, levels_.width() - 1)] -
          level;
    }
    std::array<std::array<float, 2>, 4> crossings{};
    int count = 0;
    for (size_t i = 0; i < 4; ++i) {
      if ((heights[i] > 0) == (heights[i + 1] > 0)) continue;
      const float t = heights[i] / (heights[i] - heights[i + 1]);
      for (size_t axis = 0; axis < 2; ++axis) {
        const float offset = std::lerp(static_cast<float>(kCorners[i][axis]),
                                       static_cast<float>(kCorners[i + 1][axis]), t);
        crossings[count][axis] =
            (static_cast<float>(axis == 0 ? x : y) - 0.5F + offset) * pitch[axis];
      }
      ++count;
    }
    for (int i = 0; i < count; i += 2)
      draw_line(frame, crossings[i], crossings[i + 1], width, paint);
  });
}

void OverlayPainter::draw(const Density& density, const OverlayOptions& options,
                          std::span<const Area> regions, const MutableFrame& frame) {
  frame.check();
  if (options.opacity <= 0) return;
  if (options.mode == OverlayMode::kRegions) {
    size_t rank = 0;
    for (const Area& area : regions) outline(area, rank++, options, frame);
    if (rank > 0) return;
    for (const Region& region : finder_.find(density, options.regions))
      outline(region.area, rank++, options, frame);
    return;
  }

  const Size size = frame.visible().size();
  const int longest = std::max({size.width, size.height, kGridSide});
  const auto cells = [longest](int side) {
    return std::max(side * kGridSide / longest, std::min(side, kLeastGridSide));
  };
  sampler_.sample(density, {cells(size.width), cells(size.height)}, levels_);
  rescale(levels_, 1 / density.display_range());
  if (options.mode == OverlayMode::kContour) {
    for (const float level : kContourLevels)
      draw_contour(level,
                   line_paint(options, frame, kContourColourStart + kContourColourGain * level),
                   frame);
  } else {
    tint(options, frame);
  }
}

}  // namespace saliency
