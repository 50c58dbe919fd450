// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <gst/gst.h>

#include <atomic>
#include <filesystem>
#include <optional>

#include "media/decoding.h"
#include "saliency/frame.h"
#include "video/owned.h"

namespace saliency {

/// The format of a decoded sample. Throws Error.
GstVideoInfo info_of(GstSample* sample);

/// A GStreamer pipeline that gives the first video stream of a local file, sample by sample.
class ClipSource {
 public:
  enum class Output : uint8_t {
    kPackets,  ///< Still coded, which is quick.
    kFrames,   ///< Decoded, in a format that the library takes.
  };

  /// One decoding thread is the rule, as callers share out whole clips among their own threads.
  /// With more, concealed() stays false, since it cannot tell whose threads they are.
  ClipSource(const std::filesystem::path& path, Output output, int threads = 1);

  /// Null at the end, and after an error, which failure() then gives.
  gst::Owned<GstSample> pull();
  const std::string& failure() const { return failure_; }
  /// Throws the Error for a clip whose first pull() gave nothing.
  [[noreturn]] void refuse_as_frameless() const;
  /// What its decoder has met so far. It runs a few frames ahead of pull().
  const DecoderFindings& findings() const { return decoding_.findings(); }

  // These are known once a sample has been pulled.

  Orientation orientation() const;
  /// Whether the container is one of broadcast, which may be cut and joined anywhere.
  bool is_broadcast() const { return decoding_.is_broadcast(); }
  /// The seconds that the file's header says that it lasts; 0 if it does not.
  double stated_length() const;
  /// The end of the latest packet of any stream so far, in seconds. Only for kPackets.
  double reached() const { return static_cast<double>(reached_) / GST_SECOND; }

 private:
  Decoding::Options options_for(int threads);
  void watch_reading(const std::filesystem::path& path);

  Output output_;
  std::string failure_;
  bool ended_ = false;
  std::optional<uintmax_t> file_size_;  // Only when packets are read.
  // The pipeline's threads write these.
  std::atomic<uintmax_t> read_to_ = 0;  // Where in the file the latest read ended.
  std::atomic<GstClockTime> reached_ = 0;
  Decoding decoding_;
  gst::Owned<GstElement> sink_ = decoding_.child("sink");
};

}  // namespace saliency
