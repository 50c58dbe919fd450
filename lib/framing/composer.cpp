// SPDX-License-Identifier: LGPL-2.1-or-later

#include "framing/composer.h"

#include "image/colour.h"
#include "image/glimpse.h"

namespace saliency {
namespace {

// The pixels of a frame that a pane fills. Its inner edges lie on the chroma grid of both fields.
Rect target_pixels(const Area& target, const FrameLayout& layout) {
  const auto edge = [](double fraction, int side, int unit) {
    const double place = fraction * side;
    return place > side - 0.5 ? side
                              : std::min(unit * static_cast<int>(std::lround(place / unit)), side);
  };
  const int rows = row_unit(layout);
  const int x = edge(target.left, layout.size.width, 2);
  const int y = edge(target.top, layout.size.height, rows);
  return {x, y, edge(target.right, layout.size.width, 2) - x,
          edge(target.bottom, layout.size.height, rows) - y};
}

// A window that is all but an unscaled one becomes just that, which is sharper and quicker.
Area snapped(const Area& source, Size target) {
  constexpr double kNear = 0.25;  // In pixels; more than a plan's decimals lose.
  const Area whole =
      Area::of({static_cast<int>(std::lround(source.left)),
                static_cast<int>(std::lround(source.top)), target.width, target.height});
  const auto near = [](double a, double b) { return std::abs(a - b) < kNear; };
  return near(whole.left, source.left) && near(whole.top, source.top) &&
                 near(whole.right, source.right) && near(whole.bottom, source.bottom)
             ? whole
             : source;
}

}  // namespace

// It is blurred at a tiny size, and then enlarged.
void Composer::draw_backdrop(const Area& source, const Frame& from, const MutableFrame& to) {
  constexpr double kLongSide = 48;
  constexpr double kSigma = 1.6;  // In cells of that size.
  constexpr int kSpread = 4;      // Fewer samples would shimmer as the picture moves.
  // It is dimmed so as not to compete with the picture. HDR signals need less for the same effect.
  constexpr float kDimmed = 0.7F;
  const Transfer transfer = from.layout.colorimetry.transfer;
  const float gain = from_sdr(transfer, kDimmed / 2) / from_sdr(transfer, 0.5F);
  const PixelFormat& format = *from.layout.format;
  const Size output = to.layout.size;
  const auto side = [&](int length) {
    return 2 * static_cast<int>(
                   std::ceil(kLongSide / 2 * length / std::max(output.width, output.height)));
  };
  FrameLayout layout = from.layout;
  layout.size = {side(output.width), side(output.height)};
  layout.interlaced = false;
  std::array<uint8_t*, 3> planes{};
  std::array<ptrdiff_t, 3> strides{};
  for (int plane = 0; plane < format.plane_count(); ++plane) {
    const Rect samples = format.samples_of({0, 0, layout.size.width, layout.size.height}, plane);
    strides[plane] = ptrdiff_t{samples.width} * format.sample_bytes();
    backdrop_[plane].assign(strides[plane] * samples.height, UINT8_MAX);  // Any alpha is opaque.
    planes[plane] = backdrop_[plane].data();
  }
  const MutableFrame tiny(layout, planes, strides);
  cells_.reshape(layout.size);
  for (int c = 0; c < format.component_count; ++c) {
    sample_component(from, c, source, kSpread, cells_);
    blur_.blur(cells_, kSigma);
    const float zero = layout.range(c).zero;
    for_each_cell(layout.size, [&](int x, int y) {
      tiny.write(c, x, y, std::lerp(zero, cells_.at(x, y), gain));
    });
  }
  enlarger_.scale(tiny, Area::of(tiny.visible()), to, to.visible());
}

void Composer::draw(const Composition& composition, const Frame& from, const MutableFrame& to) {
  if (composition.backdrop) draw_backdrop(*composition.backdrop, from, to);
  auto scaler = panes_.begin();
  for (const Pane& pane : composition.panes()) {
    const Rect target = target_pixels(pane.target, to.layout);
    if (!target.empty())
      scaler->scale(from, snapped(pane.source.placed_in(Area::of(from.visible())), target.size()),
                    to, target);
    ++scaler;
  }
}

}  // namespace saliency
