// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <gst/video/video.h>

#include "analysis/clock.h"

namespace saliency::gst {

/// Gives a stream's frames their times: their running times, or failing that by the frame rate.
///
/// Only a seek makes a frame unrelated to the one before. A gap event, a repeated timestamp or a
/// segment that carries on is no break, and new caps leave it to the picture to tell.
class FrameClock {
 public:
  FrameClock() { gst_segment_init(&segment_, GST_FORMAT_UNDEFINED); }

  /// Takes each serialised event.
  void follow(GstEvent* event);
  /// As after a flush.
  void seek() { clock_.interrupt(Continuity::kUnrelated); }
  Tick tick(GstClockTime pts);

  /// Whether the last frame was one of a video: it had a timestamp or a frame rate.
  bool timed() const { return timed_; }

 private:
  StreamClock clock_;
  GstSegment segment_;
  std::optional<GstVideoInfo> info_;
  std::optional<double> stream_time_;
  bool new_segment_ = false;
  bool timed_ = false;
};

/// A frame's time in its video, as a player would show it. One that starts before the segment is at
/// the segment's start.
std::optional<double> stream_seconds(const GstSegment& segment, GstBuffer* frame);

}  // namespace saliency::gst
