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
      optimiser_(recipe.shape, parameters_.size(), recipe.optimiser),
      gradients_(recipe.batch) {
  for (const std::vector<float>& teacher : teachers)
    teachers_.emplace_back(recipe.shape, teacher, Precision::kInt16);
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
  std::copy_n(&parameters[prior_offset(recipe_.shape, example.set)], Prior::kTerms,
              prior.weights.begin());
  return prior;
}

void Descent::ask_teachers(const Example& example, Worker& worker) const {
  const Augmenter& view = worker.augmenter;
  worker.advice.reshape(view.features().scales[0].size());
  worker.advice.fill(0);
  for (const Stack& teacher : teachers_) {
    worker.teacher_pass.run(teacher, view.features(), view.motion(), worker.alone, worker.map);
    Resampler().blur(worker.map, teacher.blur());
    weigh_by_prior(worker.map, prior_of(teacher.parameters, example), view.target().window,
                   worker.opinion);
    blend(worker.advice, 1, worker.opinion, 1 / static_cast<float>(teachers_.size()));
  }
}

double Descent::add_gradient(const Example& example, const Stack& stack,
                             std::span<const PackedMatrix<float>> transposed, Worker& worker,
                             std::span<float> gradient) const {
  const Augmenter& view = worker.augmenter;
  Target target = view.target();
  if (target.points.empty()) return 0;
  if (!teachers_.empty()) {
    ask_teachers(example, worker);
    target.advice = &worker.advice;
    target.advice_share = recipe_.teacher_share;
  }
  worker.pass.run(stack, view.features(), view.motion(), worker.alone, worker.map);
  map_loss(worker.map, stack.blur(), prior_of(parameters_, example), target,
           view.moving() ? recipe_.clip_loss : recipe_.loss, worker.slope);
  worker.backward.run(stack, transposed, worker.pass, worker.slope.log_map, gradient);
  gradient[stack.shape.blur.offset] = worker.slope.log_blur;
  std::ranges::copy(worker.slope.prior, &gradient[prior_offset(stack.shape, example.set)]);
  return worker.slope.loss;
}

double Descent::take_step(int step, int steps) {
  const Stack stack(recipe_.shape, parameters_, Precision::kFloat);
  const auto transposed = transposed_atoms(stack);
  const uint64_t first = static_cast<uint64_t>(step) * recipe_.batch;
  std::vector<const Example*> batch(recipe_.batch);
  for (size_t i = 0; i < batch.size(); ++i) batch[i] = &example_at(first + i);
  // Each example's gradient is kept apart and summed in order, so threads cannot change the result.
  std::vector<double> losses(batch.size());
  job_.pool().for_each(recipe_.batch, [&](int i, int thread) {
    Random random = job_.random(kView, stream_ + first + i);
    workers_[thread]->augmenter.draw(*batch[i], recipe_.shape.features, recipe_.augmentation,
                                     random);
    gradients_[i].assign(parameters_.size(), 0);
    losses[i] = add_gradient(*batch[i], stack, transposed, *workers_[thread], gradients_[i]);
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
