// SPDX-License-Identifier: LGPL-2.1-or-later

/**
 * SECTION:element-saliencyattach
 *
 * Attaches the frames of a gray video, as attention maps, to the frames of another that are shown
 * at the same running time. The map covers the whole picture, whatever the size of either.
 *
 * |[
 * gst-launch-1.0 videotestsrc ! saliencyattach name=a ! saliencyoverlay \
 *     ! videoconvert ! autovideosink videotestsrc pattern=ball \
 *     ! video/x-raw,format=GRAY8 ! a.map
 * ]|
 */
#include <gst/base/gstaggregator.h>

#include "attention/cuts.h"
#include "common/map_meta.h"
#include "common/video.h"
#include "image/frame_reader.h"
#include "saliency/elements.h"

namespace saliency::gst {
namespace {

GstSegment segment_of(GstAggregatorPad* pad) {
  GST_OBJECT_LOCK(pad);
  const GstSegment segment = pad->segment;
  GST_OBJECT_UNLOCK(pad);
  return segment;
}

// A buffer's running times, in nanoseconds; they may be negative before the segment.
struct Span {
  std::optional<double> start;
  std::optional<double> end;

  Span() = default;
  Span(GstAggregatorPad* pad, GstBuffer* buffer) {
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
};

bool is_gap(GstBuffer* buffer) {
  return GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_GAP) && gst_buffer_get_size(buffer) == 0;
}

class AttachElement : public Element {
 public:
  using Parent = GstAggregator;
  using ParentClass = GstAggregatorClass;
  static constexpr const char* kTypeName = "GstSaliencyAttach";
  static GType parent_type() { return GST_TYPE_AGGREGATOR; }
  static void class_init(GstAggregatorClass* klass);

  explicit AttachElement(GstAggregator* aggregator)
      : Element(aggregator), aggregator_(aggregator) {}

 private:
  // Containers round timestamps to a millisecond.
  static constexpr double kSlack = 1.5 * GST_MSECOND;

  static GstAggregatorClass& base_class() {
    return *GST_AGGREGATOR_CLASS(g_type_class_peek(GST_TYPE_AGGREGATOR));
  }

  GstAggregatorPad* add_pad(const char* name) const {
    GstPadTemplate* pattern = gst_element_get_pad_template(element(), name);
    auto* pad = static_cast<GstAggregatorPad*>(g_object_new(GST_TYPE_AGGREGATOR_PAD, "name", name,
                                                            "direction", GST_PAD_SINK, "template",
                                                            pattern, nullptr));
    gst_element_add_pad(element(), GST_PAD(pad));
    return pad;
  }

  void forget() {
    source_.reset();
    has_map_ = false;
    clock_.reset();
  }

  void take_map(Owned<GstBuffer> buffer, const Span& span) {
    if (buffer == source_) return;
    span_ = span;
    if (span.start && !span.end && map_info_.fps_n > 0)
      span_.end = *span.start + static_cast<double>(GST_SECOND) * map_info_.fps_d / map_info_.fps_n;
    has_map_ = !is_gap(buffer.get());
    if (has_map_) {
      const MappedFrame mapped(buffer.get(), map_info_, GST_MAP_READ);
      gray_reader_.read(mapped.gray(),
                        mapped.frame().layout.colorimetry.full_range ? 0 : 16.F / 256,
                        density_.values);
    }
    source_ = std::move(buffer);
  }

  // Moves on to the last map that starts by `frame`. False if that cannot be known yet. A map
  // stays in the pad's queue while it lasts, so that frames need not wait for the one after it.
  bool find_map(const Span& frame, bool timeout) {
    while (Owned<GstBuffer> next{gst_aggregator_pad_peek_buffer(map_pad_)}) {
      const Span span(map_pad_, next.get());
      if (span.start && frame.start && *span.start > *frame.start + kSlack) return true;
      take_map(std::move(next), span);
      const bool timed = span.start && frame.start;
      const bool covers = !timed || (span.end ? *span.end > *frame.start + kSlack
                                              : *span.start > *frame.start - kSlack);
      if (!covers || !timed || !span.end ||
          *span.end <= frame.end.value_or(*frame.start) + kSlack) {
        gst_aggregator_pad_drop_buffer(map_pad_);
        source_.reset();
      }
      if (covers) return true;
    }
    return timeout || gst_aggregator_pad_is_eos(map_pad_);
  }

  void annotate(GstBuffer* frame, const Span& span) {
    const double elapsed = clock_.tick(GST_BUFFER_PTS(frame), video_info_).elapsed;
    if (elapsed == 0) reader_.reset();
    reader_.read(MappedFrame(frame, video_info_, GST_MAP_READ).frame(), {144, 4, 4}, thumbnail_);
    const bool cut = cuts_.update(thumbnail_.rgb, elapsed);
    density_.shot += cut ? 1 : 0;

    // Past its end, a map stands in for a missing one only for a while, and never in a new shot.
    if (span.start && span_.end && *span.start + kSlack > *span_.end &&
        (cut || *span.start + kSlack > *span_.end + number("max-age"))) {
      has_map_ = false;
    }
    GstClockTime timestamp = GST_BUFFER_PTS(frame);
    if (span.start && span_.start) {
      timestamp -= static_cast<GstClockTime>(
          std::clamp(*span.start - *span_.start, 0.0, static_cast<double>(timestamp)));
    }
    (has_map_ ? SharedMap(density_, timestamp) : SharedMap())
        .attach(frame, visible_rect(frame, video_info_));
  }

  // The base class drops tags, and would send a segment only with a buffer.
  void send_waiting_events() {
    if (waiting_events_.empty() || !gst_pad_has_current_caps(aggregator_->srcpad)) return;
    std::ranges::stable_partition(waiting_events_, [](const auto& event) {
      return GST_EVENT_TYPE(event.get()) == GST_EVENT_SEGMENT;
    });
    const GstSegment segment = segment_of(video_pad_);
    if (GST_EVENT_TYPE(waiting_events_.front().get()) == GST_EVENT_SEGMENT)
      gst_aggregator_update_segment(aggregator_, &segment);
    for (Owned<GstEvent>& event : std::exchange(waiting_events_, {}))
      gst_pad_push_event(aggregator_->srcpad, event.release());
  }

  GstFlowReturn aggregate(bool timeout) {
    Owned<GstBuffer> frame(gst_aggregator_pad_peek_buffer(video_pad_));
    if (!frame)
      return gst_aggregator_pad_is_eos(video_pad_) ? GST_FLOW_EOS : GST_AGGREGATOR_FLOW_NEED_DATA;
    const Span span(video_pad_, frame.get());
    if (!find_map(span, timeout)) return GST_AGGREGATOR_FLOW_NEED_DATA;
    gst_aggregator_pad_drop_buffer(video_pad_);

    send_waiting_events();
    if (is_gap(frame.get())) {
      clock_.reset();
      if (waiting_events_.empty())
        gst_pad_push_event(
            aggregator_->srcpad,
            gst_event_new_gap(GST_BUFFER_PTS(frame.get()), GST_BUFFER_DURATION(frame.get())));
      return GST_FLOW_OK;
    }
    frame = with_writable_metas(std::move(frame));
    annotate(frame.get(), span);
    return gst_aggregator_finish_buffer(aggregator_, frame.release());
  }

  // Returns false for caps that cannot be read.
  bool note_event(GstAggregatorPad* pad, GstEvent* event) {
    const bool segment = GST_EVENT_TYPE(event) == GST_EVENT_SEGMENT;
    if (pad == video_pad_ && (segment || GST_EVENT_TYPE(event) == GST_EVENT_TAG))
      waiting_events_.emplace_back(gst_event_ref(event));
    if (pad == video_pad_ && segment) clock_.reset();
    if (GST_EVENT_TYPE(event) != GST_EVENT_CAPS) return true;
    GstCaps* caps = nullptr;
    gst_event_parse_caps(event, &caps);
    if (!gst_video_info_from_caps(pad == video_pad_ ? &video_info_ : &map_info_, caps))
      return false;
    if (pad == video_pad_) {
      clock_.reset();
      gst_aggregator_set_src_caps(aggregator_, caps);
    }
    return true;
  }

  GstAggregator* aggregator_;
  GstAggregatorPad* video_pad_ = add_pad("video");
  GstAggregatorPad* map_pad_ = add_pad("map");

  // These belong to the aggregator's thread.
  GstVideoInfo video_info_{};
  GstVideoInfo map_info_{};
  std::vector<Owned<GstEvent>> waiting_events_;
  Owned<GstBuffer> source_;  // The buffer that density_ came from, while it is still queued.
  Span span_;
  bool has_map_ = false;
  Density density_;
  GrayReader gray_reader_;
  FrameClock clock_;
  FrameReader reader_;
  Picture thumbnail_;
  CutDetector cuts_;
};

void AttachElement::class_init(GstAggregatorClass* klass) {
  describe(klass, "Saliency attach", "Filter/Combiner/Video",
           "Attaches a gray video to another as its attention maps");
  add_pad_template(klass, "video", GST_PAD_SINK, video_caps(), GST_TYPE_AGGREGATOR_PAD);
  add_pad_template(klass, "map", GST_PAD_SINK, gray_caps(), GST_TYPE_AGGREGATOR_PAD);
  add_pad_template(klass, "src", GST_PAD_SRC, video_caps(), GST_TYPE_AGGREGATOR_PAD);
  install_properties(
      klass,
      {g_param_spec_uint64("max-age", "Longest age",
                           "Nanoseconds past its end for which a map stands in for missing ones", 0,
                           G_MAXINT64, GST_SECOND / 2, kLive)});

  klass->aggregate = [](GstAggregator* object, gboolean timeout) {
    auto& attach = self<AttachElement>(object);
    return attach.guarded(GST_FLOW_ERROR, [&] { return attach.aggregate(timeout != FALSE); });
  };
  klass->flush = [](GstAggregator* object) {
    self<AttachElement>(object).forget();
    return GST_FLOW_OK;
  };
  klass->stop = [](GstAggregator* object) -> gboolean {
    self<AttachElement>(object).forget();
    self<AttachElement>(object).waiting_events_.clear();
    return TRUE;
  };
  // In a live pipeline, a frame waits for its map only until it is due.
  klass->get_next_time = [](GstAggregator* object) -> GstClockTime {
    GstAggregatorPad* pad = self<AttachElement>(object).video_pad_;
    const Owned<GstBuffer> frame(gst_aggregator_pad_peek_buffer(pad));
    return frame
               ? static_cast<GstClockTime>(std::max(Span(pad, frame.get()).start.value_or(0), 0.0))
               : GST_CLOCK_TIME_NONE;
  };
  // The video's caps are passed on as they come.
  klass->negotiate = [](GstAggregator*) -> gboolean { return TRUE; };
  klass->sink_event = [](GstAggregator* object, GstAggregatorPad* pad,
                         GstEvent* event) -> gboolean {
    auto& attach = self<AttachElement>(object);
    Owned<GstEvent> owned(event);
    return attach.note_event(pad, event) && (GST_EVENT_TYPE(event) == GST_EVENT_TAG ||
                                             base_class().sink_event(object, pad, owned.release()));
  };
  klass->sink_query = [](GstAggregator* object, GstAggregatorPad* pad,
                         GstQuery* query) -> gboolean {
    const bool video = pad == self<AttachElement>(object).video_pad_;
    if (GST_QUERY_TYPE(query) == GST_QUERY_ALLOCATION) {
      if (video) return gst_pad_peer_query(object->srcpad, query);
      gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);
      return TRUE;
    }
    if (!video || GST_QUERY_TYPE(query) != GST_QUERY_CAPS)
      return base_class().sink_query(object, pad, query);
    GstCaps* filter = nullptr;
    gst_query_parse_caps(query, &filter);
    const Owned<GstCaps> own(gst_pad_get_pad_template_caps(GST_PAD(pad)));
    const Owned<GstCaps> wanted(
        filter != nullptr ? gst_caps_intersect_full(filter, own.get(), GST_CAPS_INTERSECT_FIRST)
                          : gst_caps_ref(own.get()));
    gst_query_set_caps_result(
        query, Owned<GstCaps>(gst_pad_peer_query_caps(object->srcpad, wanted.get())).get());
    return TRUE;
  };
}

}  // namespace

GType attach_type() {
  return type_of<AttachElement>();
}

}  // namespace saliency::gst
