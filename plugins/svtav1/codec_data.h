// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <EbSvtAv1Enc.h>

#include <span>

#include "video/owned.h"

namespace saliency::gst {

/// The AV1CodecConfigurationRecord of MP4 and Matroska, from a stream's first packet: four bytes
/// that repeat the profile, the level, the tier and the format, and then the sequence header. The
/// header that SVT-AV1 offers beforehand is not yet the stream's. Throws Error.
Owned<GstBuffer> av1_codec_data(std::span<const uint8_t> packet,
                                const EbSvtAv1EncConfiguration& configuration);

}  // namespace saliency::gst
