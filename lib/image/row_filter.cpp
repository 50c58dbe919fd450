#include "image/row_filter.h"

#include <algorithm>
#include <cmath>

namespace saliency {
namespace {
constexpr int kUnit = 32767;
}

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
RowFilter<Sample>::RowFilter(const Filter& filter, float gain, float offset)
    : gain_(kPerTerm == 1 ? gain : gain / kUnit) {
  offset_.fill(offset);
  int longest = 0;
  for (int start = 0; start < filter.size(); start += kLanes) {
    const auto group =
        std::span(filter.outputs).subspan(start, std::min(kLanes, filter.size() - start));
    int first = filter.inputs;
    int end = 0;
    for (const Filter::Taps& taps : group) {
      if (taps.weights.empty()) continue;
      first = std::min(first, taps.first);
      end = std::max(end, taps.end());
    }
    first = std::min(first, end) / kPerTerm;
    const Block block{first, (end + kPerTerm - 1) / kPerTerm - first, weights_.size()};
    blocks_.push_back(block);
    longest = std::max(longest, block.terms);
    weights_.resize(weights_.size() + static_cast<size_t>(block.terms) * kLanes);

    for (size_t lane = 0; lane < group.size(); ++lane) {
      const auto term = [&](int input) -> Term& {
        return weights_[block.weights + static_cast<size_t>(input / kPerTerm - first) * kLanes + lane];
      };
      int input = group[lane].first;
      if constexpr (kPerTerm == 1) {
        for (const float weight : group[lane].weights) term(input++) = weight;
      } else {
        for (const int weight : fixed_point(group[lane].weights, kUnit)) {
          (input % 2 == 0 ? term(input).first : term(input).second) = static_cast<int16_t>(weight);
          ++input;
        }
      }
    }
  }
  ramp(terms_, longest, 1);
}

template <typename Sample>
void RowFilter<Sample>::apply(const Sample* from, int from_stride, int rows, float* to,
                              int to_stride) {
  const auto starts = ramp(rows_, rows, from_stride / kPerTerm);
  Product out{.data = to, .stride = to_stride, .gain = gain_, .bias = offset_.data()};
  for (const Block& block : blocks_) {
    multiply(Gathered<Term>{reinterpret_cast<const Term*>(from) + block.first_term, starts,
                            std::span(terms_).first(block.terms)},
             Panels<Term>{weights_.data() + block.weights, kLanes, kLanes}, out);
    out.data += kLanes;
  }
}

template class RowFilter<float>;
template class RowFilter<int16_t>;

}  // namespace saliency
