// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include "image/density.h"
#include "image/glimpse.h"

namespace saliency {

/// Where a frame has burned-in subtitles or a ticker, or kNoArea. They are sharp strokes in its
/// lowest part, centred or very wide, that lie on the plane of text or in the black bar below the
/// picture. `map` is upright.
Area find_subtitles(const Frame& frame, const Density& map, Glimpse& glimpse);

}  // namespace saliency
