// SPDX-License-Identifier: LGPL-2.1-or-later

#include "network/convolution.h"

#include <cmath>

namespace saliency {

ShortWeights::ShortWeights(std::span<const float> weights, const Shape& shape)
    : scales(round_up(shape.outputs, kLanes)) {
  constexpr float kLargestWeight = 32000;
  const int channels = shape.channels;
  const int terms = shape.taps * channels;
  const int summed = shape.taps_in_a_sum * channels;
  // What the magnitudes of one sum's weights may add up to. Rounding adds up to 1 to each.
  const auto budget = static_cast<float>(INT32_MAX / shape.largest_input - summed);
  std::vector<float> sums(shape.outputs);
  const float* weight = weights.data();
  for (int term = 0; term < terms; ++term) {
    if (term % summed == 0) std::ranges::fill(sums, 0);
    for (int output = 0; output < shape.outputs; ++output) {
      const float magnitude = std::abs(*weight++);
      sums[output] += magnitude;
      scales[output] =
          std::max({scales[output], magnitude / kLargestWeight, sums[output] / budget, 1e-20F});
    }
  }
  const int pairs_a_tap = (channels + 1) / 2;
  pairs.reset(shape.taps * pairs_a_tap, shape.outputs);
  weight = weights.data();
  for (int term = 0; term < terms; ++term) {
    const int channel = term % channels;
    const int row = term / channels * pairs_a_tap + channel / 2;
    for (int output = 0; output < shape.outputs; ++output) {
      Pair& pair = pairs.at(row, output);
      (channel % 2 == 0 ? pair.first : pair.second) =
          static_cast<int16_t>(std::lrint(*weight++ / scales[output]));
    }
  }
}

Convolution::Convolution(std::span<const float> weights, int taps, int channels, int outputs,
                         Precision precision)
    : precision_(precision) {
  if (precision == Precision::kInt16) {
    shorts_ = ShortWeights(weights, {taps, channels, outputs, taps, Windows::kFullScale});
    return;
  }
  floats_.reset(taps * channels, outputs);
  const float* weight = weights.data();
  for (int term = 0; term < taps * channels; ++term) {
    for (int output = 0; output < outputs; ++output) floats_.at(term, output) = *weight++;
  }
}

void Convolution::apply(const Windows& windows, size_t first, size_t count, Product out,
                        ThreadPool& pool) const {
  const auto run = [&](auto left, const auto& matrix) {
    left.rows = left.rows.subspan(first, count);
    multiply(left, matrix.panels(), out, pool);
  };
  if (precision_ == Precision::kFloat) {
    run(windows.floats(), floats_);
  } else {
    out.gain = windows.unit();
    out.scale = shorts_.scales.data();
    run(windows.pairs(), shorts_.pairs);
  }
}

}  // namespace saliency
