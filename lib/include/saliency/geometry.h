// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>

namespace saliency {

struct Size {
  int width = 0;
  int height = 0;

  size_t area() const { return static_cast<size_t>(width) * height; }
  Size operator*(int factor) const { return {width * factor, height * factor}; }
  Size halved() const { return {(width + 1) / 2, (height + 1) / 2}; }
  bool operator==(const Size&) const = default;
};

/// A rectangle of whole pixels.
struct Rect {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;

  Size size() const { return {width, height}; }
  bool empty() const { return width <= 0 || height <= 0; }
  bool operator==(const Rect&) const = default;
};

/// A place in fractions of the visible frame.
struct Point {
  double x = 0.5;
  double y = 0.5;
};

/// A rectangle in fractions of the visible frame, from (0, 0) at the top left to (1, 1).
struct Area {
  double left = 0;
  double top = 0;
  double right = 1;
  double bottom = 1;

  /// A rectangle's edges in pixels, for placed_in() and relative_to().
  static Area of(const Rect& rect) {
    const double x = rect.x;
    const double y = rect.y;
    return {x, y, x + rect.width, y + rect.height};
  }
  static Area of(const Rect& rect, const Rect& frame) { return of(rect).relative_to(of(frame)); }

  double width() const { return right - left; }
  double height() const { return bottom - top; }
  double extent() const { return empty() ? 0 : width() * height(); }
  bool empty() const { return !(right > left && bottom > top); }
  Point middle() const { return {(left + right) / 2, (top + bottom) / 2}; }
  bool holds(Point point) const {
    return point.x >= left && point.x <= right && point.y >= top && point.y <= bottom;
  }
  /// With so much more on each side.
  Area grown(double across, double down) const {
    return {left - across, top - down, right + across, bottom + down};
  }

  /// The same place in fractions of `window`.
  Area relative_to(const Area& window) const {
    return {(left - window.left) / window.width(), (top - window.top) / window.height(),
            (right - window.left) / window.width(), (bottom - window.top) / window.height()};
  }
  /// The inverse of relative_to().
  Area placed_in(const Area& window) const {
    return {window.left + left * window.width(), window.top + top * window.height(),
            window.left + right * window.width(), window.top + bottom * window.height()};
  }
  Area intersection(const Area& other) const {
    return {std::max(left, other.left), std::max(top, other.top), std::min(right, other.right),
            std::min(bottom, other.bottom)};
  }
  /// The smallest area that holds both. An empty one adds nothing.
  Area joined(const Area& other) const {
    if (empty() || other.empty()) return empty() ? other : *this;
    return {std::min(left, other.left), std::min(top, other.top), std::max(right, other.right),
            std::max(bottom, other.bottom)};
  }
  /// The nearest whole pixels of `frame`, cut to it.
  Rect pixels(Size frame) const {
    const auto at = [](double fraction, int side) {
      return static_cast<int>(std::lround(std::clamp(fraction, 0.0, 1.0) * side));
    };
    const int x = at(left, frame.width);
    const int y = at(top, frame.height);
    return {x, y, at(right, frame.width) - x, at(bottom, frame.height) - y};
  }
  bool operator==(const Area&) const = default;
};

/// Where a list of areas starts before any is joined to it.
inline constexpr Area kNoArea{0, 0, 0, 0};

/// Calls `visit(x, y)` for each cell of a grid, row by row.
template <typename Visit>
void for_each_cell(Size size, const Visit& visit) {
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) visit(x, y);
  }
}

}  // namespace saliency
