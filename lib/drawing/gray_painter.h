// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <cstdint>

#include "image/density.h"

namespace saliency {

/// A full-range gray image of 8 or 16 bits, little-endian, that someone else owns.
struct GrayImage {
  uint8_t* data;
  ptrdiff_t stride;  ///< In bytes.
  Size size;
  int bits;
};

/// Draws maps as gray images of any size.
class GrayPainter {
 public:
  /// Shows `white` and above as white, and the frame outside `area` as black.
  void paint(const Planes& values, const Area& area, float white, const GrayImage& image);
  void paint(const Density& density, const GrayImage& image) {
    paint(density.values, density.area, density.display_range(), image);
  }

 private:
  Size cells_;
  Area area_;
  Size size_;
  RowFilter<float> across_;
  Filter down_;
  Planes rows_;
};

}  // namespace saliency
