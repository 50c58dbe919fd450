// SPDX-License-Identifier: LGPL-2.1-or-later

// Views of video frames in their own format. A view owns no pixels.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "saliency/error.h"
#include "saliency/geometry.h"

namespace saliency {

/// The longest side of a frame, in pixels.
inline constexpr int kMaxFrameSide = 16384;

/// Where one of Y, Cb, Cr or R, G, B lies. `offset` and `step` count samples, not bytes.
struct Component {
  int plane = 0;
  int offset = 0;
  int step = 1;
  int shift_x = 0;  ///< log2 of the horizontal subsampling.
  int shift_y = 0;
};

struct SALIENCY_API PixelFormat {
  std::string_view name;  ///< As GStreamer spells it.
  std::array<Component, 3> components;
  int component_count = 3;
  bool rgb = false;
  int alpha = -1;  ///< The alpha sample's offset in a pixel, or -1.
  int depth = 8;   ///< Samples of more than 8 bits take two bytes, little-endian.
  int shift = 0;   ///< Unused bits below the value.

  int sample_bytes() const { return depth > 8 ? 2 : 1; }
  int plane_count() const;
  /// The component of `plane` with the fewest samples, which sets the plane's geometry.
  const Component& coarsest_in(int plane) const;
  /// The samples that `rect` touches in a plane: x and width in samples, y and height in rows.
  Rect samples_of(const Rect& rect, int plane) const;

  static std::span<const PixelFormat> all();
  /// Throws Error for a format that the library does not take.
  static const PixelFormat& named(std::string_view name);
};

enum class Transfer : uint8_t { kSdr, kPq, kHlg };

struct Colorimetry {
  float kr = 0.299F;  ///< Red's and blue's shares of luma; BT.601 by default.
  float kb = 0.114F;
  bool full_range = true;
  Transfer transfer = Transfer::kSdr;
  bool bt2020_primaries = false;

  bool operator==(const Colorimetry&) const = default;
};

/// What shows a stored frame upright: first the transposition, then the flips.
struct SALIENCY_API Orientation {
  bool transpose = false;
  bool flip_x = false;
  bool flip_y = false;

  /// Where a place in the stored frame is shown.
  Area apply(Area area) const;
  Size apply(Size size) const { return transpose ? Size{size.height, size.width} : size; }
  Orientation inverse() const { return transpose ? Orientation{true, flip_y, flip_x} : *this; }
  bool operator==(const Orientation&) const = default;
};

/// A sample's stored value is zero + span * v, for v in 0..1, or -0.5..0.5 for chroma.
struct SampleRange {
  float zero;
  float span;
};

struct SALIENCY_API FrameLayout {
  const PixelFormat* format = nullptr;
  Size size;
  Colorimetry colorimetry{};
  double pixel_aspect = 1;
  bool interlaced = false;
  Orientation orientation{};

  SampleRange range(int component) const;
  /// The stored values of a colour given as R'G'B' in 0..1.
  std::array<float, 3> encode(std::array<float, 3> rgb) const;
  bool operator==(const FrameLayout&) const = default;
};

/// A frame to be read. Programs fill in the layout, the planes and their strides.
struct SALIENCY_API Frame {
  FrameLayout layout;
  std::array<const uint8_t*, 3> planes{};
  std::array<ptrdiff_t, 3> strides{};  ///< In bytes.
  Rect crop{};                         ///< The part that is shown; empty means all.

  Rect visible() const {
    return crop.empty() ? Rect{0, 0, layout.size.width, layout.size.height} : crop;
  }
  const uint8_t* row(int plane, int y) const { return planes[plane] + y * strides[plane]; }

  /// The address of a component's sample for pixel (x, y).
  const uint8_t* sample(int component, int x, int y) const {
    const Component& c = layout.format->components[component];
    return row(c.plane, y >> c.shift_y) +
           ptrdiff_t{(x >> c.shift_x) * c.step + c.offset} * layout.format->sample_bytes();
  }
  int read(int component, int x, int y) const {
    const uint8_t* at = sample(component, x, y);
    return layout.format->depth > 8 ? at[0] | at[1] << 8 : at[0];
  }

  /// Throws Error unless the size is within the limit, and the crop and rows fit it.
  void check() const;
};

/// A frame that may be drawn on too. It can be made only from memory that is not const.
class SALIENCY_API MutableFrame : public Frame {
 public:
  MutableFrame() = default;
  MutableFrame(const FrameLayout& frame_layout, const std::array<uint8_t*, 3>& pixels,
               const std::array<ptrdiff_t, 3>& row_bytes, const Rect& shown = {})
      : Frame{frame_layout, {pixels[0], pixels[1], pixels[2]}, row_bytes, shown} {}

  uint8_t* row(int plane, int y) const { return const_cast<uint8_t*>(Frame::row(plane, y)); }
  uint8_t* sample(int component, int x, int y) const {
    return const_cast<uint8_t*>(Frame::sample(component, x, y));
  }
  /// Stores the nearest value that the format can hold.
  void write(int component, int x, int y, float value) const;
};

/// Copies the pixels of `window`, whose corner lies on the chroma grid, to a frame of its size and
/// format. Throws Error if they do not fit.
SALIENCY_API void copy_window(const Frame& from, const Rect& window, const MutableFrame& to);

}  // namespace saliency
