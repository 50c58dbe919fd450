// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <span>

#include "network/windows.h"

namespace saliency {

/// Weights in 16 bits, with a term for each tap and pair of channels.
struct ShortWeights {
  struct Shape {
    int taps;
    int channels;
    int outputs;
    int taps_in_a_sum;
    int largest_input;
  };

  ShortWeights() = default;
  /// `weights` is indexed [tap][channel][output]. Each output is scaled so that no sum at all can
  /// overflow 32 bits, rounding included.
  ShortWeights(std::span<const float> weights, const Shape& shape);

  PackedMatrix<Pair> pairs;
  Buffer<float> scales;  ///< What a step of each output's weights stands for.
};

/// A convolution as one matrix product: the sliding windows times the weights.
class Convolution {
 public:
  Convolution() = default;
  /// `weights` is indexed [tap][channel][output].
  Convolution(std::span<const float> weights, int taps, int channels, int outputs,
              Precision precision);

  Precision precision() const { return precision_; }
  /// Values written for each window: the outputs, padded to a multiple of kLanes.
  int columns() const { return std::max(floats_.columns(), shorts_.pairs.columns()); }

  /// Convolves `count` windows from cell `first` on. `windows` has this precision.
  void apply(const Windows& windows, size_t first, size_t count, Product out,
             ThreadPool& pool) const;

 private:
  Precision precision_ = Precision::kFloat;
  PackedMatrix<float> floats_;
  ShortWeights shorts_;
};

}  // namespace saliency
