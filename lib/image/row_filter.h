// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/buffer.h"
#include "image/filter.h"

namespace saliency {

/// A Filter as a program for vectors. For each vector of outputs, a step loads one vector of
/// inputs, lets each output pick a lane from it, and adds that lane times a weight. A lane is a
/// float or a pair of 16-bit samples.
struct RowProgram {
  int lanes = 0;
  std::vector<int> step_counts;  ///< For each vector of outputs.
  std::vector<int32_t> starts;   ///< For each step.
  Buffer<int32_t> picks;         ///< For each step and lane.
  Buffer<int32_t> weights;       ///< The same; the bits of a float or of a pair.
  float gain = 1;
  float offset = 0;
};

/// Applies a Filter along rows. `Sample` is float, or int16_t for filters whose weights sum to at
/// most 1 in magnitude.
template <typename Sample>
class RowFilter {
 public:
  RowFilter() = default;
  /// The result is gain * filter(row) + offset.
  explicit RowFilter(Filter filter, float gain = 1, float offset = 0);

  /// Filters `rows` rows, whose strides count samples. Input rows must be readable, and output rows
  /// writable, up to a multiple of 64 bytes.
  void apply(const Sample* from, int from_stride, int rows, float* to, int to_stride);

 private:
  void compile(int lanes);

  Filter filter_;
  RowProgram program_;
};

/// Multiplies weights by `unit` and rounds them, carrying each rounding error on to the next weight
/// so that their sum stays as exact as it can be.
std::vector<int> fixed_point(std::span<const float> weights, int unit);

}  // namespace saliency
