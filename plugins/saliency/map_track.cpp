// SPDX-License-Identifier: LGPL-2.1-or-later

#include "saliency/map_track.h"

namespace saliency::gst {
namespace {

// Containers round timestamps to a millisecond.
constexpr double kSlack = 1.5 * GST_MSECOND;

bool starts_after(const Span& map, const Span& frame) {
  return map.start && frame.start && *map.start > *frame.start + kSlack;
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
    reader_.read(mapped.gray(), mapped.frame().layout.colorimetry.full_range ? 0 : 16.F / 256,
                 density_.values);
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

SharedMap MapTrack::map_for(const Span& frame, GstClockTime pts, bool cut, double max_age) {
  density_.shot += cut ? 1 : 0;
  // Past its end, a map stands in for a missing one only for a while, and never in a new shot.
  if (frame.start && span_.end && *frame.start + kSlack > *span_.end + (cut ? 0 : max_age))
    has_map_ = false;
  if (!has_map_) return {};
  const double age = frame.start && span_.start ? *frame.start - *span_.start : 0;
  return {density_,
          pts - static_cast<GstClockTime>(std::clamp(age, 0.0, static_cast<double>(pts)))};
}

}  // namespace saliency::gst
