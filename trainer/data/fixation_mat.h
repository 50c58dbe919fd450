// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <filesystem>

#include "trainer/data/fixation.h"

namespace saliency {

/// Reads a MATLAB file as MIT1003's and OSIE's public copies have it: a cell array of structs with
/// `img` and `subjects`, each of which has `fix_x` and `fix_y`, counted from 1. Throws Error.
Gaze read_fixation_mat(const std::filesystem::path& path);

}  // namespace saliency
