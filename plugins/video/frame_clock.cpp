// SPDX-License-Identifier: LGPL-2.1-or-later

#include "video/frame_clock.h"

#include <algorithm>
#include <utility>

namespace saliency::gst {
namespace {

// Seconds by which a stream's time may step back at a new segment without a seek.
constexpr double kJitter = 0.1;

// `convert` is one of GstSegment's functions that give a time and its sign.
template <typename Convert>
std::optional<double> seconds_in(const GstSegment& segment, GstClockTime pts, Convert convert) {
  if (!GST_CLOCK_TIME_IS_VALID(pts)) return {};
  guint64 time = pts;
  const int sign =
      segment.format == GST_FORMAT_TIME ? convert(&segment, GST_FORMAT_TIME, pts, &time) : 1;
  return sign * static_cast<double>(time) / GST_SECOND;
}

}  // namespace

void FrameClock::follow(GstEvent* event) {
  if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP) {
    seek();
  } else if (GST_EVENT_TYPE(event) == GST_EVENT_SEGMENT) {
    gst_event_copy_segment(event, &segment_);
    new_segment_ = true;
  } else if (GST_EVENT_TYPE(event) == GST_EVENT_CAPS) {
    GstCaps* caps = nullptr;
    gst_event_parse_caps(event, &caps);
    GstVideoInfo info;
    if (!gst_video_info_from_caps(&info, caps)) return;
    if (info_ && !gst_video_info_is_equal(&info, &*info_)) clock_.interrupt(Continuity::kResumes);
    info_ = info;
  }
}

Tick FrameClock::tick(GstClockTime pts) {
  // A seek that does not flush shows only as a segment in which the stream's time jumps.
  const auto stream_time = seconds_in(segment_, pts, gst_segment_to_stream_time_full);
  if (std::exchange(new_segment_, false) && stream_time && stream_time_) {
    const double jump = (*stream_time - *stream_time_) / segment_.rate;
    if (jump < -kJitter || jump > StreamClock::kLongGap) seek();
  }
  stream_time_ = stream_time;

  const double period =
      info_ && info_->fps_n > 0 ? static_cast<double>(info_->fps_d) / info_->fps_n : 0;
  timed_ = stream_time || period > 0;
  return clock_.tick(seconds_in(segment_, pts, gst_segment_to_running_time_full), period);
}

std::optional<double> stream_seconds(const GstSegment& segment, GstBuffer* frame) {
  const auto time = seconds_in(segment, std::max(GST_BUFFER_PTS(frame), segment.start),
                               gst_segment_to_stream_time_full);
  return time ? std::optional(std::max(*time, 0.0)) : std::nullopt;
}

}  // namespace saliency::gst
