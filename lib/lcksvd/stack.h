// SPDX-License-Identifier: LGPL-2.1-or-later

// The one forward pass of a stack of thresholded dictionaries, for training and prediction alike.
#pragma once

#include <variant>

#include "lcksvd/stack_shape.h"
#include "network/winograd.h"

namespace saliency {

/// A stack's weights, made ready to multiply.
struct Stack {
  Stack(StackShape stack_shape, std::vector<float> weights, Precision wanted);

  double blur() const;

  StackShape shape;
  std::vector<float> parameters;
  Precision precision;
  std::vector<std::variant<Convolution, WinogradConvolution>> correlators;  ///< One for each layer.
};

/// The working memory of a forward pass.
class StackPass {
 public:
  /// What a step read and wrote.
  struct Record {
    Windows windows;
    Buffer<float> mean;  ///< Of its input, if the layer has a context.
    Tensor codes;        ///< Before any merging. Kept only while recording.
  };

  /// With `recording`, every step's codes are kept for the gradient; without, they are overwritten.
  explicit StackPass(bool recording = false) : recording_(recording) {}

  /// Writes the product of the scales' exp(w'x), on the finest grid and with a peak of 1.
  /// `motion` has planes for each scale if the stack takes motion.
  void run(const Stack& stack, const Features& features, std::span<const Planes> motion,
           ThreadPool& pool, Planes& map);

  const Record& record(size_t step) const { return records_[step]; }
  /// The codes that a scale's read-out saw.
  const Tensor& final_codes(int scale) const { return codes_[scale]; }

 private:
  void gather_channels(const Stack& stack, const Planes& features, const Planes* motion);
  const float* bias_of(const Stack& stack, const Layer& layer, const Tensor& input, Record& record);

  bool recording_;
  std::vector<Record> records_;
  std::vector<Tensor> codes_;
  std::vector<Resampler> enlargers_;
  std::vector<Channel> channels_;
  Buffer<float> bias_;
  Planes part_;
};

}  // namespace saliency
