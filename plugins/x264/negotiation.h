// SPDX-License-Identifier: LGPL-2.1-or-later

// H.264 caps: what downstream allows, and what the stream then is.
#pragma once

#include <gst/video/video.h>

#include <span>
#include <string>

#include "video/owned.h"

namespace saliency::gst {

struct InputFormat {
  GstVideoFormat format;
  int colourspace;  ///< One of libx264's X264_CSP_* values.
  int depth;
  int least_profile;  ///< The lowest profile_idc that supports the format.
};

const InputFormat& input_format(GstVideoFormat format);

/// What downstream's caps require of the stream.
struct StreamLimits {
  std::string profile;  ///< The most capable profile that downstream takes.
  const char* x264_profile = nullptr;
  bool intra = false;
  std::string level;  ///< The highest level that downstream takes; empty if it names none.
  int level_idc = 0;
  bool byte_stream = false;
};

/// The caps of every stream that the encoder can produce, for its pad template.
std::string h264_caps();

/// The raw video that fits one of the profiles in `allowed`, or any profile if that is null.
Owned<GstCaps> input_caps(const GstCaps* allowed);

/// Throws Error if none of `allowed`'s profiles can carry the format.
StreamLimits choose_limits(const GstCaps* allowed, GstVideoFormat format);

/// The caps of a stream with these parameter sets. It is labelled with its own profile where
/// `allowed` takes that, and else with the chosen one, whose decoders can play it.
Owned<GstCaps> output_caps(const StreamLimits& limits, const GstCaps* allowed,
                           std::span<const uint8_t> sps, std::span<const uint8_t> pps,
                           const GstVideoInfo& info);

}  // namespace saliency::gst
