// SPDX-License-Identifier: LGPL-2.1-or-later

#include "network/graph.h"

#include <functional>
#include <numeric>

#include <fmt/ranges.h>
#include "core/buffer.h"
#include "core/error.h"

namespace saliency {
namespace {

// A ResNet-50 has 26 million parameters, and costs 9 billion multiply-adds on 384x288 pixels. The
// largest stack of model format 1 must fit too.
constexpr size_t kMostParameters = size_t{1} << 28;
constexpr double kHighestCost = 2e12;

}  // namespace

std::vector<int> operands_of(const Layer& layer) {
  std::vector<int> operands = layer.sources;
  if (layer.addend) operands.push_back(*layer.addend);
  operands.insert(operands.end(), layer.global_addends.begin(), layer.global_addends.end());
  return operands;
}

Parameter Graph::add_parameter(std::string name, std::vector<int> shape, Parameter::Role role) {
  if (const auto known = std::ranges::find(parameters, name, &Parameter::name);
      known != parameters.end()) {
    if (known->shape != shape) {
      throw InputError("it needs {} in the shape [{}], but another layer has it as [{}]", name,
                       fmt::join(shape, ", "), fmt::join(known->shape, ", "));
    }
    if ((known->role == Parameter::Role::kFixed) != (role == Parameter::Role::kFixed))
      throw InputError("only some of the layers that share {} are frozen", name);
    return *known;
  }
  const size_t size = std::accumulate(shape.begin(), shape.end(), size_t{1}, std::multiplies{});
  // The kernels pad the output channels, which come last, to whole vectors.
  padded_count_ += size / shape.back() * round_up(shape.back(), kLanes);
  if (padded_count_ > kMostParameters)
    throw InputError("the network has over {} parameters", kMostParameters);
  parameters.push_back(
      {std::move(name), std::move(shape), role, parameter_count, size, learned_count});
  parameter_count += round_up(static_cast<int>(size), kLanes);
  if (role != Parameter::Role::kFixed) learned_count += round_up(static_cast<int>(size), kLanes);
  return parameters.back();
}

std::vector<float> Graph::learned_of(std::span<const float> all) const {
  std::vector<float> learned(learned_count);
  for (const Parameter& parameter : parameters) {
    if (parameter.is_learned())
      std::ranges::copy(parameter.of(all), parameter.of_learned(learned).begin());
  }
  return learned;
}

void Graph::set_learned(std::span<const float> learned, std::span<float> all) const {
  for (const Parameter& parameter : parameters) {
    if (parameter.is_learned())
      std::ranges::copy(parameter.of_learned(learned), parameter.of(all).begin());
  }
}

bool Graph::is_read(int layer) const {
  return std::ranges::any_of(layers, [layer](const Layer& reader) {
    return std::ranges::count(operands_of(reader), layer) > 0;
  });
}

std::vector<Size> Graph::sizes(std::span<const Size> inputs) const {
  std::vector<Size> all(inputs.begin(), inputs.end());
  for (const Layer& layer : std::span(layers).subspan(inputs.size())) {
    const auto expect = [&](int operand, Size wanted) {
      if (all[operand] == wanted) return;
      throw InputError("network.{} needs {}x{} cells, but {} has {}x{}; resize it first",
                       layer.name, wanted.width, wanted.height, layers[operand].name,
                       all[operand].width, all[operand].height);
    };
    const Size source = all[layer.sources.front()];
    for (const int other : layer.sources) {
      if (layer.operation != Operation::kMultiply || !layers[other].global) expect(other, source);
    }
    Size size = layer.window.output_size(source);
    if (layer.operation == Operation::kGlobal) size = {1, 1};
    if (layer.operation == Operation::kResize) size = all[layer.like];
    if (layer.addend) expect(*layer.addend, size);
    all.push_back(size);

    // A convolution also makes a padded copy of its source.
    const double values = static_cast<double>(size.area()) * round_up(layer.channels, kLanes);
    const double margins = 2.0 * layer.window.margin();
    const double copy =
        (source.width + kLanes + margins) * (source.height + margins) * layer.source_channels;
    if (values + (layer.operation == Operation::kConvolution ? copy : 0) > kMostValues)
      throw InputError("network.{} has over {} values for one picture", layer.name, kMostValues);
  }
  if (cost(all) > kHighestCost)
    throw InputError("the network takes over {} multiply-adds for one picture", kHighestCost);
  return all;
}

double Graph::cost(std::span<const Size> sizes, bool with_held) const {
  double total = 0;
  for (size_t i = 0; i < layers.size(); ++i) {
    if (layers[i].operation == Operation::kConvolution && (with_held || !layers[i].held))
      total += static_cast<double>(sizes[i].area() * layers[i].weights.size);
  }
  return total;
}

}  // namespace saliency
