// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <gst/base/gstaggregator.h>

#include <optional>

#include "common/map_meta.h"
#include "image/gray_reader.h"
#include "video/orientation.h"
#include "video/video.h"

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

/// Follows the pictures of maps that are queued on a pad, and knows which one goes with a video
/// frame.
class MapTrack {
 public:
  explicit MapTrack(GstAggregatorPad* pad) : pad_(pad) {}

  bool set_caps(const GstCaps* caps) { return read_caps(caps, info_); }
  Owned<GstEvent> follow_tags(Owned<GstEvent> event) { return tags_.follow(std::move(event)); }
  void forget();

  /// Moves on to the last map that starts by `frame`. False if that cannot be known yet.
  bool advance(const Span& frame);

  struct VideoFrame {
    Span span;
    GstClockTime pts;
    const Frame& view;
    uint32_t shot;
  };

  /// The map for the frame last advanced to; empty if there is none.
  SharedMap map_for(const VideoFrame& frame, GstClockTime max_age);

 private:
  void take(Owned<GstBuffer> buffer, const Span& span);
  void turn_like(const Frame& video);

  GstAggregatorPad* pad_;
  GstVideoInfo info_{};
  Owned<GstBuffer> source_;  // The buffer that stored_ came from, while it is still queued.
  Span span_;
  bool has_map_ = false;
  OrientationTags tags_{GST_PAD(pad_)};
  Planes stored_;  // The map as it came, with its stream's shape and tag at the time.
  double aspect_ = 1;
  std::optional<Orientation> orientation_;
  Planes upright_;
  Density density_;
  GrayReader reader_;
};

}  // namespace saliency::gst
