// SPDX-License-Identifier: LGPL-2.1-or-later

#include "trainer/network/optimiser.h"

#include "trainer/common/matrix.h"

namespace saliency {
namespace {

// Five Newton-Schulz rounds, which bring every singular value near 1.
Matrix orthogonalised(Matrix x) {
  ThreadPool alone;
  x /= x.norm() + 1e-12F;
  for (int round = 0; round < 5; ++round) {
    const Matrix gram = column_products(x, x, alone);
    x = 3.4445F * x +
        row_products(x, 2.0315F * row_products(gram, gram, alone) - 4.775F * gram, alone);
  }
  return x;
}

}  // namespace

Optimiser::Optimiser(const StackShape& shape, size_t parameters, const OptimiserOptions& options)
    : stack_parameters_(shape.parameters), options_(options), state_(2 * parameters) {
  for (const Layer& layer : shape.layers) dictionaries_.push_back(layer.atoms);
}

void Optimiser::update(std::span<float> parameters, std::span<float> gradient, int step,
                       int steps) {
  constexpr float kLongestGradient = 2;
  constexpr float kMomentum = 0.95F;
  constexpr float kMemory = 0.995F;
  // The priors' few weights are of order 1 and have far to go.
  constexpr float kPriorBoost = 4;
  const Eigen::Index count = std::ssize(parameters);
  auto slope = Eigen::ArrayXf::Map(gradient.data(), count);
  auto first = Eigen::ArrayXf::Map(state_.data(), count);
  auto second = Eigen::ArrayXf::Map(state_.data() + count, count);
  slope *= std::min(1.F, kLongestGradient / (slope.matrix().norm() + 1e-12F));
  first += (1 - kMomentum) * (slope - first);
  second += (1 - kMemory) * (slope.square() - second);

  const double schedule = std::min((step + 1) / std::min(100.0, steps / 10.0 + 1), 1.0) *
                          (1 - static_cast<double>(step) / steps);
  const auto unbias = [step](float keep) {
    return 1 - std::pow(keep, static_cast<float>(step + 1));
  };
  Eigen::ArrayXf change =
      options_.rate * first / unbias(kMomentum) / ((second / unbias(kMemory)).sqrt() + 1e-8F);
  change.tail(count - static_cast<Eigen::Index>(stack_parameters_)) *= kPriorBoost;
  for (const Block& block : dictionaries_) {
    const Eigen::Index atoms = block.shape.back();
    const auto part = [&](float* all) {
      return Matrix::Map(all + block.offset, static_cast<Eigen::Index>(block.size) / atoms, atoms);
    };
    const auto rate =
        static_cast<float>(options_.atom_rate > 0 ? options_.atom_rate : options_.rate);
    if (options_.atom_rate > 0) {
      part(change.data()) = rate * orthogonalised(kMomentum * part(first.data()) +
                                                  (1 - kMomentum) * part(slope.data()));
    }
    part(change.data()) += rate * options_.decay * part(parameters.data());
  }
  Eigen::ArrayXf::Map(parameters.data(), count) -= schedule * change;
}

}  // namespace saliency
