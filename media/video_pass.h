// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <gst/video/video.h>

#include "media/cadence.h"
#include "media/decoding.h"
#include "saliency/frame.h"

namespace saliency {

/// A video file that has been found whole, and what its first frame is like.
struct VideoFile {
  std::filesystem::path path;
  Cadence cadence;
  FrameLayout layout;  ///< Its size is that of the visible part.
  bool may_be_interlaced = false;

  /// Throws Error, naming the file.
  static VideoFile open(const std::filesystem::path& path);
};

/// Is told now and then what share of a video is done. It may throw, which ends the work.
using Progress = std::function<void(double)>;

/// One run of a whole video through some elements, frame by frame as it is, on all processors.
/// Every frame that they get has a time, later than that of the one before.
class VideoPass {
 public:
  /// `options.launch` starts with the element that is named "video".
  VideoPass(const VideoFile& file, Decoding::Options options);

  Decoding& decoding() { return decoding_; }
  int64_t frames() const { return frames_; }
  /// Runs to the end. A caller that takes frames out does so in `poll`, which waits a moment for
  /// one and says whether it came. Throws Error.
  void run(const Progress& progress, const std::function<bool()>& poll = {});

 private:
  void time_frame(GstPadProbeInfo* info);

  Cadence cadence_;
  // The decoder's thread writes these.
  std::optional<GstClockTimeDiff> shift_;
  GstClockTime first_ = 0;
  GstClockTime last_ = 0;
  int stalled_ = 0;  // Frames in a row whose own time was no later than the last.
  std::atomic<double> seconds_done_ = 0;
  std::atomic<int64_t> frames_ = 0;
  std::atomic<bool> stepped_back_ = false;
  Decoding decoding_;
};

/// Calls `visit` with each frame as it is stored and its time in the video, on the caller's thread.
void for_each_frame(const VideoFile& file, const Progress& progress,
                    const std::function<void(const Frame&, double)>& visit);

}  // namespace saliency
