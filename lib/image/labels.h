// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <array>
#include <cstdint>

#include "core/planes.h"

namespace saliency {

/// What a model may recognise beside attention. The names are those of a network's outputs, of the
/// meta's fields, and of the kinds of box in a data set.
enum Label : uint8_t { kFaces, kText };
inline constexpr std::array<const char*, 2> kLabelNames{"faces", "text"};

/// For each label, the chance that each cell of a map lies on such a thing. A plane is empty where
/// that is not known.
using Labels = std::array<Planes, kLabelNames.size()>;

}  // namespace saliency
