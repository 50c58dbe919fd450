// SPDX-License-Identifier: LGPL-2.1-or-later

// Pad probes that notice and mend what GStreamer's decoders and demuxers get wrong about frames.
#pragma once

#include <gst/video/gstvideodecoder.h>

#include <atomic>
#include <memory>

namespace saliency {

/// The kinds of container that need care.
struct ContainerKind {
  bool broadcast = false;
  bool matroska = false;
  bool avi = false;
  bool forgiven = false;  ///< Whether decoding goes on past frames that fail.
};

/// The decoder's thread writes these.
struct DecoderFindings {
  std::atomic<bool> concealed = false;       ///< It had to guess part of a picture.
  std::atomic<bool> skipped_frames = false;  ///< Its first frames were corrupt, and were dropped.
  std::atomic<bool> lost_start = false;      ///< Some of those are whole in the file.

  /// Throws Error if the decoder has lost frames that a player would show.
  void require_start() const;
};

/// Tells damage from a ragged start, and mends the times that the decoder would guess wrongly. The
/// watch lasts as long as the decoder.
void watch_frames(GstVideoDecoder* decoder, ContainerKind container,
                  std::shared_ptr<DecoderFindings> findings);

/// Lets raw frames whose rows have no padding pass this pad.
void allow_tight_rows(GstPad* pad);

}  // namespace saliency
