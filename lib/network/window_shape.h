// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <cstdint>

#include "saliency/geometry.h"

namespace saliency {

/// What a window sees beyond the grid: the nearest cell, or zeros.
enum class Padding : uint8_t { kEdge, kZeros };

/// A square of cells that slides over a grid, as in a convolution or a pooling.
///
/// There is one window for every `stride` cells, rounded up. An odd window is centred on the first
/// of its cells, as in PyTorch with a padding of half the window; an even one is centred on them
/// all.
struct WindowShape {
  int side = 1;
  int dilation = 1;
  int stride = 1;
  Padding padding = Padding::kEdge;

  int taps() const { return side * side; }
  /// The cells from its first tap to its last.
  int span() const { return (side - 1) * dilation + 1; }
  /// How far the first window starts before the grid.
  int lead() const { return side % 2 == 1 ? span() / 2 : std::max(span() - stride, 0) / 2; }
  /// The cells of padding on every side that are enough for all windows.
  int margin() const { return side % 2 == 1 ? span() / 2 : span() - 1; }
  Size output_size(Size input) const {
    return {(input.width + stride - 1) / stride, (input.height + stride - 1) / stride};
  }
  bool operator==(const WindowShape&) const = default;
};

}  // namespace saliency
