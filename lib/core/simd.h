// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <string>
#include <string_view>
#include <vector>

/// The choice of vector instructions. It is the library's own: other users of Highway in the
/// process keep theirs. It starts as the best set that the processor has, capped by the
/// environment variable SALIENCY_SIMD.
namespace saliency::simd {

/// The instruction sets that this processor and this build share, best first.
std::vector<std::string> available();

std::string current();

/// Uses nothing better than the Highway target `name`, such as "avx2", in any letter case.
/// Throws Error for an unknown name.
void cap(std::string_view name);

}  // namespace saliency::simd
