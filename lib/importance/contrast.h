// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <cstddef>
#include <cstdint>

#include "core/planes.h"

namespace saliency {

/// A frame's plane of luma, as encoders take it.
struct Luma {
  Size size;
  const uint8_t* samples = nullptr;  ///< Null if only the size is known.
  ptrdiff_t stride = 0;              ///< In bytes.
  int depth = 8;                     ///< More than 8 bits lie at the bottom of 16.
};

inline constexpr int kContrastBlock = 16;

/// Of each block, in levels of 8 bits, from every other row.
struct Contrast {
  Planes variance;
  /// The mean squared difference between a pixel and the next. It is high for many sharp strokes,
  /// as in lettering, and low for a single outline.
  Planes sharpness;
};

/// A block that would reach the frame's edge is moved inwards. All values are 0 without samples, or
/// if the frame is no wider than a block.
void measure_contrast(const Luma& luma, Contrast& contrast);

}  // namespace saliency
