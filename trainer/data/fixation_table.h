// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <string_view>

#include "trainer/data/fixation.h"

namespace saliency {

/// Reads a table with the columns image, x and y, or video, x, y, start_ms and duration_ms, as a
/// spreadsheet or an eye tracker saves it (see docs/training.md). Throws Error, naming the line,
/// for whatever could be read in two ways.
Gaze parse_fixation_table(std::string_view bytes);

}  // namespace saliency
