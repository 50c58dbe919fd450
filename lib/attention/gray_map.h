// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <cstdint>

#include "attention/density.h"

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

/// Turns gray images back into densities, averaged down to at most about 128x72 cells' worth.
class GrayReader {
 public:
  /// `black` is the level that stands for no attention, as a share of white.
  void read(const GrayImage& image, float black, Planes& values);

 private:
  Size size_;
  RowFilter<int16_t> across_;
  std::vector<std::vector<uint16_t>> weights_;
  std::vector<int> first_rows_;
  Buffer<int16_t> sums_;
  Size cells_;
};

}  // namespace saliency
