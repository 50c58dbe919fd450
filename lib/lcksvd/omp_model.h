// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include "lcksvd/omp.h"
#include "model/model.h"
#include "network/convolution.h"

namespace saliency {

/// The settings of the published model, from and to the keys "dictionary.*" and "map.*".
struct OmpShape {
  FeatureSpec features;
  int window = 7;
  int atoms = 800;
  int sparsity = 20;
  double blur = 0;  ///< Of the combined map, in cells of scale 4.

  static OmpShape read(const Settings& settings);
  void write(Settings& settings) const;
};

/// LC-KSVD as published (section III-C): every window of every scale is coded by OMP (Eq. 7) and
/// read out as exp(w'x) (Eq. 8); the scales are multiplied.
class OmpModel : public Model {
 public:
  explicit OmpModel(const ModelFile& file);

  PictureSpec picture_spec() const override { return shape_.features.picture(); }
  std::optional<FeatureSpec> feature_spec() const override { return shape_.features; }
  double cost() const override;
  std::unique_ptr<Predictor> make_predictor() const override;

 private:
  friend class OmpPredictor;

  OmpShape shape_;
  Convolution local_;
  Convolution pooled_;
  Gram gram_;
  std::vector<float> weights_;
};

}  // namespace saliency
