// SPDX-License-Identifier: LGPL-2.1-or-later

#include "trainer/network/backward.h"

#include <Eigen/Core>
#include <utility>

namespace saliency {
namespace {

using Eigen::ArrayXf;
using Eigen::ArrayXXf;

auto array_of(std::span<float> values) {
  return ArrayXf::Map(values.data(), std::ssize(values));
}

// One row for each channel, and one column for each cell.
template <typename AnyTensor>
auto cells_of(AnyTensor& tensor) {
  return ArrayXXf::Map(tensor.at(0, 0), tensor.channels,
                       static_cast<Eigen::Index>(tensor.size.area()));
}

// Adds the derivative of a penalty on the square of each value's excess.
void restrain(const Tensor& values, Tensor& gradient) {
  constexpr float kLarge = 30;  // Several times what a healthy layer reaches.
  constexpr float kWeight = 0.01F;
  cells_of(gradient) +=
      kWeight / static_cast<float>(values.size.area()) * (cells_of(values) - kLarge).max(0);
}

// The gradient of a maximum goes to the first cell that reaches it.
void to_greatest_cells(const CellFilter& filter, const Tensor& source, const Tensor& own,
                       Tensor& to) {
  for_each_cell(own.size, [&](int x, int y) {
    const Filter::Taps& columns = filter.across.outputs[x];
    const Filter::Taps& rows = filter.down.outputs[y];
    for (int channel = 0; channel < own.channels; ++channel) {
      const float* greatest = source.at(columns.first, rows.first) + channel;
      for (int row = rows.first; row < rows.end(); ++row) {
        for (int column = columns.first; column < columns.end(); ++column) {
          const float* cell = source.at(column, row) + channel;
          if (*cell > *greatest) greatest = cell;
        }
      }
      to.values()[greatest - source.at(0, 0)] += own.at(x, y)[channel];
    }
  });
}

}  // namespace

TransposedWeights transposed_weights(const Network& network, ThreadPool& pool) {
  const std::vector<Layer>& layers = network.graph()->layers;
  TransposedWeights all(layers.size());
  pool.for_each(static_cast<int>(layers.size()), [&](int i, int) {
    const Layer& layer = layers[i];
    if (layer.operation != Operation::kConvolution || !layers[layer.sources.front()].learns) return;
    const bool turned = network.kernel(i).method() == Kernel::Method::kWinograd &&
                        layer.channels <= WinogradConvolution::kMostChannels;
    const Eigen::Index taps = layer.window.taps();
    const Eigen::Index inputs = layer.source_channels;
    const auto weights =
        ArrayXXf::Map(layer.weights.of(network.parameters()).data(), layer.channels, taps * inputs);
    ArrayXXf exchanged(inputs, taps * layer.channels);
    for (Eigen::Index tap = 0; tap < taps; ++tap) {
      exchanged.middleCols((turned ? taps - 1 - tap : tap) * layer.channels, layer.channels) =
          weights.middleCols(tap * inputs, inputs).transpose();
    }
    if (turned) {
      all[i].emplace<WinogradConvolution>(std::span(exchanged.data(), exchanged.size()),
                                          layer.channels, layer.source_channels);
      return;
    }
    auto& matrix = std::get<PackedMatrix<float>>(all[i]);
    matrix.reset(static_cast<int>(exchanged.cols()), layer.source_channels);
    for (int term = 0; term < exchanged.cols(); ++term) {
      for (int input = 0; input < inputs; ++input) matrix.at(term, input) = exchanged(input, term);
    }
  });
  return all;
}

// Null for a layer behind which nothing learns.
Tensor* BackwardPass::gradient_of(const Turn& turn, int layer) {
  return turn.network.graph()->layers[layer].learns ? &gradients_[layer] : nullptr;
}

// Leaves in `own` the derivative by the result of the layer's operation.
void BackwardPass::through_activation_and_addends(const Turn& turn) {
  const Layer& layer = turn.layer;
  const Tensor& values = turn.forward.values(turn.index);
  if (layer.activation == Activation::kRelu) keep_where_positive(values, turn.own);
  if (layer.activation == Activation::kSigmoid)
    cells_of(turn.own) *= cells_of(values) * (1 - cells_of(values));

  if (Tensor* addend = layer.addend ? gradient_of(turn, *layer.addend) : nullptr)
    write_cells(turn.own, nullptr,
                {.data = addend->at(0, 0), .stride = addend->channels, .addend = addend->at(0, 0)});
  if (!layer.bias.is_learned() && layer.global_addends.empty()) return;
  const Size size = turn.own.size;
  ArrayXf sum(turn.own.channels);
  CellFilter{area_filter(size.width, 1), area_filter(size.height, 1)}.apply(
      turn.own, {.data = sum.data(), .stride = 0, .gain = static_cast<float>(size.area())},
      scratch_);
  if (layer.bias.is_learned())
    array_of(layer.bias.of_learned(turn.parameters)) += sum.head(layer.channels);
  for (const int index : layer.global_addends) {
    if (Tensor* addend = gradient_of(turn, index)) array_of(addend->values()) += sum;
  }
}

// Each tap spreads the gradient over the cells of the padded source that it read.
void BackwardPass::spread_taps(const Turn& turn, const PackedMatrix<float>& transposed,
                               Tensor& padded) {
  const WindowShape& window = turn.layer.window;
  const auto cells = ramp(cells_, turn.own.size.width, turn.own.channels);
  const auto outputs = ramp(terms_, turn.layer.channels, 1);
  const int start = window.margin() - window.lead();
  for (int y = 0; y < turn.own.size.height; ++y) {
    Panels<float> weights = transposed.panels();
    for_each_cell({window.side, window.side}, [&](int across, int down) {
      float* to = padded.at(start + across * window.dilation,
                            start + y * window.stride + down * window.dilation);
      multiply({turn.own.at(0, y), cells, outputs}, weights,
               {.data = to, .stride = ptrdiff_t{window.stride} * padded.channels, .addend = to});
      weights.data += turn.layer.channels * weights.term_stride;
    });
  }
}

// The same into padded_, as one convolution of the gradient, which first gets a margin of zeros.
void BackwardPass::convolve_back(const Turn& turn, const WinogradConvolution& turned) {
  WindowShape window = turn.layer.window;
  window.padding = Padding::kZeros;
  const int margin = window.margin();
  const int channels = padded_.channels;
  padded_.reshape(padded_.size, turn.own.channels);
  std::ranges::fill(padded_.values(), 0);
  for (int y = 0; y < turn.own.size.height; ++y)
    std::copy_n(turn.own.at(0, y), turn.own.size.width * turn.own.channels,
                padded_.at(margin, margin + y));
  windows_.assign(padded_, turn.layer.channels, window, Precision::kInt16);
  padded_.reshape(padded_.size, channels);
  ThreadPool alone;
  turned.apply(windows_, {.data = padded_.at(0, 0), .stride = channels}, alone);
}

void BackwardPass::through_convolution(const Turn& turn,
                                       const TransposedWeights::value_type& transposed) {
  const Layer& layer = turn.layer;
  if (layer.weights.is_learned()) {
    weight_gradient_.add(turn.network, turn.forward, turn.index, turn.own,
                         layer.weights.of_learned(turn.parameters));
  }
  Tensor* source = gradient_of(turn, layer.sources.front());
  if (source == nullptr) return;
  const int margin = layer.window.margin();
  if (margin == 0) {
    spread_taps(turn, std::get<PackedMatrix<float>>(transposed), *source);
    return;
  }
  const Size size = source->size;
  padded_.reshape({size.width + 2 * margin, size.height + 2 * margin}, source->channels);
  if (const auto* turned = std::get_if<WinogradConvolution>(&transposed)) {
    convolve_back(turn, *turned);
  } else {
    std::ranges::fill(padded_.values(), 0);
    spread_taps(turn, std::get<PackedMatrix<float>>(transposed), padded_);
  }
  // What falls on padding that repeats the edge belongs to the edge.
  for_each_cell(padded_.size, [&](int x, int y) {
    const int column = std::clamp(x - margin, 0, size.width - 1);
    const int row = std::clamp(y - margin, 0, size.height - 1);
    if (layer.window.padding == Padding::kZeros && (column != x - margin || row != y - margin))
      return;
    ArrayXf::Map(source->at(column, row), padded_.channels) +=
        ArrayXf::Map(padded_.at(x, y), padded_.channels);
  });
}

// The gradient of a linear filter is its transpose.
void BackwardPass::through_filter(const Turn& turn) {
  const int index = turn.layer.sources.front();
  Tensor* source = gradient_of(turn, index);
  if (source == nullptr) return;
  const CellFilter& filter = turn.forward.filter(turn.index);
  if (filter.maximum) {
    to_greatest_cells(filter, turn.forward.values(index), turn.own, *source);
    return;
  }
  CellFilter{filter.across.transposed(), filter.down.transposed()}.apply(
      turn.own, {.data = source->at(0, 0), .stride = source->channels, .addend = source->at(0, 0)},
      scratch_);
}

void BackwardPass::through_join(const Turn& turn) {
  int first = 0;
  for (const int index : turn.layer.sources) {
    const int channels = turn.network.graph()->layers[index].channels;
    if (Tensor* source = gradient_of(turn, index))
      cells_of(*source).topRows(channels) += cells_of(turn.own).middleRows(first, channels);
    first += channels;
  }
}

// For the layers that multiply their source cell by cell: by 1, by a factor for each channel, or by
// another layer.
void BackwardPass::through_factors(const Turn& turn) {
  const Layer& layer = turn.layer;
  const auto by_factor = [&] {
    return cells_of(turn.own) * cells_of(turn.forward.values(layer.sources.front()));
  };
  const Tensor* factor = nullptr;
  const float* scale = nullptr;
  if (layer.operation == Operation::kDropout) {
    scale = turn.forward.dropout_factors(turn.index);
  } else if (layer.operation == Operation::kScale) {
    scale = layer.weights.of(turn.network.parameters()).data();
    if (layer.weights.is_learned())
      array_of(layer.weights.of_learned(turn.parameters)) +=
          by_factor().rowwise().sum().head(layer.channels);
  } else if (layer.operation == Operation::kMultiply) {
    factor = &turn.forward.values(layer.sources.back());
    Tensor* other = gradient_of(turn, layer.sources.back());
    if (factor->size == turn.own.size) {
      if (other != nullptr) cells_of(*other) += by_factor();
    } else {
      scale = std::exchange(factor, nullptr)->at(0, 0);
      if (other != nullptr) array_of(other->values()) += by_factor().rowwise().sum();
    }
  }
  if (Tensor* source = gradient_of(turn, layer.sources.front())) {
    write_cells(turn.own, factor,
                {.data = source->at(0, 0),
                 .stride = source->channels,
                 .scale = scale,
                 .addend = source->at(0, 0)});
  }
}

void BackwardPass::run(const Network& network, const TransposedWeights& transposed,
                       ForwardPass& forward, std::span<const Planes> output_gradients,
                       std::span<float> gradient, std::span<const int> stops, bool restrained) {
  const Graph& graph = *network.graph();
  const auto count = static_cast<int>(graph.layers.size());
  gradients_.resize(count);
  for (int i = 0; i < count; ++i) {
    if (!graph.layers[i].learns) continue;
    gradients_[i].reshape(forward.values(i).size, graph.layers[i].channels);
    std::ranges::fill(gradients_[i].values(), 0);
  }
  for (size_t output = 0; output < output_gradients.size(); ++output) {
    const Planes& planes = output_gradients[output];
    const int index = graph.outputs[output];
    for (int channel = 0; graph.layers[index].learns && channel < planes.channels(); ++channel) {
      for_each_cell(planes.size(), [&](int x, int y) {
        gradients_[index].at(x, y)[channel] += planes.at(x, y, channel);
      });
    }
  }

  for (int i = count - 1; i >= 0; --i) {
    if (!graph.layers[i].learns || std::ranges::count(stops, i) > 0) continue;
    const Turn turn{network, forward, i, graph.layers[i], gradients_[i], gradient};
    if (restrained && turn.layer.activation == Activation::kRelu)
      restrain(forward.values(i), turn.own);
    through_activation_and_addends(turn);
    switch (turn.layer.operation) {
      case Operation::kConvolution:
        through_convolution(turn, transposed[i]);
        break;
      case Operation::kPool:
      case Operation::kGlobal:
      case Operation::kResize:
        through_filter(turn);
        break;
      case Operation::kJoin:
        through_join(turn);
        break;
      default:
        through_factors(turn);
    }
  }
}

}  // namespace saliency
