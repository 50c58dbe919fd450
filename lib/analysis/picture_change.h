// SPDX-License-Identifier: LGPL-2.1-or-later

// How much two thumbnails differ, in ways that light and motion do not explain.
#pragma once

#include <array>

#include "core/plane_math.h"
#include "image/resampler.h"

namespace saliency {

/// All that is compared of one picture.
struct Signature {
  static constexpr int kHues = 8;

  Planes luma;
  Moments levels;
  /// The luma's edges, each scaled by the contrast around it. They stay nearly the same when the
  /// light changes, and are as strong in dark footage as in bright.
  Planes edges;
  std::array<float, kHues> hues{};  ///< The share of the picture's colour in each hue.

  /// Whether it is black, white or flat, and so says nothing of the shot that it belongs to.
  bool blank() const;
};

struct PictureChange {
  /// The share of the edges' energy that is left when one picture is subtracted from the other:
  /// 0 for the same picture, and about 1 for unrelated ones.
  float in_place = 0;
  /// The same once each block has been moved to where it fits best. Unrelated pictures give about
  /// 0.6, since some blocks fit by chance.
  float moved = 0;
  /// The part of `moved` outside the worst third of the height, where a caption may have come up.
  float beyond_captions = 0;
  float hue = 0;  ///< The share of the colour that has changed its hue.
  /// The change of the mean level or of the levels' deviation, relative to that deviation.
  float light = 0;

  /// Whether the light has changed by more than motion usually changes it.
  bool relit() const { return light > 0.15F; }
};

/// Holds only working memory.
class PictureComparer {
 public:
  /// `thumbnail` is as Picture::thumbnail.
  void sign(const Planes& thumbnail, Signature& signature);
  PictureChange compare(const Signature& before, const Signature& after);

 private:
  void find_edges(const Planes& luma, Planes& edges);
  void relight(const Planes& luma, const Planes& like, Planes& edges);
  PictureChange compare_edges(const Planes& before, const Planes& after);

  Resampler fine_blurrer_;
  Resampler coarse_blurrer_;
  Planes surround_;
  Planes relit_;
  Planes relit_edges_;
  std::vector<std::pair<float, int>> ranked_;
  std::vector<float> sorted_;
  Buffer<float> blocks_before_;
  Buffer<float> blocks_after_;
};

}  // namespace saliency
