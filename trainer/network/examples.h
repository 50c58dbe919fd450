// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <span>
#include <vector>

#include "media/images.h"
#include "trainer/common/job.h"
#include "trainer/data/data_set.h"

namespace saliency {

/// A picture or a frame of a clip, with where people looked, kept in memory at a modest size.
struct Example {
  CompactImage image;
  CompactImage previous;  ///< The frame before, for a clip.
  double elapsed = 0;     ///< Seconds from that one to this.
  Points points;
  double degree = 0;  ///< As a share of the width.
  int set = 0;
};

/// Loads every picture, and a frame of each clip every `period` seconds, at up to `pixels` pixels.
/// Frames are kept a little smaller, since they come in pairs.
std::vector<Example> load_examples(std::span<const DataSet> sets, double pixels, double period,
                                   Job& job);

}  // namespace saliency
