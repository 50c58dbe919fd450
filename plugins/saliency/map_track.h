// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <gst/base/gstaggregator.h>

#include <optional>

#include "common/map_meta.h"
#include "common/video.h"

namespace saliency::gst {

GstSegment segment_of(GstAggregatorPad* pad);

/// GstAggregator queues a gap event as an empty buffer.
bool is_gap(GstBuffer* buffer);

/// A buffer's running times, in nanoseconds; they may be negative before the segment.
struct Span {
  std::optional<double> start;
  std::optional<double> end;

  Span() = default;
  Span(GstAggregatorPad* pad, GstBuffer* buffer);
};

/// Follows the gray frames that are queued on a pad, and knows which one goes with a video frame.
class MapTrack {
 public:
  explicit MapTrack(GstAggregatorPad* pad) : pad_(pad) {}

  bool set_caps(const GstCaps* caps) { return gst_video_info_from_caps(&info_, caps) != FALSE; }
  void forget();

  /// Moves on to the last map that starts by `frame`. False if that cannot be known yet.
  bool advance(const Span& frame);

  /// The map for the frame last advanced to, whose timestamp is `pts`; empty if there is none.
  /// `cut` says that the frame starts a new shot.
  SharedMap map_for(const Span& frame, GstClockTime pts, bool cut, double max_age);

 private:
  void take(Owned<GstBuffer> buffer, const Span& span);

  GstAggregatorPad* pad_;
  GstVideoInfo info_{};
  Owned<GstBuffer> source_;  // The buffer that density_ came from, while it is still queued.
  Span span_;
  bool has_map_ = false;
  Density density_;
  GrayReader reader_;
};

}  // namespace saliency::gst
