// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <filesystem>
#include <span>
#include <string_view>

#include "media/video_codecs.h"

namespace saliency {

/// A kind of video file that can be written.
struct Container {
  std::string_view extension;
  const char* muxer;
  const char* sound_pads;              ///< The name of the muxer's template for sound.
  std::span<const VideoCodec> codecs;  ///< The usual one first.
  const char* sound_encoder;           ///< For a track that it cannot take as it is.

  bool takes(VideoCodec codec) const;
  /// Whether its index is written first, so that it plays before it has downloaded.
  bool starts_fast() const {
    return std::string_view(muxer) == "mp4mux" || std::string_view(muxer) == "qtmux";
  }

  /// By a file's extension; null if there is none such.
  static const Container* find(const std::filesystem::path& path);
  /// Throws Error instead.
  static const Container& of(const std::filesystem::path& path);
};

}  // namespace saliency
