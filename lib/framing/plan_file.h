// SPDX-License-Identifier: LGPL-2.1-or-later

// A plan as JSON that people can edit. docs/reframing.md describes the format.
#pragma once

#include <filesystem>
#include <string>

#include "framing/plan.h"

namespace saliency {

std::string plan_text(const Plan& plan);

/// Throws Error with the place of the first mistake and its cause.
Plan parse_plan(std::string_view bytes);

/// The same for a file, which the error names.
Plan read_plan(const std::filesystem::path& path);

}  // namespace saliency
