// SPDX-License-Identifier: LGPL-2.1-or-later

// Tells a leak from the ups and downs of a program's memory.
#pragma once

#include <algorithm>
#include <span>

namespace saliency::test {

/// keeps_growing() needs this many readings.
inline constexpr size_t kFewestReadings = 30;

/// Whether every reading of the middle fifth is more than `margin` above every one of the first
/// fifth, and the last fifth as far above the middle.
///
/// Readings that vary at random fall into that order with a chance of at most (k!)³ / (3k)! for
/// fifths of k readings, which is one in 17 million for the fewest. A single step up, as when a
/// cache fills, passes only one of the two comparisons.
inline bool keeps_growing(std::span<const double> readings, double margin) {
  const size_t fifth = readings.size() / 5;
  const auto middle = readings.subspan((readings.size() - fifth) / 2, fifth);
  return std::ranges::min(middle) > std::ranges::max(readings.first(fifth)) + margin &&
         std::ranges::min(readings.last(fifth)) > std::ranges::max(middle) + margin;
}

}  // namespace saliency::test
