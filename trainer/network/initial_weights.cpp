// SPDX-License-Identifier: LGPL-2.1-or-later

#include "trainer/network/initial_weights.h"

#include "core/plane_math.h"
#include "lcksvd/feature_windows.h"
#include "lcksvd/stack_model.h"

namespace saliency {
namespace {

constexpr uint32_t kPurpose = 5;

void standardise(const StackShape& shape, std::span<const Example> examples,
                 std::span<float> parameters, Random& random) {
  constexpr int kPictures = 200;
  const int channels = shape.features.channels();
  Eigen::ArrayXd means = Eigen::ArrayXd::Zero(channels);
  Eigen::ArrayXd squares = means;
  Augmenter augmenter;
  for (int i = 0; i < kPictures; ++i) {
    augmenter.draw(examples[random() % examples.size()], shape.features, {}, random);
    for (int c = 0; c < channels; ++c) {
      const Moments values = moments(augmenter.features().scales[i % shape.features.scales], c);
      means[c] += values.mean / kPictures;
      squares[c] += (values.mean * values.mean + values.deviation * values.deviation) / kPictures;
    }
  }
  // Motion keeps a mean of 0, so that a still picture adds nothing.
  std::ranges::fill(shape.gain.of(parameters), 3);
  Eigen::ArrayXf::Map(shape.mean.of(parameters).data(), channels) = means.cast<float>();
  Eigen::ArrayXf::Map(shape.gain.of(parameters).data(), channels) =
      (squares - means.square()).max(1e-4).rsqrt().cast<float>();
}

void start_from_lcksvd(const RefineRecipe& recipe, std::span<const DataSet> sets,
                       std::span<float> parameters, Job& job) {
  const StackShape& shape = recipe.shape;
  const OmpShape cells{shape.features, 1, shape.atoms, 4};
  const LcksvdOptions& options = *recipe.lcksvd;
  const LabelledDictionary dictionary = learn_lcksvd(
      sample_windows(sets, cells, options.samples, options.share, job), cells, options, job);
  // A window has its pooled channels last; a stack has them after HOG.
  const int local = FeatureWindows::local_channels(shape.features);
  const int pooled = FeatureWindows::pooled_channels(shape.features);
  const int before = shape.features.hog ? Hog::kChannels : 0;
  Matrix atoms(shape.atoms, local + pooled);
  atoms << dictionary.atoms.leftCols(before), dictionary.atoms.rightCols(pooled),
      dictionary.atoms.middleCols(before, local - before);
  // Learned atoms line up with the data, so at full length their responses would be large.
  Matrix::Map(shape.layers[0].atoms.of(parameters).data(), local + pooled, shape.atoms) =
      0.5F * atoms.transpose();
}

}  // namespace

std::vector<float> starting_parameters(const RefineRecipe& recipe, std::span<const DataSet> sets,
                                       std::span<const Example> examples, int run, Job& job) {
  const StackShape& shape = recipe.shape;
  if (recipe.start) return read_parameters(*recipe.start, shape);
  std::vector<float> parameters(shape.parameters);
  Random random = job.random(kPurpose, run);
  standardise(shape, examples, parameters, random);
  const auto scatter = [&](const Block& block, double reach) {
    for (float& value : block.of(parameters))
      value = static_cast<float>(uniform(random, -reach, reach));
  };
  for (const Layer& layer : shape.layers)
    scatter(layer.atoms, 1 / std::sqrt(layer.inputs * layer.window.taps()));
  for (const Block& readout : shape.readouts) scatter(readout, 0.02);
  // Motion starts with no say, and keeps none unless the data has clips.
  std::ranges::fill(shape.layers[0]
                        .atoms.of(parameters)
                        .subspan(static_cast<size_t>(shape.features.channels()) * shape.atoms),
                    0);
  if (recipe.lcksvd && run == 0) start_from_lcksvd(recipe, sets, parameters, job);
  return parameters;
}

}  // namespace saliency
