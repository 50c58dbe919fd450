// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

namespace saliency {

/// Registers, for this process alone, an element that runs a ToneMapper, and returns its name.
const char* tone_map_element();

}  // namespace saliency
