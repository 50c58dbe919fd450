// SPDX-License-Identifier: LGPL-2.1-or-later

// H.264 caps: what downstream allows, and what the stream then is.
#pragma once

#include "encoder/codec.h"

namespace saliency::gst {

const CodecFormats& h264_formats();

/// What downstream's caps require of the stream, beside a profile.
struct StreamLimits {
  std::string level;  ///< The highest level that downstream takes; empty if it names none.
  int level_idc = 0;
  bool byte_stream = false;
};

/// Throws Error for a level that H.264 does not have.
StreamLimits choose_limits(const CodecSetup& setup);

/// The caps of a stream with these parameter sets.
Owned<GstCaps> output_caps(const CodecSetup& setup, bool byte_stream, std::span<const uint8_t> sps,
                           std::span<const uint8_t> pps);

}  // namespace saliency::gst
