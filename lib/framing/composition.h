// SPDX-License-Identifier: LGPL-2.1-or-later

// What a reframed picture is made of. Here and in the rest of this folder, places are in fractions
// of the upright frame.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "saliency/frame.h"

namespace saliency {

enum class Layout : uint8_t {
  kCrop,   ///< One window fills the output.
  kAuto,   ///< A request for one of the others, chosen once a shot.
  kFit,    ///< The picture, or a part of it, lies whole over a blurred copy.
  kStack,  ///< Two windows lie one above the other.
};
inline constexpr std::array<const char*, 4> kLayoutNames{"crop", "auto", "fit", "stack"};

/// A frame's size once its pixels are made square by stretching.
Size with_square_pixels(Size size, double pixel_aspect);

/// The rows that a window's top must be a multiple of. Interlaced chroma alternates between the
/// fields too.
inline int row_unit(const FrameLayout& layout) {
  return layout.interlaced ? 4 : 2;
}

/// The frames that are reframed and the output, both as they are shown.
struct Shapes {
  Size frame;  ///< In pixels.
  double pixel_aspect = 1;
  double output_aspect = 1;  ///< The output's width over its height.

  /// From the sizes and the pixels' shapes as they are stored.
  static Shapes of(Size frame, double pixel_aspect, Size output, double output_pixel_aspect,
                   Orientation orientation);
  double frame_aspect() const { return pixel_aspect * frame.width / frame.height; }
  Size square_size() const { return with_square_pixels(frame, pixel_aspect); }
  bool operator==(const Shapes&) const = default;
};

/// What stays the same throughout a shot.
struct Staging {
  Layout layout = Layout::kCrop;
  Area picture;  ///< The frame without its black bars.
  Area part;     ///< What `fit` shows of the picture.
  /// Where subtitles appear, if a window would cut them. They get a strip of their own.
  Area subtitles = kNoArea;

  bool operator==(const Staging&) const = default;
};

/// A window, whatever its shape. One that would reach outside the picture is pushed back in.
struct View {
  double x = 0.5;  ///< Its middle.
  double y = 0.5;
  double zoom = 1;  ///< At 1 it is the largest that fits.

  bool operator==(const View&) const = default;
};

/// How one frame is shown. It has the windows of the other layouts too, so that a plan's layout can
/// be changed.
struct Framing {
  Staging staging;
  View crop;
  /// The upper and the lower window of `stack`. Without them it shows the picture's two halves.
  std::optional<std::array<View, 2>> pair;
  bool cut = false;  ///< Whether it does not follow on from the frame before.
};

/// A part of the frame, and where it goes in fractions of the output.
struct Pane {
  Area source;
  Area target;

  /// Where a place in the frame would come to lie in the output.
  Area carry(const Area& area) const { return area.relative_to(source).placed_in(target); }
};

/// Where an area shows, in the pane that has the most of it. It is cut to that, and may be empty.
Area carry(std::span<const Pane> panes, const Area& area);

struct Composition {
  std::vector<Pane> windows;
  std::optional<Pane> subtitles;
  /// The part of the frame that is blurred to fill the output, if the panes leave some of it bare.
  std::optional<Area> backdrop;

  std::vector<Pane> panes() const;
  /// The same for a frame and an output that are both stored in this orientation.
  Composition stored(Orientation orientation) const;
};

/// Where the windows of `crop` or `stack` may lie, and how large they are.
struct Room {
  Area bounds;
  double shape;  ///< A window's width over its height, both in fractions of the frame.

  static Room of(const Staging& staging, Layout layout, const Shapes& shapes);
  Area window(const View& view) const;
};

Composition compose(const Framing& framing, const Shapes& shapes);

/// The largest window of a display aspect ratio in a frame. A side that is cut has an even length.
Size crop_size(Size frame, double aspect, double pixel_aspect = 1);

/// The whole pixels of a stored frame that show `view` unscaled. The corner is on even pixels.
Rect unscaled_window(const View& view, Size frame, Size window, Orientation orientation);

}  // namespace saliency
