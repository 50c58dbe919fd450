// SPDX-License-Identifier: LGPL-2.1-or-later

// Itti's centre-surround features, as in section III-A of the LC-KSVD paper.
#pragma once

#include <array>
#include <vector>

#include "core/planes.h"
#include "image/resampler.h"

namespace saliency {

/// Red-green, blue-yellow and intensity.
inline constexpr int kColourChannels = 3;
/// Those three, then Gabor energy at 0, 45, 90 and 135 degrees.
inline constexpr int kIttiChannels = 7;

/// Writes (r - g) / m, (b - min(r, g)) / m and (r + g + b) / 3, with m = max(r, g, b, 0.1), to
/// three channels of `to` from `first` on.
void opponent_colours(const Planes& rgb, Planes& to, int first);

/// One half of a 5x5 Gabor pair of wavelength 4, row by row. Neither responds to a flat picture.
std::array<float, 25> gabor_kernel(int orientation, bool odd);

/// The seven channels of one pyramid level. Edges repeat.
void itti_channels(const Planes& rgb, Planes& channels, Planes& scratch);

/// Eq. 1 for every channel: N(|center - surround|), written to `to` from channel `first` on.
///
/// N divides by the maximum plus 0.02, which keeps noise small, then multiplies by (1 - m)^2, where
/// m is the mean of the other local maxima above 0.1. So a map with one peak keeps its
/// strength, and a map with many similar peaks is suppressed.
void normalised_contrast(const Planes& center, const Planes& surround, Planes& to, int first,
                         Planes& scratch);

class CenterSurround {
 public:
  /// Seven channels with the surround two levels up, then seven with it three levels up.
  static constexpr int kChannels = 2 * kIttiChannels;
  /// Pyramid levels needed beyond the coarsest centre.
  static constexpr int kExtraLevels = 3;

  /// Writes kChannels channels of each scale, from `first` on. `pyramid` is RGB, and its level i
  /// has the size of scales[i].
  void compute(std::span<const Planes> pyramid, std::span<Planes> scales, int first);

 private:
  std::vector<Planes> levels_;
  std::vector<Resampler> enlargers_;
  Planes surround_;
  Planes scratch_;
};

}  // namespace saliency
