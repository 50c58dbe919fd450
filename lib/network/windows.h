// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <span>
#include <vector>

#include "core/product.h"
#include "network/tensor.h"

namespace saliency {

/// Prediction uses 16-bit integers, which are twice as fast; training uses floats.
enum class Precision : uint8_t { kFloat, kInt16 };

/// A square of cells around a centre.
struct WindowShape {
  int side = 1;
  int dilation = 1;

  int margin() const { return side / 2 * dilation; }
  int taps() const { return side * side; }
  bool operator==(const WindowShape&) const = default;
};

/// A feature channel and its standardisation: (value - mean) * gain, clipped at kMostDeviations.
struct Channel {
  const Planes* planes;
  int index;
  float mean;
  float gain;
};

inline constexpr float kMostDeviations = 16;

/// The sliding windows over a grid, as the left factor of a product: one row a cell, and one term
/// for each tap (row by row) and channel. It holds one padded copy of the grid, whose edges repeat.
class Windows {
 public:
  /// The largest magnitude of a 16-bit value. It leaves room for sums of four.
  static constexpr int kFullScale = 4095;

  /// Where the items of the padded copy lie. An item is a float or a Pair.
  struct Layout {
    Size size;
    WindowShape shape;
    int items = 0;  // In a cell.
    int item_step = 0;
    int cell_step = 0;
    int row_step = 0;
    bool operator==(const Layout&) const = default;
  };

  void assign(const Tensor& codes, WindowShape shape, Precision precision);
  /// In 16 bits, an odd number of channels is made even with one whose weight must be zero.
  void assign(std::span<const Channel> channels, WindowShape shape, Precision precision);

  Size size() const { return layout_.size; }
  const Layout& layout() const { return layout_; }
  Gathered<float> floats() const { return {floats_.data(), cells_, terms_}; }
  /// If they came from Tensor, a vector may be read at any item.
  Gathered<Pair> pairs() const { return {pairs_.data(), cells_, terms_}; }
  /// What a step of the 16-bit values stands for.
  float unit() const { return unit_; }

 private:
  void index(const Layout& layout);
  template <typename Item>
  void repeat_edges(Item* padded, int run) const;

  Layout layout_;
  float unit_ = 1;
  Buffer<float> floats_;
  Buffer<Pair> pairs_;
  std::vector<int32_t> cells_;
  std::vector<int32_t> terms_;
};

}  // namespace saliency
