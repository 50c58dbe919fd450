// SPDX-License-Identifier: LGPL-2.1-or-later

// Back-propagation: the gradient of each kind of layer.
#pragma once

#include "network/network.h"

namespace saliency {

/// For each convolution that hands a gradient back, its weights with their inputs and outputs
/// exchanged: one term for each tap and output.
std::vector<PackedMatrix<float>> transposed_weights(const Network& network);

/// It holds working memory, so each thread needs its own.
class BackwardPass {
 public:
  /// Adds to `gradient` the loss's derivative by each parameter that is not fixed. `forward` has
  /// run `network` in training and in floats. `output_gradients` are the loss's derivatives by the
  /// graph's first outputs.
  void run(const Network& network, std::span<const PackedMatrix<float>> transposed,
           ForwardPass& forward, std::span<const Planes> output_gradients,
           std::span<float> gradient);

 private:
  /// One layer's turn.
  struct Turn {
    const Network& network;
    ForwardPass& forward;
    int index;
    const Layer& layer;
    Tensor& own;                  ///< The derivative by the layer's values.
    std::span<float> parameters;  ///< The derivative by all parameters.
  };

  Tensor* gradient_of(const Turn& turn, int layer);
  void through_activation_and_addends(const Turn& turn);
  void to_weights(const Turn& turn);
  void through_convolution(const Turn& turn, const PackedMatrix<float>& transposed);
  void through_filter(const Turn& turn);
  void through_join(const Turn& turn);
  void through_factors(const Turn& turn);

  std::vector<Tensor> gradients_;  // By each layer's values.
  Tensor padded_;
  Buffer<float> scratch_;
  std::vector<int32_t> cells_;
  std::vector<int32_t> terms_;
};

}  // namespace saliency
