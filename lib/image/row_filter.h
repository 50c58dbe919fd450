#pragma once

#include <array>
#include <span>
#include <vector>

#include "core/product.h"
#include "image/filter.h"

namespace saliency {

/// Applies a Filter along rows, as one small matrix product for each kLanes outputs. `Sample` is
/// float, or int16_t for filters whose weights sum to at most 1 in magnitude.
template <typename Sample>
class RowFilter {
 public:
  RowFilter() = default;
  /// The result is gain * filter(row) + offset.
  explicit RowFilter(const Filter& filter, float gain = 1, float offset = 0);

  /// Filters `rows` rows. Strides count samples; `from_stride` is even for int16_t, whose rows are
  /// read to an even length. Output rows are written up to a multiple of kLanes.
  void apply(const Sample* from, int from_stride, int rows, float* to, int to_stride);

 private:
  using Term = std::conditional_t<std::is_same_v<Sample, float>, float, Pair>;
  static constexpr int kPerTerm = std::is_same_v<Sample, float> ? 1 : 2;

  struct Block {
    int first_term;
    int terms;
    size_t weights;
  };

  std::vector<Block> blocks_;
  Buffer<Term> weights_;
  std::vector<int32_t> terms_;
  std::vector<int32_t> rows_;
  float gain_ = 1;
  std::array<float, kLanes> offset_{};
};

/// Weights as integers whose sum is as near to `unit` times theirs as can be.
std::vector<int> fixed_point(std::span<const float> weights, int unit);

}  // namespace saliency
