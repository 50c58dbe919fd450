// SPDX-License-Identifier: LGPL-2.1-or-later

// Between rows of a frame's stored samples and floats. `count` counts samples.
#pragma once

#include <span>

#include "saliency/frame.h"

namespace saliency {

/// The floats are in the format's own levels: 0 to 1023 for 10 bits, wherever those lie in a word.
void load_samples(const PixelFormat& format, const uint8_t* from, int count, float* to);

/// A row of floats that is readable up to a multiple of kLanes, and its weight in a sum.
struct WeightedRow {
  const float* values;
  float weight;
};

/// Stores the sum of some rows, as the nearest levels that the format has.
void store_samples(const PixelFormat& format, std::span<const WeightedRow> rows, int count,
                   uint8_t* to);

}  // namespace saliency
