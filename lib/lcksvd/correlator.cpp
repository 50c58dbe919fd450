// SPDX-License-Identifier: LGPL-2.1-or-later

#include "lcksvd/correlator.h"

#include <cmath>

namespace saliency {

Correlator::Correlator(std::span<const float> weights, int taps, int channels, int atoms,
                       Precision precision)
    : precision_(precision), scales_(round_up(atoms, kLanes)) {
  const int terms = taps * channels;
  const auto weight = [&](int term, int atom) {
    return weights[static_cast<size_t>(term) * atoms + atom];
  };
  if (precision == Precision::kFloat) {
    floats_.reset(terms, atoms);
    for_each_cell({atoms, terms},
                  [&](int atom, int term) { floats_.at(term, atom) = weight(term, atom); });
    return;
  }

  // Scale each atom so that no window at all can overflow 32 bits, rounding included.
  const auto budget = static_cast<float>(INT32_MAX / Windows::kFullScale - terms);
  std::vector<float> sums(atoms);
  for_each_cell({atoms, terms}, [&](int atom, int term) {
    const float magnitude = std::abs(weight(term, atom));
    sums[atom] += magnitude;
    scales_[atom] = std::max({scales_[atom], magnitude / 32000, sums[atom] / budget, 1e-20F});
  });
  const int pairs = (channels + 1) / 2;
  pairs_.reset(taps * pairs, atoms);
  for_each_cell({atoms, terms}, [&](int atom, int term) {
    const int channel = term % channels;
    Pair& pair = pairs_.at(term / channels * pairs + channel / 2, atom);
    (channel % 2 == 0 ? pair.first : pair.second) =
        static_cast<int16_t>(std::lrint(weight(term, atom) / scales_[atom]));
  });
}

void Correlator::apply(const Windows& windows, size_t first, size_t count, Product out,
                       ThreadPool& pool) const {
  const auto run = [&](auto left, const auto& matrix) {
    left.rows = left.rows.subspan(first, count);
    multiply(left, matrix.panels(), out, pool);
  };
  if (precision_ == Precision::kFloat) {
    run(windows.floats(), floats_);
  } else {
    out.gain = windows.unit();
    out.scale = scales_.data();
    run(windows.pairs(), pairs_);
  }
}

}  // namespace saliency
