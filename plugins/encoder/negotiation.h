// SPDX-License-Identifier: LGPL-2.1-or-later

// Which raw formats an encoder takes, and which profile it gives for what downstream allows.
#pragma once

#include <gst/video/video.h>

#include <span>
#include <string>

#include "saliency/frame.h"
#include "video/owned.h"

namespace saliency::gst {

/// In the order of chroma_format_idc.
enum class Chroma : uint8_t { kNone, k420, k422, k444 };

Chroma chroma_of(const GstVideoFormatInfo& format);

struct Profile {
  const char* name;          ///< In caps.
  const char* library_name;  ///< As the codec's library spells it.
  int depth = 8;             ///< The most bits a sample.
  Chroma most_chroma = Chroma::k420;
  Chroma least_chroma = Chroma::k420;

  bool carries(const GstVideoFormatInfo& format) const;
};

/// One of downstream's structures, and the profile that the stream is to keep within.
struct Choice {
  const Profile& profile;
  const GstStructure* wanted;  ///< It belongs to the caps that it was chosen from.

  bool allows(const char* field, const char* value) const;
  /// Leaves the stream's own profile in its caps if downstream takes that, and else puts in the
  /// chosen one, whose decoders can play the stream.
  void label(GstCaps* caps) const;
};

/// What a codec's library takes and gives.
struct CodecFormats {
  const char* coded;  ///< The media type, and the fields that are neither a size nor a profile.
  std::span<const Profile> profiles;  ///< The preferred ones first.
  std::span<const GstVideoFormat> raw;
  int least_side = 1;
  Size most_size{kMaxFrameSide, kMaxFrameSide};

  /// For the source pad's template.
  std::string coded_caps() const;
  /// The raw video that fits one of the profiles in `allowed`, or any profile if that is null.
  Owned<GstCaps> raw_caps(const GstCaps* allowed) const;
  /// Throws Error if none of `allowed`'s profiles can carry the format.
  Choice choose(const GstCaps* allowed, const GstVideoFormatInfo& format) const;
};

}  // namespace saliency::gst
