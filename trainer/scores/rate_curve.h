// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <span>

namespace saliency {

struct RatePoint {
  double bytes = 0;
  double decibels = 0;
};

/// The Bjontegaard rate difference: how many percent more bytes `other` takes than `base`, on
/// average over the qualities that both reach. Throws Error if there are none.
double rate_change(std::span<const RatePoint> base, std::span<const RatePoint> other);

}  // namespace saliency
