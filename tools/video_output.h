// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include "batch.h"
#include "media/transcode.h"
#include "options.h"

namespace saliency::tool {

/// The options of a command that writes videos, and the writing.
struct VideoOutput {
  std::string name;  ///< -o
  bool force = false;
  Encoding encoding;

  void add_to(Options& options);

  /// The tasks for a command's words. In a folder, a video keeps its kind of container if that can
  /// be written, and is else an MP4. Throws Error if an option is wrong.
  std::vector<Task> tasks(std::span<const std::string> words, bool takes_pictures) const;
  /// Makes the folders, or checks that the one file can be written.
  void prepare(std::span<const std::string> words, std::span<const Task> tasks) const;

  void write(const VideoFile& file, const std::string& filter,
             const std::function<void(Decoding&)>& set_up,
             const std::filesystem::path& output) const;
};

/// The upright size of a video with square pixels, and with the even sides that encoders need.
Size shown_size(const FrameLayout& layout);

}  // namespace saliency::tool
