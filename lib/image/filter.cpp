// SPDX-License-Identifier: LGPL-2.1-or-later

#include "image/filter.h"

#include <algorithm>
#include <cmath>

namespace saliency {
namespace {

// Samples `weight(input)` over [from, to), folds what lies outside onto the ends, and normalises.
template <typename Weight>
Filter::Taps sampled(int inputs, double from, double to, const Weight& weight) {
  constexpr double kLeastWeight = 1e-7;  // A smaller weight is not worth a tap.
  Filter::Taps taps;
  double total = 0;
  for (auto i = static_cast<int>(std::floor(from)); i < to; ++i) {
    const double value = weight(i);
    if (std::abs(value) < kLeastWeight) continue;
    taps.add(std::clamp(i, 0, inputs - 1), static_cast<float>(value));
    total += value;
  }
  for (float& value : taps.weights) value = static_cast<float>(value / total);
  return taps;
}

}  // namespace

void Filter::Taps::add(int input, float weight) {
  if (weights.empty()) first = input;
  if (input < first) {
    weights.insert(weights.begin(), first - input, 0);
    first = input;
  }
  if (input >= end()) weights.resize(input - first + 1);
  weights[input - first] += weight;
}

Filter Filter::transposed() const {
  Filter result{size(), std::vector<Taps>(inputs)};
  for (int i = 0; i < size(); ++i) {
    int input = outputs[i].first;
    for (const float weight : outputs[i].weights) result.outputs[input++].add(i, weight);
  }
  return result;
}

Filter Filter::after(const Filter& before) const {
  Filter result{before.inputs, std::vector<Taps>(outputs.size())};
  for (int i = 0; i < size(); ++i) {
    int middle = outputs[i].first;
    for (const float outer : outputs[i].weights) {
      const Taps& taps = before.outputs[middle++];
      int input = taps.first;
      for (const float inner : taps.weights) result.outputs[i].add(input++, outer * inner);
    }
  }
  return result;
}

Filter area_filter(int inputs, int outputs, double begin, double end, double least_width) {
  const double step = (end - begin) / outputs;
  const double reach = std::max(step, least_width) / 2;
  Filter filter{inputs, {}};
  filter.outputs.reserve(outputs);
  for (int i = 0; i < outputs; ++i) {
    const double middle = begin + (i + 0.5) * step;
    filter.outputs.push_back(sampled(inputs, middle - reach, middle + reach, [&](int input) {
      return std::min(input + 1.0, middle + reach) - std::max(input + 0.0, middle - reach);
    }));
  }
  return filter;
}

Filter triangle_filter(int inputs, int outputs) {
  const double step = static_cast<double>(inputs) / outputs;
  const double reach = std::max(step, 1.0);
  Filter filter{inputs, {}};
  for (int i = 0; i < outputs; ++i) {
    const double middle = (i + 0.5) * step;
    filter.outputs.push_back(sampled(inputs, middle - reach, middle + reach, [&](int input) {
      return std::max(reach - std::abs(input + 0.5 - middle), 0.0);
    }));
  }
  return filter;
}

Filter::Taps cubic_taps(int inputs, double middle, double step) {
  const double unit = std::max(step, 1.0);
  return sampled(inputs, middle - 2 * unit, middle + 2 * unit, [&](int input) {
    const double x = std::abs(input + 0.5 - middle) / unit;
    if (x < 1) return (1.5 * x - 2.5) * x * x + 1;
    return x < 2 ? ((2.5 - 0.5 * x) * x - 4) * x + 2 : 0;
  });
}

Filter gaussian_filter(int size, double sigma) {
  constexpr int kReachSigmas = 4;  // Where the tails are cut off. More is truer and slower.
  const double reach = std::ceil(kReachSigmas * sigma);
  Filter filter{size, {}};
  for (int i = 0; i < size; ++i) {
    filter.outputs.push_back(sampled(size, i - reach, i + reach + 1, [&](int input) {
      return input == i ? 1 : std::exp(-0.5 * std::pow((input - i) / sigma, 2));
    }));
  }
  return filter;
}

}  // namespace saliency
