// SPDX-License-Identifier: LGPL-2.1-or-later

// Every gradient against finite differences.
#include <gtest/gtest.h>

#include <Eigen/Core>

#include "core/plane_math.h"
#include "support/networks.h"
#include "trainer/network/backward.h"
#include "trainer/network/map_loss.h"

namespace saliency::test {
namespace {

constexpr float kStep = 2e-3F;

double derivative_along(std::span<float> values, std::span<const float> direction,
                        const std::function<double()>& loss) {
  const std::vector<float> start(values.begin(), values.end());
  const auto moved = [&](float amount) {
    for (size_t i = 0; i < values.size(); ++i) values[i] = start[i] + amount * direction[i];
    return loss();
  };
  const double change = moved(kStep) - moved(-kStep);
  std::ranges::copy(start, values.begin());
  return change / (2 * kStep);
}

// The loss is a random weighted sum of all of a network's outputs.
class Problem {
 public:
  Problem(const std::string& layers, Dice& dice)
      : test(layers, {dice.integer(5, 9), dice.integer(4, 7)}, dice) {
    for (const Planes& output : test.plain_outputs())
      by_outputs_.push_back(dice.planes(output.size(), output.channels(), -1, 1));
  }

  double loss() {
    run(Network(test.graph, test.parameters, Precision::kFloat));
    double sum = 0;
    for (size_t output = 0; output < by_outputs_.size(); ++output) {
      Planes found;
      forward_.read_output(output, found);
      for (int c = 0; c < found.channels(); ++c)
        for_each_cell(found.size(), [&](int x, int y) {
          sum += found.at(x, y, c) * by_outputs_[output].at(x, y, c);
        });
    }
    return sum;
  }

  std::vector<float> gradient(Precision precision = Precision::kFloat, bool restrained = false) {
    const Network network(test.graph, test.parameters, precision);
    run(network);
    std::vector<float> all(test.graph->learned_count);
    BackwardPass().run(network, transposed_weights(network, pool_), forward_, by_outputs_, all, {},
                       restrained);
    return all;
  }

  TestNetwork test;

 private:
  void run(const Network& network) {
    std::seed_seq seed{1};  // Each run drops the same channels.
    std::mt19937_64 random(seed);
    forward_.run(network, test.inputs(), pool_, &random);
  }

  std::vector<Planes> by_outputs_;
  ThreadPool pool_;
  ForwardPass forward_{true};
};

TEST(Gradient, OfEachLayer) {
  Dice dice;
  for (const std::string& layers : layer_examples()) {
    Problem problem(layers, dice);
    const std::vector<float> gradient = problem.gradient();
    for (const Parameter& parameter : problem.test.graph->parameters) {
      SCOPED_TRACE(parameter.name + " in\n" + layers);
      if (!parameter.is_learned()) continue;
      const Eigen::VectorXf own = Eigen::VectorXf::Map(&gradient[parameter.learned_offset],
                                                       static_cast<Eigen::Index>(parameter.size));
      ASSERT_GT(own.norm(), 1e-2);
      // Along the gradient itself, and along a direction that knows nothing of it.
      const Eigen::VectorXf random =
          Eigen::VectorXf::NullaryExpr(own.size(), [&] { return dice.normal(); });
      for (const Eigen::VectorXf& direction : {own.normalized(), random.normalized()}) {
        EXPECT_NEAR(
            derivative_along(parameter.of(problem.test.parameters),
                             {direction.data(), parameter.size}, [&] { return problem.loss(); }),
            own.dot(direction), 0.01 * own.norm() + 2e-3);
      }
    }
  }
}

TEST(Gradient, RestraintPullsDownOnlyValuesThatAreVeryLarge) {
  Dice dice;
  Problem problem("map = conv a channels=2 activation=relu", dice);
  const Layer& layer = problem.test.graph->layers.back();
  const auto set = [&](const Parameter& parameter, size_t index, float value) {
    problem.test.parameters[parameter.offset + index] = value;
  };
  for (size_t i = 0; i < layer.weights.size; ++i) set(layer.weights, i, 0);
  set(layer.bias, 0, 20);
  set(layer.bias, 1, 130);
  const std::vector<float> free = problem.gradient();
  const std::vector<float> restrained = problem.gradient(Precision::kFloat, true);
  const size_t bias = layer.bias.learned_offset;
  EXPECT_EQ(restrained[bias], free[bias]);
  EXPECT_NEAR(restrained[bias + 1] - free[bias + 1], 0.01 * (130 - 30), 1e-3);
}

TEST(Gradient, InSixteenBitsIsCloseToThatInFloats) {
  Dice dice;
  for (const std::string& layers : layer_examples()) {
    Problem problem(layers, dice);
    const std::vector<float> exact = problem.gradient();
    const auto vector = [](const std::vector<float>& values) {
      return Eigen::VectorXf::Map(values.data(), std::ssize(values));
    };
    on_each_target([&] {
      const std::vector<float> found = problem.gradient(Precision::kInt16);
      // Rounding also opens or shuts the odd ReLU, and moves the odd maximum.
      EXPECT_LT((vector(found) - vector(exact)).norm(), 0.1 * vector(exact).norm()) << layers;
    });
  }
}

TEST(Gradient, OfALabelsLoss) {
  Dice dice;
  const Planes chances = dice.planes({7, 5}, 1);
  Planes logits = dice.planes({7, 5}, 1, -4, 4);
  Planes gradient = logits;
  label_loss(chances, {3, 2}, gradient);
  const auto loss = [&] {
    Planes copy = logits;
    return label_loss(chances, {3, 2}, copy);
  };
  for_each_cell(logits.size(), [&](int x, int y) {
    EXPECT_NEAR(derivative_along({&logits.at(x, y), 1}, std::array{1.F}, loss), gradient.at(x, y),
                5e-4);
  });
}

TEST(Gradient, OfTheMapsLoss) {
  Dice dice;
  const Size size{12, 8};
  std::vector<float> log_map = dice.reals(size.area());
  Target target{dice.planes(size, 1, 0, 2), dice.planes(size, 1, 0, 2), {0.9, 0.1, 0.2, 0.8}};
  normalise_mean(target.likely);
  normalise_mean(target.hits);
  std::array<float, 1> log_blur{0.1F};
  Prior prior{{-1, -2, 0.3F, 0.5F, -1}};
  MapGradient found;
  const auto loss = [&] {
    Planes map(size);
    for_each_cell(size,
                  [&](int x, int y) { map.at(x, y) = std::exp(log_map[y * size.width + x]); });
    map_loss(map, std::exp(log_blur[0]), prior, target, 0.3, found);
    return found.loss;
  };
  loss();
  const MapGradient gradient = found;
  const auto by = [&](float& value) {
    return derivative_along({&value, 1}, std::array{1.F}, loss);
  };
  EXPECT_NEAR(by(log_blur[0]), gradient.log_blur, 2e-3);
  for (size_t k = 0; k < Prior::kTerms; ++k)
    EXPECT_NEAR(by(prior.weights[k]), gradient.prior[k], 1e-3);
  for_each_cell(size, [&](int x, int y) {
    EXPECT_NEAR(by(log_map[y * size.width + x]), gradient.log_map.at(x, y), 3e-4);
  });
}

}  // namespace
}  // namespace saliency::test
