// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <span>

#include "framing/patches.h"
#include "image/glimpse.h"

namespace saliency {

/// Where a frame has burned-in subtitles or a ticker, or kNoArea. They are sharp strokes in its
/// lowest part, centred or very wide, that lie on the plane of text or in the black bar below the
/// picture. `patches` are those of that plane.
Area find_subtitles(const Frame& frame, const Area& picture, std::span<const Patch> patches,
                    Glimpse& glimpse);

}  // namespace saliency
