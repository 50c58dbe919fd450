// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <gst/gst.h>

#include <filesystem>
#include <string>
#include <vector>

namespace saliency {

/// Hides from qtdemux the two facts in an MP4 or QuickTime file's index that it gets wrong.
///
/// - The movie's duration. It ends each track there without allowing for an edit list, so a trimmed
///   file loses its end, and it drops a track that lasts less than a fifth of it.
/// - A statement of full range, which it reads as limited. The video's own header then decides.
class Mp4Index {
 public:
  /// Any other file has nothing to hide.
  explicit Mp4Index(const std::filesystem::path& path);

  /// The duration that is hidden, in seconds, or 0.
  double seconds() const { return seconds_; }
  /// Changes what is read of the file through this pad, for as long as this lives.
  void mend(GstPad* source);

 private:
  struct Change {
    uint64_t offset;
    std::string bytes;
  };

  void read_movie(std::string_view movie, uint64_t offset);

  double seconds_ = 0;
  std::vector<Change> changes_;
};

}  // namespace saliency
