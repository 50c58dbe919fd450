// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <span>

#include "lcksvd/windows.h"

namespace saliency {

/// Computes D'z for every sliding window z, which is a convolution.
class Correlator {
 public:
  Correlator() = default;
  /// `weights` is D, indexed [tap][channel][atom].
  Correlator(std::span<const float> weights, int taps, int channels, int atoms,
             Precision precision);

  Precision precision() const { return precision_; }
  /// Values written for each window: the atoms, padded to a multiple of kLanes.
  int columns() const { return static_cast<int>(scales_.size()); }

  /// Correlates `count` windows from cell `first` on. `windows` has this precision.
  void apply(const Windows& windows, size_t first, size_t count, Product out,
             ThreadPool& pool) const;

 private:
  Precision precision_ = Precision::kFloat;
  PackedMatrix<float> floats_;
  PackedMatrix<Pair> pairs_;
  Buffer<float> scales_;  // What a step of each atom's 16-bit weights stands for.
};

}  // namespace saliency
