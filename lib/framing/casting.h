// SPDX-License-Identifier: LGPL-2.1-or-later

// Who is the subject. The rules:
//
// - The most interesting face leads. Where no face is interesting enough, the map does.
// - A subject is held for two seconds at least, and none is taken up who is known to go sooner.
// - Another takes over only if clearly more interesting, and is about to stay so.
#pragma once

#include <limits>

#include "framing/sighting.h"

namespace saliency {

struct Lead {
  int face = 0;  ///< Its id, or 0 for the map.
  /// Seconds since one last took over from another.
  double held = std::numeric_limits<double>::infinity();
};

/// The lead in each frame of the horizon, among the faces whose middles lie in `zone`. `before` is
/// that of the frame before them. The map counts as a face of `least_interest`.
std::vector<Lead> cast_leads(const Horizon& horizon, Lead before, const Area& zone,
                             double least_interest);

}  // namespace saliency
