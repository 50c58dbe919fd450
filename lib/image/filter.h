// SPDX-License-Identifier: LGPL-2.1-or-later

// One-dimensional linear filters, from which all scaling and blurring is made.
#pragma once

#include <span>
#include <vector>

namespace saliency {

/// A banded matrix: output i is the sum of weights[k] * input[first + k] over its taps.
struct Filter {
  struct Taps {
    int first = 0;
    std::vector<float> weights;

    int end() const { return first + static_cast<int>(weights.size()); }
    void add(int input, float weight);
  };

  int inputs = 0;
  std::vector<Taps> outputs;

  int size() const { return static_cast<int>(outputs.size()); }
  Filter transposed() const;
  /// The filter that applies `before` and then this one.
  Filter after(const Filter& before) const;
};

// In all of these, input i covers [i, i + 1), and the edge repeats beyond the ends.

/// Averages over `outputs` equal parts of [begin, end). A part narrower than `least_width` is
/// widened to it, so that enlarging interpolates linearly.
Filter area_filter(int inputs, int outputs, double begin, double end, double least_width = 1);
inline Filter area_filter(int inputs, int outputs) {
  return area_filter(inputs, outputs, 0, inputs);
}

/// Averages under a triangle twice as wide as an output. Halving gives the binomial [1 3 3 1] / 8.
Filter triangle_filter(int inputs, int outputs);

/// The taps of Catmull and Rom's cubic around `middle`, for an output that is `step` inputs wide.
/// It keeps edges sharp, and copies an input that it lies exactly on.
Filter::Taps cubic_taps(int inputs, double middle, double step);

/// A Gaussian blur of `sigma` inputs.
Filter gaussian_filter(int size, double sigma);

}  // namespace saliency
