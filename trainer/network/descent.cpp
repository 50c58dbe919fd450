// SPDX-License-Identifier: LGPL-2.1-or-later

#include "trainer/network/descent.h"

#include <numeric>

#include "core/error.h"
#include "core/plane_math.h"

namespace saliency {
namespace {
constexpr uint32_t kPurpose = 7;
}

Prior prior_of(const NetworkSpec& spec, std::span<const float> learned, size_t set) {
  Prior prior;
  std::copy_n(&learned[prior_offset(spec, set)], Prior::kTerms, prior.weights.begin());
  return prior;
}

Descent::Descent(const RefineRecipe& recipe, std::span<const DataSet> sets,
                 const Examples& examples, std::vector<float> parameters,
                 std::vector<float> learned, Job& job)
    : recipe_(recipe),
      examples_(examples),
      job_(job),
      order_(sets, examples, recipe.gaze_shares, job),
      network_(recipe.spec.graph, std::move(parameters), Precision::kInt16),
      learned_(std::move(learned)),
      optimiser_(*recipe.spec.graph, learned_.size(), recipe.optimiser),
      gradients_(recipe.batch) {
  while (std::ssize(workers_) < job.pool().size()) workers_.push_back(std::make_unique<Worker>());
}

double Descent::add_map_loss(const Example& example, Worker& worker,
                             std::span<float> gradient) const {
  const NetworkSpec& spec = recipe_.spec;
  const TargetOptions& options = worker.augmenter.moving() ? recipe_.clip_target : recipe_.target;
  worker.forward.read_output(0, worker.map);
  const auto target = map_target(example, worker.augmenter.viewpoint(), worker.map.size(), options);
  if (!target) return 0;
  exponentiate(worker.map);
  MapGradient& found = worker.map_gradient;
  const float video = worker.augmenter.video();
  map_loss(worker.map, spec.blur(network_.parameters(), video),
           prior_of(spec, learned_, example.set), *target, options.nss, found);
  worker.by_outputs.front() = found.log_map;
  gradient[spec.log_blur.learned_offset] = found.log_blur;
  if (spec.uses_video) gradient[spec.video_log_blur.learned_offset] = video * found.log_blur;
  std::ranges::copy(found.prior, &gradient[prior_offset(spec, example.set)]);
  return found.loss;
}

double Descent::add_label_losses(const Example& example, Worker& worker) const {
  double loss = 0;
  for (const Label label : {kFaces, kText}) {
    const std::optional<size_t> output = recipe_.spec.label_outputs[label];
    if (!output) continue;
    Planes& logits = worker.by_outputs[*output];
    worker.forward.read_output(*output, logits);
    const Planes chances =
        label_target(example, worker.augmenter.viewpoint(), logits.size(), label);
    if (chances.empty()) {
      logits.clear();
    } else {
      loss += label_loss(chances, recipe_.label_weights[label], logits);
    }
  }
  return loss;
}

double Descent::add_gradient(const Example& example, const TransposedWeights& transposed,
                             Worker& worker, Random& random, std::span<float> gradient) const {
  const NetworkSpec& spec = recipe_.spec;
  worker.augmenter.draw(example, spec, recipe_.augmentation, random);
  worker.forward.run(network_, worker.augmenter.inputs(), worker.alone, &random);
  worker.by_outputs.resize(spec.graph->outputs.size());
  worker.by_outputs.front().clear();
  const double map_part = add_map_loss(example, worker, gradient);
  const double label_part = add_label_losses(example, worker);
  // The map fixes only differences between the last layer's channels. Without planes to fix the
  // rest, Muon's steps make those grow together until training diverges.
  const bool restrained = label_part == 0 && !recipe_.backbone;
  worker.backward.run(network_, transposed, worker.forward, worker.by_outputs, gradient,
                      worker.augmenter.moving() ? recipe_.clip_stops : std::span<const int>(),
                      restrained);
  return map_part + label_part;
}

double Descent::take_step(int step, int steps) {
  network_.set_learned(learned_, job_.pool());
  const TransposedWeights transposed = transposed_weights(network_, job_.pool());
  const uint64_t first = static_cast<uint64_t>(step) * recipe_.batch;
  std::vector<size_t> batch(recipe_.batch);
  for (size_t i = 0; i < batch.size(); ++i) batch[i] = order_.at(first + i);
  // Each example's gradient is kept apart and summed in order, so threads cannot change the result.
  std::vector<double> losses(batch.size());
  job_.pool().for_each(recipe_.batch, [&](int i, int thread) {
    Random random = job_.random(kPurpose, first + i);
    gradients_[i].assign(learned_.size(), 0);
    losses[i] = add_gradient(examples_.load(batch[i]), transposed, *workers_[thread], random,
                             gradients_[i]);
  });
  const auto all = [this](int i) {
    return Eigen::ArrayXf::Map(gradients_[i].data(), std::ssize(learned_));
  };
  for (int i = 1; i < recipe_.batch; ++i) all(0) += all(i);
  all(0) /= static_cast<float>(recipe_.batch);
  if (!all(0).allFinite())
    throw InputError("training diverged at step {}; lower refine.rate and refine.atom-rate", step);
  optimiser_.update(learned_, gradients_[0], step, steps, job_.pool());
  return std::reduce(losses.begin(), losses.end()) / recipe_.batch;
}

}  // namespace saliency
