// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <filesystem>
#include <memory>
#include <vector>

#include "media/cadence.h"
#include "saliency/frame.h"

namespace saliency {

/// Reads a video file through GStreamer, and so gives the very frames that the elements would get.
///
/// It steps at a steady rate from the first frame on. Where the file's own rate varies, frames are
/// repeated or left out. Every method throws Error, naming the file, if it finds the clip damaged.
class ClipReader {
 public:
  /// `cadence` is measure_cadence() of the file.
  ClipReader(const std::filesystem::path& path, const Cadence& cadence);
  ~ClipReader();
  ClipReader(const ClipReader&) = delete;
  ClipReader& operator=(const ClipReader&) = delete;

  /// Moves to the next frame; false at the end. The first call always finds one.
  bool advance();
  /// The current frame as it is stored, with its orientation. It lasts until the next advance().
  const Frame& frame() const;

 private:
  class Decoder;

  std::filesystem::path path_;
  std::unique_ptr<Decoder> decoder_;
};

/// Whether a file has a video's extension.
bool is_clip(const std::filesystem::path& path);

/// The videos in a folder and those below it, in order of name.
std::vector<std::filesystem::path> list_clips(const std::filesystem::path& folder);

}  // namespace saliency
