// SPDX-License-Identifier: LGPL-2.1-or-later

#include "elements/map_track.h"

#include <utility>

#include "image/picture.h"

namespace saliency::gst {
namespace {

// Containers round timestamps to a millisecond.
constexpr double kSlack = 1.5 * GST_MSECOND;

bool starts_after(const Span& map, const Span& frame) {
  return map.start && frame.start && *map.start > *frame.start + kSlack;
}

double stored_aspect(const Frame& frame) {
  return frame.layout.pixel_aspect * frame.visible().width / frame.visible().height;
}

}  // namespace

GstSegment segment_of(GstAggregatorPad* pad) {
  GST_OBJECT_LOCK(pad);
  const GstSegment segment = pad->segment;
  GST_OBJECT_UNLOCK(pad);
  return segment;
}

bool is_gap(GstBuffer* buffer) {
  return GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_GAP) && gst_buffer_get_size(buffer) == 0;
}

Span::Span(GstAggregatorPad* pad, GstBuffer* buffer) {
  const GstSegment segment = segment_of(pad);
  if (segment.format != GST_FORMAT_TIME || !GST_BUFFER_PTS_IS_VALID(buffer)) return;
  const auto running = [&](GstClockTime time) {
    guint64 result = 0;
    const int sign = gst_segment_to_running_time_full(&segment, GST_FORMAT_TIME, time, &result);
    return sign * static_cast<double>(result);
  };
  start = running(GST_BUFFER_PTS(buffer));
  if (!GST_BUFFER_DURATION_IS_VALID(buffer)) return;
  end = running(GST_BUFFER_PTS(buffer) + GST_BUFFER_DURATION(buffer));
  if (end < start) std::swap(start, end);
}

void MapTrack::forget() {
  source_.reset();
  has_map_ = false;
}

void MapTrack::take(Owned<GstBuffer> buffer, const Span& span) {
  if (buffer == source_) return;
  span_ = span;
  if (span.start && !span.end && info_.fps_n > 0)
    span_.end = *span.start + static_cast<double>(GST_SECOND) * info_.fps_d / info_.fps_n;
  has_map_ = !is_gap(buffer.get());
  if (has_map_) {
    const MappedFrame mapped(buffer.get(), info_, GST_MAP_READ);
    reader_.read(mapped.frame(), stored_);
    aspect_ = stored_aspect(mapped.frame());
    orientation_ = tags_.has_tag() ? std::optional(tags_.orientation()) : std::nullopt;
  }
  source_ = std::move(buffer);
}

// A map stays in the pad's queue while it lasts, so that frames need not wait for the one after it.
bool MapTrack::advance(const Span& frame) {
  // The video has gone back on its own.
  if (starts_after(span_, frame)) forget();
  while (Owned<GstBuffer> next{gst_aggregator_pad_peek_buffer(pad_)}) {
    const Span span(pad_, next.get());
    if (starts_after(span, frame)) return true;
    take(std::move(next), span);
    const bool timed = span.start && frame.start;
    const bool covers = !timed || (span.end ? *span.end > *frame.start + kSlack
                                            : *span.start > *frame.start - kSlack);
    if (!covers || !timed || !span.end || *span.end <= frame.end.value_or(*frame.start) + kSlack) {
      gst_aggregator_pad_drop_buffer(pad_);
      source_.reset();
    }
    if (covers) return true;
  }
  return gst_aggregator_pad_is_eos(pad_) != FALSE;
}

// A map without a tag of its own may have been made from the video as it is stored, or as it is
// shown. Where the two differ by a quarter turn, its shape tells which.
void MapTrack::turn_like(const Frame& video) {
  const Orientation wanted = video.layout.orientation;
  const bool shaped_as_shown =
      wanted.transpose && std::log(aspect_) * std::log(stored_aspect(video)) < 0;
  reorient(stored_, orientation_.value_or(shaped_as_shown ? Orientation{} : wanted), upright_);
  reorient(upright_, wanted.inverse(), density_.values);
}

SharedMap MapTrack::map_for(const VideoFrame& frame, GstClockTime max_age) {
  const bool cut = std::exchange(density_.shot, frame.shot) != frame.shot;
  // Past its end, a map stands in for a missing one only for a while, and never in a new shot.
  const std::optional<double> start = frame.span.start;
  if (start && span_.end && *start + kSlack > *span_.end + (cut ? 0 : static_cast<double>(max_age)))
    has_map_ = false;
  if (!has_map_) return {};
  turn_like(frame.view);
  const double age = start && span_.start ? *start - *span_.start : 0;
  return {density_, frame.pts - static_cast<GstClockTime>(
                                    std::clamp(age, 0.0, static_cast<double>(frame.pts)))};
}

}  // namespace saliency::gst
