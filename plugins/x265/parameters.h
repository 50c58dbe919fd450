// SPDX-License-Identifier: LGPL-2.1-or-later

// The properties of x265enc, and libx265's parameters from them.
#pragma once

#include <x265.h>

#include "encoder/codec.h"

namespace saliency::gst {

/// Its raw formats are those of the depths that the installed libx265 was built for.
const CodecFormats& h265_formats();

/// Makes the properties' specifications; it is called once.
std::vector<GParamSpec*> x265_properties();

/// Throws Error for what libx265 would refuse, and if it would ignore the offsets of a steered
/// setup.
void fill_parameters(const CodecSetup& setup, const x265_api& api, x265_param& parameters);

/// Why libx265 would ignore quantOffsets even with adaptive quantisation on; null if it would not.
const char* obstacle_to_offsets(const x265_param& parameters);

}  // namespace saliency::gst
