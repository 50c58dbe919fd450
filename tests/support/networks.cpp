// SPDX-License-Identifier: LGPL-2.1-or-later

#include "support/networks.h"

#include <cmath>

namespace saliency::test {
namespace {

class PlainPass {
 public:
  explicit PlainPass(const TestNetwork& network)
      : network_(network), values_(network.planes.begin(), network.planes.end()) {
    for (const Layer& layer : std::span(network.graph->layers).subspan(values_.size())) {
      const Planes source = joined(layer);
      Size size{(source.width() + layer.window.stride - 1) / layer.window.stride,
                (source.height() + layer.window.stride - 1) / layer.window.stride};
      if (layer.operation == Operation::kGlobal) size = {1, 1};
      if (layer.operation == Operation::kResize) size = values_[layer.like].size();
      Planes out(size, layer.channels);
      for (int c = 0; c < layer.channels; ++c) {
        for_each_cell(size, [&](int x, int y) {
          out.at(x, y, c) = finish(layer, operate(layer, source, size, x, y, c), x, y, c);
        });
      }
      values_.push_back(out);
    }
  }

  const Planes& values(int layer) const { return values_[layer]; }

 private:
  float parameter(const Parameter& which, size_t index) const {
    return which.of(network_.parameters)[index];
  }

  Planes joined(const Layer& layer) const {
    const Planes& first = values_[layer.sources.front()];
    if (layer.operation == Operation::kMultiply) return first;
    Planes all(first.size(), layer.source_channels);
    int next = 0;
    for (const int source : layer.sources) {
      for (int c = 0; c < values_[source].channels(); ++c, ++next) {
        for_each_cell(all.size(), [&](int x, int y) {
          const float value = values_[source].at(x, y, c);
          all.at(x, y, next) = layer.mean.size == 0 ? value
                                                    : (value - parameter(layer.mean, next)) *
                                                          parameter(layer.gain, next);
        });
      }
    }
    return all;
  }

  // The input cell of a window's tap, along one axis.
  static int tapped(const WindowShape& window, int output, int tap) {
    const int span = (window.side - 1) * window.dilation + 1;
    const int before = window.side % 2 == 1 ? span / 2 : std::max(span - window.stride, 0) / 2;
    return output * window.stride + tap * window.dilation - before;
  }

  double convolve(const Layer& layer, const Planes& source, int x, int y, int output) const {
    double sum = 0;
    for_each_cell({layer.window.side, layer.window.side}, [&](int i, int j) {
      const int column = std::clamp(tapped(layer.window, x, i), 0, source.width() - 1);
      const int row = std::clamp(tapped(layer.window, y, j), 0, source.height() - 1);
      const bool outside =
          column != tapped(layer.window, x, i) || row != tapped(layer.window, y, j);
      if (outside && layer.window.padding == Padding::kZeros) return;
      const auto weights = layer.weights.of(network_.parameters);
      size_t index =
          static_cast<size_t>(j * layer.window.side + i) * source.channels() * layer.channels +
          output;
      for (int c = 0; c < source.channels(); ++c, index += layer.channels)
        sum += source.at(column, row, c) * weights[index];
    });
    return sum;
  }

  static double pool(const Layer& layer, const Planes& source, int x, int y, int c) {
    const bool all = layer.operation == Operation::kGlobal;
    double sum = 0;
    double count = 0;
    float greatest = -INFINITY;
    for_each_cell(all ? source.size() : Size{layer.window.side, layer.window.side},
                  [&](int i, int j) {
                    const int column = all ? i : tapped(layer.window, x, i);
                    const int row = all ? j : tapped(layer.window, y, j);
                    if (column < 0 || row < 0 || column >= source.width() || row >= source.height())
                      return;
                    sum += source.at(column, row, c);
                    ++count;
                    greatest = std::max(greatest, source.at(column, row, c));
                  });
    return layer.maximum ? greatest : sum / count;
  }

  // For enlargements.
  static double resize(const Layer& layer, const Planes& source, Size size, int x, int y, int c) {
    const double u = (x + 0.5) * source.width() / size.width;
    const double v = (y + 0.5) * source.height() / size.height;
    if (layer.nearest) return source.at(static_cast<int>(u), static_cast<int>(v), c);
    double sum = 0;
    for_each_cell(source.size(), [&](int i, int j) {
      const double across = std::abs(std::clamp(u, 0.5, source.width() - 0.5) - i - 0.5);
      const double down = std::abs(std::clamp(v, 0.5, source.height() - 0.5) - j - 0.5);
      sum += std::max(1 - across, 0.0) * std::max(1 - down, 0.0) * source.at(i, j, c);
    });
    return sum;
  }

  float cell_of(int layer, int x, int y, int c) const {
    return network_.graph->layers[layer].global ? values_[layer].at(0, 0, c)
                                                : values_[layer].at(x, y, c);
  }

  double operate(const Layer& layer, const Planes& source, Size size, int x, int y, int c) const {
    switch (layer.operation) {
      case Operation::kConvolution:
        return convolve(layer, source, x, y, c);
      case Operation::kPool:
      case Operation::kGlobal:
        return pool(layer, source, x, y, c);
      case Operation::kResize:
        return resize(layer, source, size, x, y, c);
      case Operation::kMultiply:
        return source.at(x, y, c) * cell_of(layer.sources.back(), x, y, c);
      case Operation::kScale:
        return source.at(x, y, c) * parameter(layer.weights, c);
      default:
        return source.at(x, y, c);
    }
  }

  float finish(const Layer& layer, double value, int x, int y, int c) const {
    if (layer.bias.size > 0) value += parameter(layer.bias, c);
    if (layer.addend) value += cell_of(*layer.addend, x, y, c);
    for (const int addend : layer.global_addends) value += cell_of(addend, x, y, c);
    if (layer.activation == Activation::kRelu) value = std::max(value, 0.0);
    return static_cast<float>(layer.activation == Activation::kSigmoid ? 1 / (1 + std::exp(-value))
                                                                       : value);
  }

  const TestNetwork& network_;
  std::vector<Planes> values_;
};

}  // namespace

TestNetwork::TestNetwork(const std::string& layers, Size size, Dice& dice)
    : graph(
          std::make_shared<Graph>(Graph::read(parse_key_file("[network]\n" + layers),
                                              std::array<Graph::Input, 2>{{{"a", 3}, {"b", 2}}}))),
      parameters(graph->parameter_count),
      planes{dice.planes(size, 3, -1, 1), dice.planes(size, 2, -1, 1)} {
  for (const Parameter& parameter : graph->parameters) {
    // Filters keep their inputs' variance.
    const bool filters = parameter.shape.size() == 4;
    const float reach = filters ? std::sqrt(3.F * static_cast<float>(parameter.shape.back()) /
                                            static_cast<float>(parameter.size))
                                : 0.3F;
    const float middle =
        parameter.name.ends_with("gain") || (!filters && parameter.name.ends_with("weights")) ? 1
                                                                                              : 0;
    for (float& value : parameter.of(parameters)) value = middle + dice.real(-reach, reach);
  }
}

std::vector<Planes> TestNetwork::plain_outputs() const {
  const PlainPass pass(*this);
  std::vector<Planes> outputs;
  for (const int output : graph->outputs) outputs.push_back(pass.values(output));
  return outputs;
}

const std::vector<std::string>& layer_examples() {
  static const std::vector<std::string> examples = [] {
    std::vector<std::string> all{"map = conv a b channels=5 size=7 stride=2 padding=zeros",
                                 "map = conv b channels=24 size=4 stride=4 activation=relu",
                                 "map = conv a channels=1 size=3 dilation=2 bias=false"};
    for (const char* rest :
         {"map = conv x channels=1",
          "map = conv x channels=20 add=x",
          "map = conv x channels=40 stride=2 activation=sigmoid",
          "map = conv x channels=20 size=3 add=x activation=relu",
          "map = conv x channels=7 size=3 dilation=3 padding=zeros",
          "map = conv x channels=33 size=3 stride=2 padding=zeros",
          "map = conv x channels=16 size=2 stride=3",
          "map = conv x channels=3 size=5 dilation=2 stride=2",
          "y = conv x channels=20 size=3 weights=both\nmap = conv y channels=20 size=3 "
          "weights=both",
          "y = conv x channels=20 size=3 frozen=true\nmap = conv y channels=2",
          "y = conv b channels=20\nmap = add x y activation=relu",
          "map = add x x",
          "y = mean x\nz = conv y channels=20\nmap = conv x channels=20 size=3 add=x,y,z",
          "y = max x\nmap = add x y",
          "y = conv b channels=20 activation=sigmoid\nmap = multiply x y",
          "y = mean x activation=sigmoid\nmap = multiply x y",
          "map = multiply x x",
          "y = conv b channels=3\nz = join y x y\nmap = conv z channels=17 size=3",
          "map = pool x size=3 stride=2",
          "map = pool x size=2 stride=3 method=mean",
          "y = pool x method=mean\nmap = resize y like=x add=x",
          "y = conv x channels=9 stride=3\nmap = resize y like=a method=nearest activation=relu",
          "y = max x\nz = resize y like=x\nmap = join z x",
          "map = scale x activation=relu",
          "y = dropout x rate=0.4\nmap = conv y channels=4",
          "outputs = map x y\ny = pool x\nmap = conv x channels=20 size=3 add=x"}) {
      all.push_back(std::string("x = conv a b channels=20 size=3\n") + rest);
    }
    return all;
  }();
  return examples;
}

}  // namespace saliency::test
