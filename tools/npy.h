// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <span>
#include <string>

#include "core/planes.h"

namespace saliency::tool {

/// The start of a NumPy file of little-endian float32. Its length is the same for any shape, so
/// that it can be written again once that is known.
std::string npy_header(std::initializer_list<size_t> shape);

/// A plane's values as they follow the header.
std::string npy_values(const Planes& plane);

}  // namespace saliency::tool
