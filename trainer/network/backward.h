// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include "lcksvd/stack.h"

namespace saliency {

/// Each layer's atoms with their taps turned about and their inputs and outputs exchanged.
std::vector<PackedMatrix<float>> transposed_atoms(const Stack& stack);

/// Back-propagation through a StackPass. It holds working memory, so each thread needs its own.
class Backward {
 public:
  /// Adds to `gradient` the loss's derivative by the atoms, biases, contexts and read-outs.
  /// `pass` has recorded a run of `stack` in floats, and `log_map` is the derivative by its
  /// result's log.
  void run(const Stack& stack, std::span<const PackedMatrix<float>> transposed,
           const StackPass& pass, const Planes& log_map, std::span<float> gradient);

 private:
  void through_readout(std::span<const float> weights, const Tensor& codes,
                       std::span<float> gradient, Tensor& slope) const;
  void to_input(const PackedMatrix<float>& transposed, WindowShape window, Tensor& slope);

  std::vector<Tensor> slopes_;  // The derivative by each scale's codes.
  Planes map_;
  std::vector<Resampler> shrinkers_;
  Tensor padded_;
  Tensor spread_;
  std::vector<int32_t> cells_;
  std::vector<int32_t> terms_;
  std::vector<float> mean_;
};

}  // namespace saliency
