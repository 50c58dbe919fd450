// SPDX-License-Identifier: LGPL-2.1-or-later

#include "lcksvd/stack_model.h"

#include "features/motion.h"

namespace saliency {
namespace {

Stack read_stack(const ModelFile& file) {
  const StackShape shape = StackShape::read(file.metadata);
  return {shape, read_parameters(file, shape), Precision::kInt16};
}

class StackPredictor : public Predictor {
 public:
  explicit StackPredictor(const Stack& stack) : stack_(stack) {}

  void predict(const Scene& scene, std::optional<double> elapsed, ThreadPool& pool,
               Planes& map) override {
    const Features& features = source_.of(scene, stack_.shape.features);
    std::span<const Planes> motion;
    if (stack_.shape.motion)
      motion = motion_.update(features.detail, elapsed, features.spec.scales);
    pass_.run(stack_, features, motion, pool, map);
    blurrer_.blur(map, stack_.blur());
  }

 private:
  const Stack& stack_;
  FeatureSource source_;
  Motion motion_;
  StackPass pass_;
  Resampler blurrer_;
};

}  // namespace

StackModel::StackModel(const ModelFile& file) : Model(file), stack_(read_stack(file)) {}

std::unique_ptr<Predictor> StackModel::make_predictor() const {
  return std::make_unique<StackPredictor>(stack_);
}

std::vector<float> read_parameters(const ModelFile& file, const StackShape& shape) {
  std::vector<float> parameters;
  // Every tensor is found before the room for it is made.
  for (const Block& block : shape.blocks()) file.tensor(block.name, block.shape);
  parameters.resize(shape.parameters);
  for (const Block& block : shape.blocks())
    std::ranges::copy(file.tensor(block.name, block.shape), block.of(parameters).begin());
  return parameters;
}

ModelFile stack_file(const StackShape& shape, std::span<const float> parameters,
                     const Prior& prior) {
  ModelFile file;
  file.metadata.set("kind", "lcksvd");
  file.metadata.set("coder", "threshold");
  shape.write(file.metadata);
  for (const Block& block : shape.blocks()) {
    const auto values = block.of(parameters);
    file.tensors[block.name] = {block.shape, {values.begin(), values.end()}};
  }
  file.tensors["prior"] = {{Prior::kTerms}, {prior.weights.begin(), prior.weights.end()}};
  return file;
}

}  // namespace saliency
