// SPDX-License-Identifier: LGPL-2.1-or-later

// The layout of a stack of thresholded dictionaries, and of the one vector that holds its weights.
#pragma once

#include <string>
#include <vector>

#include "features/extractor.h"
#include "network/windows.h"

namespace saliency {

/// A named run of the parameter vector, which is one tensor of the model file.
struct Block {
  std::string name;
  std::vector<int> shape;
  size_t offset = 0;
  size_t size = 0;

  template <typename Vector>
  auto of(Vector& parameters) const {
    return std::span(parameters).subspan(offset, size);
  }
};

/// One dictionary. The first codes the features z of a cell as max(0, D'z + b). Each later one
/// codes a window of the codes x before it, and adds to them: max(0, x + D'window + b).
struct Layer {
  WindowShape window;
  int inputs = 0;
  Block atoms;  ///< D, indexed [y][x][input][atom].
  Block bias;   ///< b, the negated thresholds.
  /// If not empty, C, indexed [input][atom]: b grows by C' times the mean of x over the picture.
  /// That lets a cell be judged against everything else in view.
  Block context;
};

/// One application of a layer to one scale.
struct StackStep {
  int layer;
  int scale;
  bool first = false;   ///< It reads the scale's features.
  bool merges = false;  ///< The coarser scale's last codes are added to its result.
  bool last = false;    ///< The scale's read-out follows.
};

struct StackShape {
  static constexpr int kMostAtoms = 128;

  FeatureSpec features;
  bool motion = false;
  int atoms = 32;  ///< In every dictionary.

  std::vector<Layer> layers;
  std::vector<StackStep> steps;  ///< From the coarsest scale to the finest.
  std::vector<Block> readouts;   ///< w for each scale, finest first.
  Block mean;                    ///< The standardisation of the features.
  Block gain;
  Block blur;  ///< The logarithm of the final Gaussian's deviation, in cells.
  size_t parameters = 0;

  int inputs() const { return layers.front().inputs; }
  std::vector<Block> blocks() const;
  /// The multiply-adds for a picture of `features.blocks` blocks.
  double cost() const;

  /// From and to the keys "features.*" and "stack.*".
  static StackShape read(const Settings& settings);
  void write(Settings& settings) const;

 private:
  Block allocate(std::string name, std::vector<int> shape);
  std::vector<int> read_layers(const Settings& settings, const std::string& group);

  std::map<std::string, std::string> layer_lists_;
};

}  // namespace saliency
