// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include "lcksvd/stack.h"
#include "model/model.h"

namespace saliency {

/// The paper's features and read-out, with stacked thresholded dictionaries in place of OMP.
class StackModel : public Model {
 public:
  explicit StackModel(const ModelFile& file);

  PictureSpec picture_spec() const override { return stack_.shape.features.picture(); }
  std::optional<FeatureSpec> feature_spec() const override { return stack_.shape.features; }
  double cost() const override { return stack_.shape.cost(); }
  std::unique_ptr<Predictor> make_predictor() const override;

 private:
  Stack stack_;
};

/// A file's tensors as the parameter vector of `shape`, and back.
std::vector<float> read_parameters(const ModelFile& file, const StackShape& shape);
ModelFile stack_file(const StackShape& shape, std::span<const float> parameters,
                     const Prior& prior);

}  // namespace saliency
