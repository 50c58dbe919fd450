// SPDX-License-Identifier: LGPL-2.1-or-later

#include "saliency/frame.h"

#include <cmath>
#include <cstring>

#include "core/error.h"

namespace saliency {
namespace {

constexpr PixelFormat planar(std::string_view name, int shift_x, int shift_y, int cb = 1) {
  return {name, {{{}, {cb, 0, 1, shift_x, shift_y}, {3 - cb, 0, 1, shift_x, shift_y}}}};
}

constexpr PixelFormat semi_planar(std::string_view name, int cb) {
  return {name, {{{}, {1, cb, 2, 1, 1}, {1, 1 - cb, 2, 1, 1}}}};
}

constexpr PixelFormat packed_422(std::string_view name, int luma) {
  return {name, {{{0, luma, 2}, {0, 1 - luma, 4, 1}, {0, 3 - luma, 4, 1}}}};
}

// The name spells the order of the bytes.
constexpr PixelFormat packed_rgb(std::string_view name) {
  const auto find = [name](char letter) { return static_cast<int>(name.find(letter)); };
  const auto step = static_cast<int>(name.size());
  return {name,
          {{{0, find('R'), step}, {0, find('G'), step}, {0, find('B'), step}}},
          3,
          true,
          find('A')};
}

constexpr PixelFormat ten_bits(PixelFormat format, int shift) {
  format.depth = 10;
  format.shift = shift;
  return format;
}

constexpr std::array kFormats{planar("I420", 1, 1),
                              planar("YV12", 1, 1, 2),
                              semi_planar("NV12", 0),
                              semi_planar("NV21", 1),
                              packed_422("YUY2", 0),
                              packed_422("UYVY", 1),
                              planar("Y42B", 1, 0),
                              planar("Y444", 0, 0),
                              ten_bits(semi_planar("P010_10LE", 0), 6),
                              ten_bits(planar("I420_10LE", 1, 1), 0),
                              packed_rgb("RGBx"),
                              packed_rgb("BGRx"),
                              packed_rgb("xRGB"),
                              packed_rgb("xBGR"),
                              packed_rgb("RGBA"),
                              packed_rgb("BGRA"),
                              packed_rgb("ARGB"),
                              packed_rgb("ABGR"),
                              packed_rgb("RGB"),
                              packed_rgb("BGR"),
                              PixelFormat{"GRAY8", {}, 1}};

}  // namespace

int PixelFormat::plane_count() const {
  return std::max(components[1].plane, components[2].plane) + 1;
}

const Component& PixelFormat::coarsest_in(int plane) const {
  int c = component_count - 1;
  while (components[c].plane != plane) --c;
  return components[c];
}

Rect PixelFormat::samples_of(const Rect& rect, int plane) const {
  const Component& c = coarsest_in(plane);
  const int left = rect.x >> c.shift_x;
  const int top = rect.y >> c.shift_y;
  const int right = ((rect.x + rect.width - 1) >> c.shift_x) + 1;
  const int bottom = ((rect.y + rect.height - 1) >> c.shift_y) + 1;
  return {left * c.step, top, (right - left) * c.step, bottom - top};
}

std::span<const PixelFormat> PixelFormat::all() {
  return kFormats;
}

const PixelFormat& PixelFormat::named(std::string_view name) {
  for (const PixelFormat& format : kFormats) {
    if (format.name == name) return format;
  }
  throw InputError("the pixel format {} is not supported", name);
}

Area Orientation::apply(Area area) const {
  if (transpose) area = {area.top, area.left, area.bottom, area.right};
  if (flip_x) area = {1 - area.right, area.top, 1 - area.left, area.bottom};
  if (flip_y) area = {area.left, 1 - area.bottom, area.right, 1 - area.top};
  return area;
}

// In 8 bits, limited range has 219 steps of luma from 16 and 224 of chroma around 128 (BT.601).
SampleRange FrameLayout::range(int component) const {
  const auto unit = static_cast<float>(1 << (format->depth - 8 + format->shift));
  const auto full = static_cast<float>(((1 << format->depth) - 1) << format->shift);
  if (component > 0 && !format->rgb)
    return {128 * unit, colorimetry.full_range ? full : 224 * unit};
  return colorimetry.full_range ? SampleRange{0, full} : SampleRange{16 * unit, 219 * unit};
}

std::array<float, 3> FrameLayout::encode(std::array<float, 3> rgb) const {
  std::array<float, 3> values = rgb;
  if (!format->rgb) {
    const float kr = colorimetry.kr;
    const float kb = colorimetry.kb;
    const float luma = kr * rgb[0] + (1 - kr - kb) * rgb[1] + kb * rgb[2];
    values = {luma, (rgb[2] - luma) / (2 - 2 * kb), (rgb[0] - luma) / (2 - 2 * kr)};
  }
  for (int c = 0; c < 3; ++c) values[c] = range(c).zero + range(c).span * values[c];
  return values;
}

void MutableFrame::write(int component, int x, int y, float value) const {
  const PixelFormat& format = *layout.format;
  const long level = std::lrint(value / static_cast<float>(1 << format.shift));
  const long stored = std::clamp(level, 0L, (1L << format.depth) - 1) << format.shift;
  uint8_t* at = sample(component, x, y);
  at[0] = stored & 0xFF;
  if (format.depth > 8) at[1] = stored >> 8;
}

void Frame::check() const {
  const auto [width, height] = layout.size;
  if (width < 1 || height < 1 || width > kMaxFrameSide || height > kMaxFrameSide) {
    throw InputError("the frame is {}x{}; each side must be 1 to {} pixels", width, height,
                     kMaxFrameSide);
  }
  const Rect shown = visible();
  if (shown.x < 0 || shown.y < 0 || shown.width > width - shown.x ||
      shown.height > height - shown.y) {
    throw InputError("the crop rectangle reaches outside the {}x{} frame", width, height);
  }
  if (!(layout.pixel_aspect > 0) || !std::isfinite(layout.pixel_aspect))
    throw InputError("the frame's pixel aspect is {}; it must be above 0", layout.pixel_aspect);
  if (layout.format == nullptr) throw InputError("the frame has no pixel format");
  for (int plane = 0; plane < layout.format->plane_count(); ++plane) {
    const int bytes = layout.format->samples_of({0, 0, width, height}, plane).width *
                      layout.format->sample_bytes();
    if (planes[plane] == nullptr || std::abs(strides[plane]) < bytes) {
      throw InputError("plane {} of the frame has rows shorter than its {} bytes", plane, bytes);
    }
  }
}

void copy_window(const Frame& from, const Rect& window, const MutableFrame& to) {
  Frame{from.layout, from.planes, from.strides, window}.check();
  to.check();
  if (to.layout.format != from.layout.format || to.layout.size.width < window.width ||
      to.layout.size.height < window.height) {
    throw InputError("a {}x{} window of {} does not fit a {}x{} frame of {}", window.width,
                     window.height, from.layout.format->name, to.layout.size.width,
                     to.layout.size.height, to.layout.format->name);
  }
  const Component& chroma = from.layout.format->components[1];
  if (window.x % (1 << chroma.shift_x) != 0 || window.y % (1 << chroma.shift_y) != 0)
    throw InputError("the window's corner, {},{}, is not on the chroma grid", window.x, window.y);
  const PixelFormat& format = *from.layout.format;
  const ptrdiff_t bytes = format.sample_bytes();
  for (int plane = 0; plane < format.plane_count(); ++plane) {
    const Rect part = format.samples_of(window, plane);
    for (int y = 0; y < part.height; ++y) {
      std::memcpy(to.row(plane, y), from.row(plane, part.y + y) + part.x * bytes,
                  part.width * bytes);
    }
  }
}

}  // namespace saliency
