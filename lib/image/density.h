// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <cstdint>
#include <span>

#include "image/labels.h"
#include "image/resampler.h"
#include "saliency/map.h"

namespace saliency {

/// An attention map: how much more likely a look is in each cell than under uniform looking.
struct Density {
  Planes values;      ///< Non-negative, with a mean of 1.
  Area area;          ///< Where the map lies in its frame. No one looks outside it.
  uint32_t shot = 0;  ///< Changes whenever the map has nothing to do with the one before.
  Labels labels{};    ///< Laid out like `values`.

  /// The density that is shown at full brightness: the peak, but at least 4.
  float display_range() const;
};

/// The filter from the `cells` of a map that spans [begin, end) of a frame's side, in fractions, to
/// `outputs` equal parts of that side. It interpolates or averages, and gives 0 outside the map.
Filter placing_filter(int cells, double begin, double end, int outputs);

/// Samples maps on a grid that covers the whole frame.
class DensitySampler {
 public:
  void sample(const Planes& values, const Area& area, Size size, Planes& to);
  void sample(const Density& density, Size size, Planes& to) {
    sample(density.values, density.area, size, to);
  }
  /// The same into rows without padding.
  void sample(const Planes& values, const Area& area, Size size, std::span<float> to);

 private:
  void prepare(Size cells, const Area& area, Size size);

  Area area_;
  Resampler resampler_;
};

/// Moves `share` of the attention into a soft blob on each region of the frame, in equal parts.
void boost_regions(std::span<const Area> regions, double share, Density& density);

}  // namespace saliency
