// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <deque>
#include <mutex>

#include "media/containers.h"
#include "media/decoding.h"

namespace saliency {

/// A stream waits in this while the muxer needs another, whose encoder may be seconds behind or
/// which may lie further on in the file. It holds coded data, so it is seldom near its limit.
inline constexpr const char* kWaitingRoom =
    "queue max-size-time=0 max-size-buffers=0 max-size-bytes=268435456";

/// Leads each sound track of a file to a muxer, and notes the streams that are left out.
class SoundTracks {
 public:
  explicit SoundTracks(const Container& container) : container_(container) {}

  /// Its muxer is named "muxer".
  void attach(const Decoding& decoding);
  /// Whether the container takes a track of these caps without its being decoded.
  bool copies(const GstCaps* caps) const;
  /// Takes any stream but the video. Throws Error.
  void take(GstPad* pad);

  /// Returns the media types of the streams that were left out. Throws Error if nothing of a track
  /// has reached the muxer.
  std::vector<std::string> finish() const;

 private:
  struct Track {
    std::atomic<int64_t> read = 0;
    std::atomic<int64_t> written = 0;
  };

  std::string conversion(const GstCaps* caps) const;

  const Container& container_;
  GstElement* pipeline_ = nullptr;
  gst::Owned<GstElement> muxer_;
  std::mutex mutex_;  // Guards the two lists while the pipeline runs.
  std::deque<Track> tracks_;
  std::vector<std::string> left_out_;
};

}  // namespace saliency
