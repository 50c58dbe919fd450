// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <memory>

#include "trainer/network/backward.h"
#include "trainer/network/refine.h"

namespace saliency {

/// In training, a network's parameters are followed by the prior of each data set.
inline size_t prior_offset(const NetworkSpec& spec, size_t set) {
  return spec.graph->parameter_count + set * Prior::kTerms;
}

/// Gradient descent on one network. A step depends only on the state, the job's seed, `run` and the
/// step's number: not on the number of threads, nor on whether the job was resumed.
class Descent {
 public:
  /// `teachers` are the parameters of finished networks of the same shape.
  Descent(const RefineRecipe& recipe, std::span<const Example> examples,
          std::vector<float> parameters, std::span<const std::vector<float>> teachers, int run,
          Job& job);

  /// Returns the batch's mean loss.
  double take_step(int step, int steps);

  const std::vector<float>& parameters() const { return parameters_; }
  Optimiser& optimiser() { return optimiser_; }

 private:
  struct Worker {
    ThreadPool alone;
    Augmenter augmenter;
    std::vector<const Planes*> inputs;
    ForwardPass forward{true};
    ForwardPass teacher_forward;
    BackwardPass backward;
    Planes map;
    Planes one_teacher_map;
    Planes teacher_map;
    MapGradient map_gradient;
  };

  const Example& example_at(uint64_t position);
  Prior prior_of(std::span<const float> parameters, const Example& example) const;
  void ask_teachers(const Example& example, Worker& worker) const;
  double add_gradient(const Example& example, const Network& network,
                      std::span<const PackedMatrix<float>> transposed, Worker& worker,
                      Random& random, std::span<float> gradient) const;

  const RefineRecipe& recipe_;
  std::span<const Example> examples_;
  Job& job_;
  uint64_t stream_;  // Keeps the runs' random numbers apart.
  std::vector<float> parameters_;
  std::vector<Network> teachers_;
  Optimiser optimiser_;
  std::vector<std::vector<float>> gradients_;
  std::vector<std::unique_ptr<Worker>> workers_;
  std::vector<size_t> order_;
  uint64_t order_pass_ = 0;
};

}  // namespace saliency
