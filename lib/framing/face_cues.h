// SPDX-License-Identifier: LGPL-2.1-or-later

// What the pixels of a face tell of it. Both cues are rough, and only tip a balance.
#pragma once

#include "core/planes.h"

namespace saliency {

/// The grid on which a face's box is read.
inline constexpr Size kFaceGrid{20, 24};

/// How much more the mouth has changed than the rest of a face, between two frames read at the same
/// box. The motion of the whole head is taken out first. It is relative to the face's contrast.
double mouth_motion(const Planes& before, const Planes& now);

/// Which way a face looks, from -1 for left to 1 for right. Its eyes and its mouth, which are dark
/// strokes across it, lie towards that side of its box.
double facing_of(const Planes& face);

}  // namespace saliency
