// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include "media/containers.h"
#include "media/video_pass.h"

namespace saliency {

struct Encoding {
  double quality = 21;  ///< x264's constant rate factor.
  std::string speed_preset = "medium";
};

struct Transcoding {
  /// The elements that change the picture, as a launch line. They get progressive frames as they
  /// are stored, and give square pixels and even sides.
  std::string filter;
  /// Sets what cannot safely go in a launch line, such as a file's name.
  std::function<void(Decoding&)> prepare;
  Encoding encoding;
};

/// Writes a video again, through a filter: upright, in 8-bit SDR, with every frame and sound track
/// at its own time. A sound track is copied if the container takes it. Returns the media types of
/// the other streams, which are left out. Throws Error.
std::vector<std::string> transcode(const VideoFile& file, const Transcoding& how,
                                   const Container& container, const std::filesystem::path& output,
                                   const Progress& progress);

}  // namespace saliency
