// SPDX-License-Identifier: LGPL-2.1-or-later

// Back-propagation: the gradient of each kind of layer.
#pragma once

#include "trainer/network/weight_gradient.h"

namespace saliency {

/// For each convolution that hands a gradient back, its weights with their inputs and outputs
/// exchanged. Where the forward pass uses Winograd's method, they are also turned half round, and
/// so make a convolution of the gradient. The others have one term for each tap and output.
using TransposedWeights = std::vector<std::variant<PackedMatrix<float>, WinogradConvolution>>;
TransposedWeights transposed_weights(const Network& network, ThreadPool& pool);

/// It holds working memory, so each thread needs its own.
class BackwardPass {
 public:
  /// Adds to `gradient` the loss's derivative by each parameter that is not fixed, at its
  /// learned_offset. `forward` has run `network` in training. `output_gradients` are the loss's
  /// derivatives by the graph's first outputs; some may be empty. Each convolution's gradients have
  /// the precision of its kernel. Nothing passes back through the layers in `stops`. With
  /// `restrained`, the loss also grows with any rectified value that is very large.
  void run(const Network& network, const TransposedWeights& transposed, ForwardPass& forward,
           std::span<const Planes> output_gradients, std::span<float> gradient,
           std::span<const int> stops = {}, bool restrained = false);

 private:
  /// One layer's turn.
  struct Turn {
    const Network& network;
    ForwardPass& forward;
    int index;
    const Layer& layer;
    Tensor& own;                  ///< The derivative by the layer's values.
    std::span<float> parameters;  ///< The derivative by the learned parameters.
  };

  Tensor* gradient_of(const Turn& turn, int layer);
  void through_activation_and_addends(const Turn& turn);
  void spread_taps(const Turn& turn, const PackedMatrix<float>& transposed, Tensor& padded);
  void convolve_back(const Turn& turn, const WinogradConvolution& turned);
  void through_convolution(const Turn& turn, const TransposedWeights::value_type& transposed);
  void through_filter(const Turn& turn);
  void through_join(const Turn& turn);
  void through_factors(const Turn& turn);

  std::vector<Tensor> gradients_;  // By each layer's values.
  Tensor padded_;
  Windows windows_;
  WeightGradient weight_gradient_;
  Buffer<float> scratch_;
  std::vector<int32_t> cells_;
  std::vector<int32_t> terms_;
};

}  // namespace saliency
