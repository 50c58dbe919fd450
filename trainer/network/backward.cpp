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

bool is_learned(const Parameter& parameter) {
  return parameter.size > 0 && parameter.role != Parameter::Role::kFixed;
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

std::vector<PackedMatrix<float>> transposed_weights(const Network& network) {
  const std::vector<Layer>& layers = network.graph()->layers;
  std::vector<PackedMatrix<float>> all(layers.size());
  for (size_t i = 0; i < layers.size(); ++i) {
    const Layer& layer = layers[i];
    if (layer.operation != Operation::kConvolution || !layers[layer.sources.front()].learns)
      continue;
    all[i].reset(layer.window.taps() * layer.channels, layer.source_channels);
    const float* weight = layer.weights.of(network.parameters()).data();
    for (int tap = 0; tap < layer.window.taps(); ++tap) {
      for (int input = 0; input < layer.source_channels; ++input) {
        for (int output = 0; output < layer.channels; ++output)
          all[i].at(tap * layer.channels + output, input) = *weight++;
      }
    }
  }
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
  if (!is_learned(layer.bias) && layer.global_addends.empty()) return;
  const Size size = turn.own.size;
  ArrayXf sum(turn.own.channels);
  CellFilter{area_filter(size.width, 1), area_filter(size.height, 1)}.apply(
      turn.own, {.data = sum.data(), .stride = 0, .gain = static_cast<float>(size.area())},
      scratch_);
  if (is_learned(layer.bias)) array_of(layer.bias.of(turn.parameters)) += sum.head(layer.channels);
  for (const int index : layer.global_addends) {
    if (Tensor* addend = gradient_of(turn, index)) array_of(addend->values()) += sum;
  }
}

// The derivative by a convolution's weights is its windows, transposed, times its own gradient.
void BackwardPass::to_weights(const Turn& turn) {
  constexpr size_t kCells = 160;  // Their windows and gradients stay in the first cache.
  const Gathered<float> windows = turn.forward.windows(turn.network, turn.index).floats();
  const int columns = turn.own.channels;
  scratch_.assign(windows.terms.size() * columns, 0);
  for (size_t first = 0; first < windows.rows.size(); first += kCells) {
    multiply({windows.data, windows.terms,
              windows.rows.subspan(first, std::min(kCells, windows.rows.size() - first))},
             Panels<float>{turn.own.at(0, 0) + first * columns, columns, columns},
             {.data = scratch_.data(), .stride = columns, .addend = scratch_.data()});
  }
  const int outputs = turn.layer.channels;
  const Eigen::Index terms = std::ssize(windows.terms);
  ArrayXXf::Map(turn.layer.weights.of(turn.parameters).data(), outputs, terms) +=
      ArrayXXf::Map(scratch_.data(), columns, terms).topRows(outputs);
}

// Each tap spreads the gradient over the cells of the padded source that it read. What falls on
// padding that repeats the edge then belongs to the edge.
void BackwardPass::through_convolution(const Turn& turn, const PackedMatrix<float>& transposed) {
  if (is_learned(turn.layer.weights)) to_weights(turn);
  Tensor* source = gradient_of(turn, turn.layer.sources.front());
  if (source == nullptr) return;
  const WindowShape& window = turn.layer.window;
  const int margin = window.margin();
  const Size size = source->size;
  Tensor& padded = margin > 0 ? padded_ : *source;
  if (margin > 0) {
    padded.reshape({size.width + 2 * margin, size.height + 2 * margin}, source->channels);
    std::ranges::fill(padded.values(), 0);
  }
  const auto cells = ramp(cells_, turn.own.size.width, turn.own.channels);
  const auto outputs = ramp(terms_, turn.layer.channels, 1);
  const int start = margin - window.lead();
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
  if (margin == 0) return;
  for_each_cell(padded.size, [&](int x, int y) {
    const int column = std::clamp(x - margin, 0, size.width - 1);
    const int row = std::clamp(y - margin, 0, size.height - 1);
    if (window.padding == Padding::kZeros && (column != x - margin || row != y - margin)) return;
    ArrayXf::Map(source->at(column, row), padded.channels) +=
        ArrayXf::Map(padded.at(x, y), padded.channels);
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
    if (is_learned(layer.weights))
      array_of(layer.weights.of(turn.parameters)) +=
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

void BackwardPass::run(const Network& network, std::span<const PackedMatrix<float>> transposed,
                       ForwardPass& forward, std::span<const Planes> output_gradients,
                       std::span<float> gradient) {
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
    if (!graph.layers[i].learns) continue;
    const Turn turn{network, forward, i, graph.layers[i], gradients_[i], gradient};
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
