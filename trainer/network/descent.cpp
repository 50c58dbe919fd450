// SPDX-License-Identifier: LGPL-2.1-or-later

#include "trainer/network/descent.h"

#include <numeric>

#include "core/error.h"
#include "core/plane_math.h"

namespace saliency {
namespace {
enum Purpose : uint8_t { kOrder = 6, kView };
}

Descent::Descent(const RefineRecipe& recipe, std::span<const Example> examples,
                 std::vector<float> parameters, std::span<const std::vector<float>> teachers,
                 int run, Job& job)
    : recipe_(recipe),
      examples_(examples),
      job_(job),
      stream_(static_cast<uint64_t>(run) << 48),
      parameters_(std::move(parameters)),
      optimiser_(*recipe.spec.graph, parameters_.size(), recipe.optimiser),
      gradients_(recipe.batch) {
  for (const std::vector<float>& teacher : teachers)
    teachers_.emplace_back(recipe.spec.graph, teacher, Precision::kInt16);
  while (std::ssize(workers_) < job.pool().size()) workers_.push_back(std::make_unique<Worker>());
}

// Each pass shows every example once, in an order of its own.
const Example& Descent::example_at(uint64_t position) {
  if (const uint64_t pass = position / examples_.size(); order_.empty() || pass != order_pass_) {
    order_pass_ = pass;
    order_.resize(examples_.size());
    std::iota(order_.begin(), order_.end(), 0);
    std::ranges::shuffle(order_, job_.random(kOrder, stream_ + pass));
  }
  return examples_[order_[position % examples_.size()]];
}

Prior Descent::prior_of(std::span<const float> parameters, const Example& example) const {
  Prior prior;
  std::copy_n(&parameters[prior_offset(recipe_.spec, example.set)], Prior::kTerms,
              prior.weights.begin());
  return prior;
}

void Descent::ask_teachers(const Example& example, Worker& worker) const {
  for (const Network& teacher : teachers_) {
    worker.teacher_forward.run(teacher, worker.inputs, worker.alone);
    worker.teacher_forward.read_output(0, worker.map);
    exponentiate(worker.map);
    Resampler().blur(worker.map, recipe_.spec.blur(teacher.parameters()));
    weigh_by_prior(worker.map, prior_of(teacher.parameters(), example),
                   worker.augmenter.target().window, worker.one_teacher_map);
    if (&teacher == &teachers_.front()) {
      worker.teacher_map.reshape(worker.map.size());
      worker.teacher_map.fill(0);
    }
    blend(worker.teacher_map, 1, worker.one_teacher_map, 1 / static_cast<float>(teachers_.size()));
  }
}

double Descent::add_gradient(const Example& example, const Network& network,
                             std::span<const PackedMatrix<float>> transposed, Worker& worker,
                             Random& random, std::span<float> gradient) const {
  const NetworkSpec& spec = recipe_.spec;
  const Augmenter& view = worker.augmenter;
  Target target = view.target();
  if (target.points.empty()) return 0;
  spec.gather_inputs(view.features(), view.motion(), worker.inputs);
  if (!teachers_.empty()) {
    ask_teachers(example, worker);
    target.teacher_map = &worker.teacher_map;
    target.teacher_share = recipe_.teacher_share;
  }
  worker.forward.run(network, worker.inputs, worker.alone, &random);
  worker.forward.read_output(0, worker.map);
  exponentiate(worker.map);
  MapGradient& found = worker.map_gradient;
  map_loss(worker.map, spec.blur(parameters_), prior_of(parameters_, example), target,
           view.moving() ? recipe_.clip_loss : recipe_.loss, found);
  worker.backward.run(network, transposed, worker.forward, {&found.log_map, 1}, gradient);
  gradient[spec.log_blur.offset] = found.log_blur;
  std::ranges::copy(found.prior, &gradient[prior_offset(spec, example.set)]);
  return found.loss;
}

double Descent::take_step(int step, int steps) {
  const Network network(recipe_.spec.graph, parameters_, Precision::kFloat);
  const auto transposed = transposed_weights(network);
  const uint64_t first = static_cast<uint64_t>(step) * recipe_.batch;
  std::vector<const Example*> batch(recipe_.batch);
  for (size_t i = 0; i < batch.size(); ++i) batch[i] = &example_at(first + i);
  // Each example's gradient is kept apart and summed in order, so threads cannot change the result.
  std::vector<double> losses(batch.size());
  job_.pool().for_each(recipe_.batch, [&](int i, int thread) {
    Random random = job_.random(kView, stream_ + first + i);
    workers_[thread]->augmenter.draw(*batch[i], recipe_.spec.features, recipe_.augmentation,
                                     random);
    gradients_[i].assign(parameters_.size(), 0);
    losses[i] =
        add_gradient(*batch[i], network, transposed, *workers_[thread], random, gradients_[i]);
  });
  const auto all = [this](int i) {
    return Eigen::ArrayXf::Map(gradients_[i].data(), std::ssize(parameters_));
  };
  for (int i = 1; i < recipe_.batch; ++i) all(0) += all(i);
  all(0) /= static_cast<float>(recipe_.batch);
  if (!all(0).allFinite())
    throw InputError("training diverged at step {}; lower refine.rate and refine.atom-rate", step);
  optimiser_.update(parameters_, gradients_[0], step, steps);
  return std::reduce(losses.begin(), losses.end()) / recipe_.batch;
}

}  // namespace saliency
