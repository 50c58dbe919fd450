// SPDX-License-Identifier: LGPL-2.1-or-later

// The properties of svtav1enc, and SVT-AV1's configuration from them.
#pragma once

#include <EbSvtAv1Enc.h>

#include "encoder/codec.h"

namespace saliency::gst {

const CodecFormats& av1_formats();

/// Makes the properties' specifications; it is called once.
std::vector<GParamSpec*> svtav1_properties();

/// Changes a configuration that holds SVT-AV1's defaults. Throws Error for what the library would
/// refuse, and if it would ignore the offsets of a steered setup.
void fill_configuration(const CodecSetup& setup, EbSvtAv1EncConfiguration& configuration);

/// Whether each frame comes out before the next goes in.
bool is_low_delay(const EbSvtAv1EncConfiguration& configuration);

}  // namespace saliency::gst
