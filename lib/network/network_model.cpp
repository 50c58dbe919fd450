// SPDX-License-Identifier: LGPL-2.1-or-later

#include "network/network_model.h"

#include <cmath>

#include "core/error.h"
#include "core/plane_math.h"
#include "features/motion.h"
#include "features/pixels.h"
#include "network/memory_plan.h"

namespace saliency {
namespace {

constexpr float kLargestLogBlur = 3;

// The inputs are the features of each scale from the finest on, then the motion of each, then
// the pixels. gather_inputs() and input_sizes() keep that order.
std::vector<Graph::Input> inputs_of(const FeatureSpec& features) {
  std::vector<Graph::Input> inputs;
  for (int i = 0; i < 2 * features.scales; ++i) {
    const bool motion = i >= features.scales;
    inputs.push_back({fmt::format("{}-{}", motion ? "motion" : "features",
                                  features.finest_scale() + i % features.scales),
                      motion ? Motion::kChannels : features.channels()});
  }
  inputs.push_back({"luma", 1});
  inputs.push_back({"image", features.image ? 3 : 0});
  return inputs;
}

std::vector<Size> input_sizes(const FeatureSpec& features, double aspect) {
  const Size blocks = features.picture().grid(aspect);
  const int finest = 1 << (features.scales - 1);
  std::vector<Size> sizes(size_t{2} * features.scales);
  for (size_t i = 0; i < sizes.size(); ++i) sizes[i] = blocks * (finest >> i % features.scales);
  sizes.push_back(blocks * (finest * kPatchSide));
  sizes.push_back(blocks * features.picture().rgb_side);
  return sizes;
}

class NetworkPredictor : public Predictor {
 public:
  NetworkPredictor(const NetworkSpec& spec, const Network& network)
      : spec_(spec), network_(network) {}

  void predict(const Scene& scene, std::optional<double> elapsed, ThreadPool& pool,
               Planes& map) override {
    const Features& features = source_.of(scene, spec_.features);
    std::span<const Planes> motion;
    if (spec_.uses_motion) motion = motion_.update(features.detail, elapsed, features.spec.scales);
    spec_.gather_inputs(features, motion, inputs_);
    pass_.run(network_, inputs_, pool);
    pass_.read_output(0, map);
    exponentiate(map);
    blurrer_.blur(map, spec_.blur(network_.parameters()));
  }

 private:
  const NetworkSpec& spec_;
  const Network& network_;
  FeatureSource source_;
  Motion motion_;
  std::vector<const Planes*> inputs_;
  ForwardPass pass_;
  Resampler blurrer_;
};

}  // namespace

NetworkSpec NetworkSpec::read(const Settings& settings) {
  NetworkSpec spec;
  spec.features = FeatureSpec::read(settings);
  Graph graph = Graph::read(settings, inputs_of(spec.features));
  spec.log_blur = graph.add_parameter("log-blur", {1}, Parameter::Role::kLearned);
  const Layer& map = graph.layers[graph.outputs.front()];
  if (map.channels != 1)
    throw InputError("network.{} is the map, so it must have 1 channel, not {}", map.name,
                     map.channels);
  for (int input = spec.features.scales; input < 2 * spec.features.scales; ++input)
    spec.uses_motion |= graph.is_read(input);

  // Strides round up, so layers that fit together on one picture may not on another. The shapes
  // that are tried give both odd and even grids.
  for (const double aspect : {1.0, 4.0 / 3, 3.0 / 2, 2.4, 9.0 / 16, 1e4})
    plan_memory(graph, graph.sizes(input_sizes(spec.features, aspect)));
  spec.cost = graph.cost(graph.sizes(input_sizes(spec.features, 16.0 / 9)));
  spec.graph = std::make_shared<Graph>(std::move(graph));
  for (const auto& [key, value] : settings.values()) {
    if (key.starts_with("network.")) spec.layers_.set(key, value);
  }
  return spec;
}

void NetworkSpec::write(Settings& settings) const {
  features.write(settings);
  for (const auto& [key, value] : layers_.values()) settings.set(key, value);
}

NetworkSpec::Source NetworkSpec::source_of(int input) const {
  return static_cast<Source>(std::min(input / features.scales, static_cast<int>(Source::kPixels)));
}

void NetworkSpec::gather_inputs(const Features& frame, std::span<const Planes> motion,
                                std::vector<const Planes*>& inputs) const {
  inputs.clear();
  for (const Planes& cells : frame.scales) inputs.push_back(&cells);
  // Planes of the right size stand in for motion that is not read, since a layer may be like it.
  for (const Planes& cells : motion.empty() ? std::span(frame.scales) : motion)
    inputs.push_back(&cells);
  inputs.push_back(&frame.detail);
  inputs.push_back(features.image ? &frame.image : frame.scales.data());
}

double NetworkSpec::blur(std::span<const float> parameters) const {
  return std::exp(std::clamp(parameters[log_blur.offset], -kLargestLogBlur, kLargestLogBlur));
}

std::vector<float> NetworkSpec::read_parameters(const ModelFile& file) const {
  // Every tensor is found before the room for it is made.
  for (const Parameter& parameter : graph->parameters) file.tensor(parameter.name, parameter.shape);
  std::vector<float> values(graph->parameter_count);
  for (const Parameter& parameter : graph->parameters)
    std::ranges::copy(file.tensor(parameter.name, parameter.shape), parameter.of(values).begin());
  return values;
}

ModelFile NetworkSpec::to_file(std::span<const float> parameters, const Prior& prior) const {
  ModelFile file;
  file.metadata.set("kind", "lcksvd");
  file.metadata.set("coder", "threshold");
  write(file.metadata);
  for (const Parameter& parameter : graph->parameters) {
    const auto values = parameter.of(parameters);
    file.tensors[parameter.name] = {parameter.shape, {values.begin(), values.end()}};
  }
  file.tensors["prior"] = {{Prior::kTerms}, {prior.weights.begin(), prior.weights.end()}};
  return file;
}

NetworkModel::NetworkModel(const ModelFile& file)
    : Model(file),
      spec_(NetworkSpec::read(file.metadata)),
      network_(spec_.graph, spec_.read_parameters(file), Precision::kInt16) {}

std::unique_ptr<Predictor> NetworkModel::make_predictor() const {
  return std::make_unique<NetworkPredictor>(spec_, network_);
}

}  // namespace saliency
