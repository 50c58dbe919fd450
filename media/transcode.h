// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include "media/containers.h"
#include "media/video_pass.h"

namespace saliency {

struct Transcoding {
  /// The elements that change the picture, as a launch line. They get progressive frames as they
  /// are stored, and give even sides.
  std::string filter;
  /// The element that gives the encoder its maps, if it is steered. It sees the finished frames.
  std::string analyser;
  /// Sets what cannot safely go in a launch line, such as a file's name.
  std::function<void(Decoding&)> prepare;
  Encoding encoding;
};

/// Throws Error, saying what to install, if a codec's encoder is missing.
void require_encoder(VideoCodec codec);

/// Writes a video again, through a filter: upright, with every frame and sound track at its own
/// time. It becomes 8-bit SDR unless the codec keeps depth. A sound track is copied if the
/// container takes it. `output` is in a folder of its own, where working files may be left. Returns
/// the media types of the other streams, which are left out. Throws Error.
std::vector<std::string> transcode(const VideoFile& file, const Transcoding& how,
                                   const Container& container, const std::filesystem::path& output,
                                   const Progress& progress);

}  // namespace saliency
