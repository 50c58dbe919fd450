// SPDX-License-Identifier: LGPL-2.1-or-later

// Networks with random weights, and their formulas written plainly.
#pragma once

#include "network/network.h"
#include "support/pictures.h"

namespace saliency::test {

/// A graph on the inputs "a", of 3 channels, and "b", of 2, with random values for all.
struct TestNetwork {
  /// `layers` are the lines of a recipe's [network].
  TestNetwork(const std::string& layers, Size size, Dice& dice);

  std::array<const Planes*, 2> inputs() const { return {planes.data(), &planes[1]}; }
  /// The graph's outputs, one loop for each formula and with no memory shared.
  std::vector<Planes> plain_outputs() const;

  std::shared_ptr<const Graph> graph;
  std::vector<float> parameters;
  std::array<Planes, 2> planes;
};

/// For each kind of layer and each of its options, a small network that has it. Its first layer has
/// weights, so that a gradient must pass through the layer in question.
const std::vector<std::string>& layer_examples();

}  // namespace saliency::test
