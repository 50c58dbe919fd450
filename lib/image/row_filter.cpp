// SPDX-License-Identifier: LGPL-2.1-or-later

#include "image/row_filter.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "image/row_filter.cpp"
#include <hwy/foreach_target.h>

#include "core/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace saliency::HWY_NAMESPACE {
namespace {

int vector_lanes() {
  return kWidth;
}

template <int kRows, typename Sample>
HWY_INLINE void run_rows(const RowProgram& program, const Sample* from, ptrdiff_t from_stride,
                         float* to, ptrdiff_t to_stride) {
  constexpr bool kFloats = std::is_same_v<Sample, float>;
  const Vf gain = splat(program.gain);
  const Vf offset = splat(program.offset);
  const int32_t* start = program.starts.data();
  const int32_t* picks = program.picks.data();
  const int32_t* weights = program.weights.data();
  for (const int steps : program.step_counts) {
    std::array<std::conditional_t<kFloats, FloatSum, PairSum>, kRows> sums;
    SALIENCY_UNROLL
    for (auto& sum : sums) sum.clear();
    for (int step = 0; step < steps; ++step, ++start, picks += kWidth, weights += kWidth) {
      const Vi weight = hn::Load(kI32, weights);
      const auto pick = hn::IndicesFromVec(kI32, hn::Load(kI32, picks));
      SALIENCY_UNROLL
      for (ptrdiff_t r = 0; r < kRows; ++r) {
        const hn::Repartition<Sample, Floats> samples;
        const Vi lanes = hn::BitCast(kI32, hn::LoadU(samples, from + r * from_stride + *start));
        sums[r].add(hn::BitCast(samples, hn::TableLookupLanes(lanes, pick)),
                    hn::BitCast(samples, weight));
      }
    }
    SALIENCY_UNROLL
    for (ptrdiff_t r = 0; r < kRows; ++r)
      store(hn::MulAdd(sums[r].total(), gain, offset), to + r * to_stride);
    to += kWidth;
  }
}

template <typename Sample>
HWY_INLINE void run(const RowProgram& program, const Sample* from, ptrdiff_t from_stride, int rows,
                    float* to, ptrdiff_t to_stride) {
  constexpr int kRows = 6;  // Rows that share each load of the program. More need more registers.
  ptrdiff_t row = 0;
  for (; row + kRows <= rows; row += kRows)
    run_rows<kRows>(program, from + row * from_stride, from_stride, to + row * to_stride,
                    to_stride);
  for (; row < rows; ++row)
    run_rows<1>(program, from + row * from_stride, from_stride, to + row * to_stride, to_stride);
}

void run_floats(const RowProgram& program, const float* from, int from_stride, int rows, float* to,
                int to_stride) {
  run(program, from, from_stride, rows, to, to_stride);
}

void run_pairs(const RowProgram& program, const int16_t* from, int from_stride, int rows, float* to,
               int to_stride) {
  run(program, from, from_stride, rows, to, to_stride);
}

}  // namespace
}  // namespace saliency::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace saliency {
namespace {

HWY_EXPORT(vector_lanes);
HWY_EXPORT(run_floats);
HWY_EXPORT(run_pairs);

constexpr int kUnit = 32767;  // A weight of 1 in 16-bit fixed point.

struct Term {
  int lane;  // Counted from the start of the row.
  int32_t weight;
};

// Lists an output's non-zero terms in reverse order, so that compile() can pop the earliest.
template <typename Sample>
void list_terms(const Filter::Taps& taps, std::vector<Term>& terms) {
  int input = taps.first;
  if constexpr (std::is_same_v<Sample, float>) {
    for (const float weight : taps.weights)
      terms.push_back({input++, std::bit_cast<int32_t>(weight)});
  } else {
    for (const int weight : fixed_point(taps.weights, kUnit)) {
      if (terms.empty() || input % 2 == 0) terms.push_back({input / 2, 0});
      terms.back().weight |=
          static_cast<int32_t>(static_cast<uint32_t>(weight & 0xFFFF) << 16 * (input++ % 2));
    }
  }
  std::erase_if(terms, [](const Term& term) { return term.weight == 0; });
  std::ranges::reverse(terms);
}

}  // namespace

std::vector<int> fixed_point(std::span<const float> weights, int unit) {
  std::vector<int> result;
  result.reserve(weights.size());
  double sum = 0;
  long given = 0;
  for (const float weight : weights) {
    sum += weight;
    const long due = std::lrint(sum * unit);
    result.push_back(static_cast<int>(due - given));
    given = due;
  }
  return result;
}

template <typename Sample>
RowFilter<Sample>::RowFilter(Filter filter, float gain, float offset)
    : filter_(std::move(filter)),
      program_{.gain = std::is_same_v<Sample, float> ? gain : gain / kUnit, .offset = offset} {}

template <typename Sample>
void RowFilter<Sample>::compile(int lanes) {
  constexpr int kPerLane = std::is_same_v<Sample, float> ? 1 : 2;
  const int last_start = round_up((filter_.inputs + kPerLane - 1) / kPerLane, kLanes) - lanes;
  program_ = {.lanes = lanes, .gain = program_.gain, .offset = program_.offset};
  std::vector<std::vector<Term>> pending(lanes);
  for (int first = 0; first < filter_.size(); first += lanes) {
    for (int i = 0; i < std::min(lanes, filter_.size() - first); ++i)
      list_terms<Sample>(filter_.outputs[first + i], pending[i]);
    int& steps = program_.step_counts.emplace_back();
    for (;; ++steps) {
      // Each step loads a vector from the earliest input that any output still needs. Every output
      // whose next term lies in that vector takes it.
      int earliest = INT32_MAX;
      for (const auto& terms : pending)
        earliest = terms.empty() ? earliest : std::min(earliest, terms.back().lane);
      if (earliest == INT32_MAX) break;
      const int start = std::min(earliest, last_start);
      program_.starts.push_back(start * kPerLane);
      for (auto& terms : pending) {
        const bool reached = !terms.empty() && terms.back().lane < start + lanes;
        program_.picks.push_back((reached ? terms.back().lane : earliest) - start);
        program_.weights.push_back(reached ? terms.back().weight : 0);
        if (reached) terms.pop_back();
      }
    }
  }
}

template <typename Sample>
void RowFilter<Sample>::apply(const Sample* from, int from_stride, int rows, float* to,
                              int to_stride) {
  if (const int lanes = SALIENCY_DISPATCH(vector_lanes)(); lanes != program_.lanes) compile(lanes);
  if constexpr (std::is_same_v<Sample, float>) {
    SALIENCY_DISPATCH(run_floats)(program_, from, from_stride, rows, to, to_stride);
  } else {
    SALIENCY_DISPATCH(run_pairs)(program_, from, from_stride, rows, to, to_stride);
  }
}

template class RowFilter<float>;
template class RowFilter<int16_t>;

}  // namespace saliency
#endif
