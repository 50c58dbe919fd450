// SPDX-License-Identifier: LGPL-2.1-or-later

#include "framing/composition.h"

namespace saliency {
namespace {

// The largest area within `box` that is `shape` times as wide as high, in its middle.
Area fitted(double shape, const Area& box) {
  const double width = std::min(box.width(), box.height() * shape);
  return box.grown((width - box.width()) / 2, (width / shape - box.height()) / 2);
}

// The shape in fractions of the output of something that has `shape` in fractions of the frame.
double in_output(double shape, const Shapes& shapes) {
  return shape * shapes.frame_aspect() / shapes.output_aspect;
}

// The strip at the foot of the output that subtitles get.
Area subtitle_strip(const Staging& staging, const Shapes& shapes) {
  constexpr double kMostHeight = 0.25;
  const Area& text = staging.subtitles;
  const double height = text.empty() ? 0 : 1 / in_output(text.width() / text.height(), shapes);
  return {0, 1 - std::min(height, kMostHeight), 1, 1};
}

}  // namespace

Shapes Shapes::of(Size frame, double pixel_aspect, Size output, double output_pixel_aspect,
                  Orientation orientation) {
  const auto shown = [&](double aspect) { return orientation.transpose ? 1 / aspect : aspect; };
  return {orientation.apply(frame), shown(pixel_aspect),
          shown(output_pixel_aspect * output.width / output.height)};
}

Size with_square_pixels(Size size, double pixel_aspect) {
  const auto stretched = [](int side, double factor) {
    return static_cast<int>(
        std::min<double>(std::round(side * std::max(factor, 1.0)), kMaxFrameSide));
  };
  return {stretched(size.width, pixel_aspect), stretched(size.height, 1 / pixel_aspect)};
}

Area carry(std::span<const Pane> panes, const Area& area) {
  const Pane& best = *std::ranges::max_element(
      panes, {}, [&](const Pane& pane) { return pane.source.intersection(area).extent(); });
  return best.carry(area.intersection(best.source));
}

std::vector<Pane> Composition::panes() const {
  std::vector<Pane> all = windows;
  if (subtitles) all.push_back(*subtitles);
  return all;
}

Composition Composition::stored(Orientation orientation) const {
  const Orientation back = orientation.inverse();
  const auto turn = [&](Pane& pane) { pane = {back.apply(pane.source), back.apply(pane.target)}; };
  Composition result = *this;
  std::ranges::for_each(result.windows, turn);
  if (result.subtitles) turn(*result.subtitles);
  if (backdrop) result.backdrop = back.apply(*backdrop);
  return result;
}

Room Room::of(const Staging& staging, Layout layout, const Shapes& shapes) {
  // Windows end above the subtitles, or they would show a chopped copy. But they keep half of the
  // picture, wherever a plan puts the subtitles.
  Area bounds = staging.picture;
  if (!staging.subtitles.empty())
    bounds.bottom = std::clamp(staging.subtitles.top, bounds.middle().y, bounds.bottom);
  const double height = subtitle_strip(staging, shapes).top / (layout == Layout::kStack ? 2 : 1);
  return {bounds, 1 / in_output(height, shapes)};
}

Area Room::window(const View& view) const {
  const Area largest = fitted(shape, bounds);
  const double width = largest.width() / view.zoom;
  const double height = largest.height() / view.zoom;
  const double left = std::max(std::min(view.x - width / 2, bounds.right - width), bounds.left);
  const double top = std::max(std::min(view.y - height / 2, bounds.bottom - height), bounds.top);
  return {left, top, left + width, top + height};
}

Composition compose(const Framing& framing, const Shapes& shapes) {
  const Staging& staging = framing.staging;
  const auto whole = [&](const Area& source, const Area& box) {
    return Pane{source, fitted(in_output(source.width() / source.height(), shapes), box)};
  };
  Composition result;
  if (staging.layout == Layout::kFit) {
    result.windows = {whole(staging.part.joined(staging.subtitles), {})};
  } else {
    const Room room = Room::of(staging, staging.layout, shapes);
    const Area strip = subtitle_strip(staging, shapes);
    if (!strip.empty()) result.subtitles = whole(staging.subtitles, strip);
    if (staging.layout == Layout::kStack) {
      const auto half = [&](double left) {
        const Area side = Area{left, 0, left + 0.5, 1}.placed_in(room.bounds);
        return View{side.middle().x, side.middle().y,
                    std::max(room.window({}).width() / side.width(), 1.0)};
      };
      const auto [upper, lower] = framing.pair.value_or(std::array{half(0), half(0.5)});
      result.windows = {{room.window(upper), {0, 0, 1, strip.top / 2}},
                        {room.window(lower), {0, strip.top / 2, 1, strip.top}}};
    } else {
      result.windows = {{room.window(framing.crop), {0, 0, 1, strip.top}}};
    }
  }
  constexpr double kRounding = 1e-9;
  double covered = 0;
  for (const Pane& pane : result.panes()) covered += pane.target.extent();
  if (covered < 1 - kRounding)
    result.backdrop =
        fitted(1 / in_output(1, shapes), Room::of(staging, Layout::kCrop, shapes).bounds);
  return result;
}

Size crop_size(Size frame, double aspect, double pixel_aspect) {
  const auto even = [](double wanted, int side) {
    return wanted > side - 0.5
               ? side
               : std::min(side, 2 * std::max(1, static_cast<int>(std::lround(wanted / 2))));
  };
  const double ratio = aspect / pixel_aspect;
  return {even(frame.height * ratio, frame.width), even(frame.width / ratio, frame.height)};
}

Rect unscaled_window(const View& view, Size frame, Size window, Orientation orientation) {
  // The corner is rounded as it is shown, so that it is the same however the frame is stored.
  const auto start = [](double middle, int side, int length, bool flipped) {
    const int room = side - length;
    const int shown =
        2 *
        std::clamp(static_cast<int>(std::lround((middle * side - length / 2.0) / 2)), 0, room / 2);
    return flipped ? (room - shown) / 2 * 2 : shown;
  };
  const Size all = orientation.apply(frame);
  const Size part = orientation.apply(window);
  const Size corner =
      orientation.apply(Size{start(view.x, all.width, part.width, orientation.flip_x),
                             start(view.y, all.height, part.height, orientation.flip_y)});
  return {corner.width, corner.height, window.width, window.height};
}

}  // namespace saliency
