// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include "manifold/lpp.h"
#include "model/model.h"

namespace saliency {

/// The settings of a manifold model, from and to the keys "manifold.*" and "map.*".
struct ManifoldShape {
  static constexpr int kBlockSide = 16;  ///< Pixels along a block's side.
  static constexpr int kCellSide = 4;    ///< Pixels along the side of a cell of the map.

  int blocks = 192;  ///< The picture is about this many blocks.
  int patch = 8;
  int step = 1;  ///< Pixels from one patch to the next.
  int filters = 192;
  LppOptions lpp;
  double blur = 0;   ///< In cells of the map.
  double power = 1;  ///< The blurred map is raised to this.

  PictureSpec picture() const { return {blocks, kBlockSide, kBlockSide}; }
  /// Values in a patch, indexed [y][x][R, G, B].
  int patch_length() const { return 3 * patch * patch; }

  static ManifoldShape read(const Settings& settings);
  void write(Settings& settings) const;
};

/// Saliency as the distance from the origin after ICA coding (Eq. 1) and locality preserving
/// projections (Eq. 5 and 6), solved anew for each picture.
class ManifoldModel : public Model {
 public:
  explicit ManifoldModel(const ModelFile& file);

  PictureSpec picture_spec() const override { return shape_.picture(); }
  double cost() const override;
  std::unique_ptr<Predictor> make_predictor() const override;

 private:
  friend class ManifoldPredictor;

  ManifoldShape shape_;
  PackedMatrix<float> filters_;
  // Each filter's response to flat red, green and blue, for subtracting a picture's mean colour.
  std::vector<std::array<float, 3>> flat_responses_;
};

}  // namespace saliency
