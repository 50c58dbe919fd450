// SPDX-License-Identifier: LGPL-2.1-or-later

// Shapes as they are typed on a command line. Each function throws Error.
#pragma once

#include <string>

#include "saliency/geometry.h"

namespace saliency::tool {

/// --aspect-ratio: 9/16, 9:16 or 0.5625.
double parse_aspect(const std::string& text);

/// --size: 1080x1920.
Size parse_size(const std::string& text);

}  // namespace saliency::tool
