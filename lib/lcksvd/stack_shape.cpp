// SPDX-License-Identifier: LGPL-2.1-or-later

#include "lcksvd/stack_shape.h"

#include <numeric>

#include "core/error.h"
#include "features/motion.h"

namespace saliency {
namespace {

constexpr size_t kMostLayers = 12;  // In one list.

// "1x1", "3x3" or "5x5", then "/2" or the like for a dilation.
std::optional<WindowShape> parse_window(std::string_view word) {
  for (const int side : {1, 3, 5}) {
    if (word == fmt::format("{0}x{0}", side)) return WindowShape{side};
    for (int dilation = 2; dilation <= 8; ++dilation) {
      if (word == fmt::format("{0}x{0}/{1}", side, dilation)) return WindowShape{side, dilation};
    }
  }
  return {};
}

}  // namespace

Block StackShape::allocate(std::string name, std::vector<int> shape) {
  const size_t size = std::accumulate(shape.begin(), shape.end(), size_t{1}, std::multiplies{});
  Block block{std::move(name), std::move(shape), parameters, size};
  parameters += round_up(static_cast<int>(size), kLanes);
  return block;
}

std::vector<int> StackShape::read_layers(const Settings& settings, const std::string& group) {
  const std::string key = "stack." + group;
  const std::vector<std::string> words = settings.words(key);
  if (words.size() > kMostLayers) throw InputError("{} has over {} layers", key, kMostLayers);
  layer_lists_[key] = settings.text(key, "");
  std::vector<int> indices;
  for (std::string_view word : words) {
    const bool context = word.ends_with("+mean");
    const auto window = parse_window(word.substr(0, word.size() - (context ? 5 : 0)));
    if (!window)
      throw InputError(
          "{} has the layer \"{}\"; layers are written like 1x1, 3x3, 3x3/2 or 3x3+mean", key,
          word);
    const std::string name = fmt::format("{}.{}.", group, indices.size());
    indices.push_back(static_cast<int>(layers.size()));
    layers.push_back({*window, atoms,
                      allocate(name + "atoms", {window->side, window->side, atoms, atoms}),
                      allocate(name + "bias", {atoms}),
                      context ? allocate(name + "context", {atoms, atoms}) : Block{}});
  }
  return indices;
}

StackShape StackShape::read(const Settings& settings) {
  StackShape shape;
  shape.features = FeatureSpec::read(settings);
  shape.motion = settings.flag("stack.motion", shape.motion);
  shape.atoms = settings.integer("stack.atoms", {kLanes, kMostAtoms, shape.atoms});
  if (shape.atoms % kLanes != 0)
    throw InputError("stack.atoms is {}; it must be a multiple of {}", shape.atoms, kLanes);

  const int inputs = shape.features.channels() + (shape.motion ? Motion::kChannels : 0);
  shape.mean = shape.allocate("input.mean", {inputs});
  shape.gain = shape.allocate("input.gain", {inputs});
  shape.layers.push_back({{},
                          inputs,
                          shape.allocate("input.atoms", {1, 1, inputs, shape.atoms}),
                          shape.allocate("input.bias", {shape.atoms}),
                          {}});
  const std::vector<int> shared = shape.read_layers(settings, "shared");
  shape.readouts.resize(shape.features.scales);
  for (int scale = shape.features.scales - 1; scale >= 0; --scale) {
    const std::string group = fmt::format("scale-{}", shape.features.finest_scale() + scale);
    shape.steps.push_back({0, scale, true});
    for (const int layer : shared) shape.steps.push_back({layer, scale});
    shape.steps.back().merges = scale + 1 < shape.features.scales;
    for (const int layer : shape.read_layers(settings, group))
      shape.steps.push_back({layer, scale});
    shape.steps.back().last = true;
    shape.readouts[scale] = shape.allocate(group + ".readout", {shape.atoms});
  }
  // The layers of scales that are left out may stay in a recipe.
  for (int scale = FeatureSpec().finest_scale(); scale < shape.features.finest_scale(); ++scale)
    settings.words(fmt::format("stack.scale-{}", scale));
  shape.blur = shape.allocate("log-blur", {1});
  return shape;
}

void StackShape::write(Settings& settings) const {
  features.write(settings);
  settings.set("stack.motion", motion);
  settings.set("stack.atoms", atoms);
  for (const auto& [key, list] : layer_lists_) settings.set(key, list);
}

std::vector<Block> StackShape::blocks() const {
  std::vector<Block> all{mean, gain, blur};
  for (const Layer& layer : layers) all.insert(all.end(), {layer.atoms, layer.bias, layer.context});
  all.insert(all.end(), readouts.begin(), readouts.end());
  std::erase_if(all, [](const Block& block) { return block.size == 0; });
  return all;
}

double StackShape::cost() const {
  double total = 0;
  for (const StackStep& step : steps) {
    const int cells = features.blocks << 2 * (features.scales - 1 - step.scale);
    total += static_cast<double>(cells * (layers[step.layer].atoms.size + (step.last ? atoms : 0)));
  }
  return total;
}

}  // namespace saliency
