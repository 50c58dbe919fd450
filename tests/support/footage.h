// SPDX-License-Identifier: LGPL-2.1-or-later

// What happens to pictures on their way to a viewer.
#pragma once

#include "support/pictures.h"

namespace saliency::test {

Painting panned(Painting painting, double across);
/// Each level becomes gain * level + offset, and is clipped.
Painting exposed(Painting painting, float gain, float offset = 0);
/// White strokes, as dense as letters, over an area.
Painting with_text(Painting painting, Area area);
/// A head and shoulders, whose size and colours depend on `person`.
Painting with_person(Painting painting, int person, double x);

}  // namespace saliency::test
