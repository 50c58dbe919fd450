// SPDX-License-Identifier: LGPL-2.1-or-later

#include "lcksvd/stack.h"

#include <cmath>

#include "core/plane_math.h"

namespace saliency {

static_assert(StackShape::kMostAtoms <= WinogradConvolution::kMostChannels);

Stack::Stack(StackShape stack_shape, std::vector<float> weights, Precision wanted)
    : shape(std::move(stack_shape)), parameters(std::move(weights)), precision(wanted) {
  for (const Layer& layer : shape.layers) {
    const auto atoms = layer.atoms.of(parameters);
    if (precision == Precision::kInt16 && layer.window.side == 3) {
      correlators.emplace_back(WinogradConvolution(atoms, layer.inputs, shape.atoms));
    } else {
      correlators.emplace_back(
          Convolution(atoms, layer.window.taps(), layer.inputs, shape.atoms, precision));
    }
  }
}

double Stack::blur() const {
  return std::exp(std::clamp(parameters[shape.blur.offset], -3.F, 3.F));
}

void StackPass::gather_channels(const Stack& stack, const Planes& features, const Planes* motion) {
  const auto means = stack.shape.mean.of(stack.parameters);
  const auto gains = stack.shape.gain.of(stack.parameters);
  channels_.clear();
  for (int c = 0; c < stack.shape.inputs(); ++c) {
    const bool still = c < features.channels();
    channels_.push_back(
        {still ? &features : motion, still ? c : c - features.channels(), means[c], gains[c]});
  }
}

const float* StackPass::bias_of(const Stack& stack, const Layer& layer, const Tensor& input,
                                Record& record) {
  const auto bias = layer.bias.of(stack.parameters);
  if (layer.context.size == 0) return bias.data();
  record.mean.resize(input.atoms);
  mean_code(input, record.mean);
  bias_.assign(bias.begin(), bias.end());
  const float* weight = layer.context.of(stack.parameters).data();
  for (const float mean : record.mean) {
    for (float& sum : bias_) sum += mean * *weight++;
  }
  return bias_.data();
}

void StackPass::run(const Stack& stack, const Features& features, std::span<const Planes> motion,
                    ThreadPool& pool, Planes& map) {
  const StackShape& shape = stack.shape;
  records_.resize(shape.steps.size());
  codes_.resize(shape.features.scales);
  enlargers_.resize(shape.features.scales);
  for (size_t i = 0; i < shape.steps.size(); ++i) {
    const StackStep& step = shape.steps[i];
    const Layer& layer = shape.layers[step.layer];
    Record& record = records_[i];
    Tensor& codes = codes_[step.scale];
    if (step.first) {
      gather_channels(stack, features.scales[step.scale],
                      shape.motion ? &motion[step.scale] : nullptr);
      record.windows.assign(channels_, layer.window, stack.precision);
      codes.reshape(record.windows.size(), shape.atoms);
    } else {
      record.windows.assign(codes, layer.window, stack.precision);
    }
    // The windows are a copy, so the codes can be updated where they lie.
    const Product out{.data = codes.at(0, 0),
                      .stride = shape.atoms,
                      .bias = bias_of(stack, layer, codes, record),
                      .addend = step.first ? nullptr : codes.at(0, 0),
                      .rectify = true};
    const auto& correlator = stack.correlators[step.layer];
    if (const auto* plain = std::get_if<Convolution>(&correlator)) {
      plain->apply(record.windows, 0, codes.size.area(), out, pool);
    } else {
      std::get<WinogradConvolution>(correlator).apply(record.windows, out, pool);
    }
    if (recording_) record.codes = codes;
    if (step.merges) add_enlarged(codes_[step.scale + 1], codes);
    if (!step.last) continue;

    const bool coarsest = step.scale + 1 == shape.features.scales;
    read_out(codes, shape.readouts[step.scale].of(stack.parameters), coarsest ? map : part_);
    if (coarsest) continue;
    enlargers_[step.scale].resize(map, codes.size, map);
    blend(map, 1, part_, 1);
  }
  exponentiate(map);
}

}  // namespace saliency
