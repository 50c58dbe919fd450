// SPDX-License-Identifier: LGPL-2.1-or-later

#include "network/convolution.h"

#include <cmath>

namespace saliency {

ShortWeights::ShortWeights(std::span<const float> weights, const Shape& shape)
    : scales(round_up(shape.atoms, kLanes)) {
  const int channels = shape.channels;
  const Size matrix{shape.atoms, shape.taps * channels};
  const auto weight = [&](int term, int atom) {
    return weights[static_cast<size_t>(term) * shape.atoms + atom];
  };
  const int summed = shape.taps_in_a_sum * channels;
  const auto budget = static_cast<float>(INT32_MAX / shape.largest_input - summed);
  std::vector<float> sums(shape.atoms);
  for_each_cell(matrix, [&](int atom, int term) {
    const float magnitude = std::abs(weight(term, atom));
    sums[atom] = magnitude + (term % summed == 0 ? 0 : sums[atom]);
    scales[atom] = std::max({scales[atom], magnitude / 32000, sums[atom] / budget, 1e-20F});
  });
  const int pairs_a_tap = (channels + 1) / 2;
  pairs.reset(shape.taps * pairs_a_tap, shape.atoms);
  for_each_cell(matrix, [&](int atom, int term) {
    const int channel = term % channels;
    Pair& pair = pairs.at(term / channels * pairs_a_tap + channel / 2, atom);
    (channel % 2 == 0 ? pair.first : pair.second) =
        static_cast<int16_t>(std::lrint(weight(term, atom) / scales[atom]));
  });
}

Convolution::Convolution(std::span<const float> weights, int taps, int channels, int atoms,
                         Precision precision)
    : precision_(precision) {
  if (precision == Precision::kInt16) {
    shorts_ = ShortWeights(weights, {taps, channels, atoms, taps, Windows::kFullScale});
    return;
  }
  floats_.reset(taps * channels, atoms);
  const float* weight = weights.data();
  for_each_cell({atoms, taps * channels},
                [&](int atom, int term) { floats_.at(term, atom) = *weight++; });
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
