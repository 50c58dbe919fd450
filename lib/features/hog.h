// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include "core/planes.h"

namespace saliency {

/// Felzenszwalb's histograms of oriented gradients (PAMI 2010, section 6), on luma.
///
/// Each pixel gives its gradient's magnitude to the nearest of 18 directions, shared bilinearly
/// among four cells. A cell is divided by the energy of each of its four 2x2 blocks and clipped at
/// 0.2. The channels are 18 signed directions and 9 unsigned ones, each summed over the blocks,
/// then 4 blocks, each summed over the directions. Edges repeat.
class Hog {
 public:
  static constexpr int kChannels = 31;
  static constexpr int kDirections = 18;
  /// Added to a block's energy, so that faint noise is not raised to full contrast.
  static constexpr float kEnergyFloor = 2e-4F;

  /// Writes kChannels channels of `cells` from `first` on. `luma` is in 0..1 and is 4 or 8 times
  /// the size of `cells`.
  void compute(const Planes& luma, Planes& cells, int first);

 private:
  Buffer<int16_t> band_;  // Magnitudes, then directions, of the rows between two cell centres.
  Buffer<int16_t> sums_;  // By direction and pixel column: a finished cell row, then the next one.
  Planes histograms_;     // Each cell's mean gradient magnitude in each direction.
  Planes energy_;
};

}  // namespace saliency
