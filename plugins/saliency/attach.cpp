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
#include "attention/cuts.h"
#include "image/frame_reader.h"
#include "saliency/elements.h"
#include "saliency/map_track.h"

namespace saliency::gst {
namespace {

// How long a demuxer or a decoder may take to link the map pad before the user is told.
constexpr GstClockTime kPatience = 3 * GST_SECOND;

// GstAggregator makes one new stream of several equal ones. Here the video passes through, with its
// events and queries, and the maps only ride along.
class AttachElement : public Element {
 public:
  using Parent = GstAggregator;
  using ParentClass = GstAggregatorClass;
  static constexpr const char* kTypeName = "GstSaliencyAttach";
  static GType parent_type() { return GST_TYPE_AGGREGATOR; }
  static void class_init(GstAggregatorClass* klass);

  explicit AttachElement(GstAggregator* aggregator) : Element(aggregator), aggregator_(aggregator) {
    gst_pad_add_probe(
        GST_PAD(map_pad_),
        static_cast<GstPadProbeType>(GST_PAD_PROBE_TYPE_QUERY_UPSTREAM | GST_PAD_PROBE_TYPE_PULL),
        lift_latency_limit, nullptr, nullptr);
  }

 private:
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

  // The pad queues maps for as long as the video is delayed, so their source, such as an appsrc,
  // need not. The base class would refuse to run without a queue before it.
  static GstPadProbeReturn lift_latency_limit(GstPad* /*pad*/, GstPadProbeInfo* info,
                                              gpointer /*data*/) {
    GstQuery* query = gst_pad_probe_info_get_query(info);
    if (GST_QUERY_TYPE(query) == GST_QUERY_LATENCY) {
      gboolean live = FALSE;
      GstClockTime least = 0;
      gst_query_parse_latency(query, &live, &least, nullptr);
      gst_query_set_latency(query, live, least, GST_CLOCK_TIME_NONE);
    }
    return GST_PAD_PROBE_OK;
  }

  void forget() {
    maps_.forget();
    clock_.reset();
  }

  void annotate(GstBuffer* frame, const Span& span) {
    const double elapsed = clock_.tick(GST_BUFFER_PTS(frame), video_info_).elapsed;
    if (elapsed == 0) reader_.reset();
    reader_.read(MappedFrame(frame, video_info_, GST_MAP_READ).frame(), {144, 4, 4}, thumbnail_);
    const bool cut = cuts_.update(thumbnail_.rgb, elapsed);
    maps_.map_for(span, GST_BUFFER_PTS(frame), cut, number("max-age"))
        .attach(frame, visible_rect(frame, video_info_));
  }

  // The base class drops tags, and would send a segment only with a buffer.
  void send_waiting_events() {
    if (waiting_events_.empty() || !gst_pad_has_current_caps(aggregator_->srcpad)) return;
    const GstSegment segment = segment_of(video_pad_);
    for (const bool segments : {true, false}) {
      for (Owned<GstEvent>& event : waiting_events_) {
        if (!event || (GST_EVENT_TYPE(event.get()) == GST_EVENT_SEGMENT) != segments) continue;
        if (segments) gst_aggregator_update_segment(aggregator_, &segment);
        gst_pad_push_event(aggregator_->srcpad, event.release());
      }
    }
    waiting_events_.clear();
  }

  GstFlowReturn aggregate(bool timeout) {
    Owned<GstBuffer> frame(gst_aggregator_pad_peek_buffer(video_pad_));
    if (!frame)
      return gst_aggregator_pad_is_eos(video_pad_) ? GST_FLOW_EOS : GST_AGGREGATOR_FLOW_NEED_DATA;
    const Span span(video_pad_, frame.get());
    if (!maps_.advance(span) && !timeout) return GST_AGGREGATOR_FLOW_NEED_DATA;
    send_waiting_events();
    const GstClockTime pts = GST_BUFFER_PTS(frame.get());
    const GstClockTime duration = GST_BUFFER_DURATION(frame.get());
    gst_aggregator_selected_samples(aggregator_, pts, GST_BUFFER_DTS(frame.get()), duration,
                                    nullptr);
    gst_aggregator_pad_drop_buffer(video_pad_);

    if (is_gap(frame.get())) {
      clock_.reset();
      if (waiting_events_.empty())
        gst_pad_push_event(aggregator_->srcpad, gst_event_new_gap(pts, duration));
      return GST_FLOW_OK;
    }
    frame = with_writable_metas(std::move(frame));
    annotate(frame.get(), span);
    return gst_aggregator_finish_buffer(aggregator_, frame.release());
  }

  // In a live pipeline, a frame waits for its map only until it is due, and the end not at all.
  GstClockTime next_time() const {
    const Owned<GstBuffer> frame(gst_aggregator_pad_peek_buffer(video_pad_));
    if (!frame) return gst_aggregator_pad_is_eos(video_pad_) ? 0 : GST_CLOCK_TIME_NONE;
    return static_cast<GstClockTime>(
        std::max(Span(video_pad_, frame.get()).start.value_or(0), 0.0));
  }

  // A pad that is linked late cannot be told from one that was forgotten, so this is a warning.
  void watch_for_link() {
    if (watch_ || gst_pad_is_linked(GST_PAD(map_pad_))) return;
    const Owned<GstClock> clock(gst_system_clock_obtain());
    watch_.reset(
        gst_clock_new_single_shot_id(clock.get(), gst_clock_get_time(clock.get()) + kPatience));
    gst_clock_id_wait_async(
        watch_.get(),
        [](GstClock*, GstClockTime, GstClockID, gpointer pad) -> gboolean {
          const Owned<GstElement> owner(gst_pad_get_parent_element(GST_PAD(pad)));
          if (!owner || gst_pad_is_linked(GST_PAD(pad))) return TRUE;
          self<AttachElement>(owner.get())
              .post(GST_MESSAGE_WARNING, GST_CORE_ERROR, GST_CORE_ERROR_PAD,
                    "Nothing is linked to the pad \"map\"",
                    "the video waits for its maps, unless it is live");
          return TRUE;
        },
        gst_object_ref(map_pad_), gst_object_unref);
  }

  static GstCaps* caps_in(GstEvent* event) {
    GstCaps* caps = nullptr;
    gst_event_parse_caps(event, &caps);
    return caps;
  }

  bool take_video_event(Owned<GstEvent> event) {
    switch (GST_EVENT_TYPE(event.get())) {
      case GST_EVENT_STREAM_START:
        // The base class starts the first stream. Tags, such as a rotation, end with each.
        if (!gst_pad_has_current_caps(aggregator_->srcpad)) break;
        send_waiting_events();
        gst_pad_push_event(aggregator_->srcpad, gst_event_ref(event.get()));
        break;
      case GST_EVENT_CAPS:
        if (!gst_video_info_from_caps(&video_info_, caps_in(event.get()))) return false;
        clock_.reset();
        watch_for_link();
        gst_aggregator_set_src_caps(aggregator_, caps_in(event.get()));
        break;
      case GST_EVENT_SEGMENT:
        clock_.reset();
        [[fallthrough]];
      case GST_EVENT_TAG:
        waiting_events_.emplace_back(gst_event_ref(event.get()));
        break;
      case GST_EVENT_FLUSH_STOP:  // It is serialised, but does not come on the aggregator's thread.
        break;
      default:
        if (is_serialised(event.get())) send_waiting_events();
    }
    return base_class().sink_event(aggregator_, video_pad_, event.release()) != FALSE;
  }

  // The base class would pass on any event that it has no use for.
  bool take_map_event(Owned<GstEvent> event) {
    switch (GST_EVENT_TYPE(event.get())) {
      case GST_EVENT_CAPS:
        return maps_.set_caps(caps_in(event.get()));
      case GST_EVENT_STREAM_START:
      case GST_EVENT_SEGMENT:
      case GST_EVENT_GAP:
      case GST_EVENT_EOS:
      case GST_EVENT_FLUSH_START:
      case GST_EVENT_FLUSH_STOP:
        return base_class().sink_event(aggregator_, map_pad_, event.release()) != FALSE;
      default:
        return true;
    }
  }

  static bool can_seek(GstAggregatorPad* pad) {
    const Owned<GstQuery> query(gst_query_new_seeking(GST_FORMAT_TIME));
    gboolean seekable = gst_pad_is_linked(GST_PAD(pad));
    if (gst_pad_peer_query(GST_PAD(pad), query.get()))
      gst_query_parse_seeking(query.get(), nullptr, &seekable, nullptr, nullptr);
    return seekable != FALSE;
  }

  bool take_upstream_event(Owned<GstEvent> event) {
    switch (GST_EVENT_TYPE(event.get())) {
      case GST_EVENT_SEEK:
        // The base class would stop, and wait for ever for the other pad's flush.
        if (!can_seek(video_pad_) || !can_seek(map_pad_)) return false;
        break;
      case GST_EVENT_RECONFIGURE:
      case GST_EVENT_NAVIGATION:
        return gst_pad_push_event(GST_PAD(video_pad_), event.release()) != FALSE;
      default:
        break;
    }
    return base_class().src_event(aggregator_, event.release()) != FALSE;
  }

  // The caps that `pad` takes are those of the peer on the other side.
  static bool proxy_caps(GstPad* pad, GstPad* other, GstQuery* query) {
    GstCaps* filter = nullptr;
    gst_query_parse_caps(query, &filter);
    const Owned<GstCaps> own(gst_pad_get_pad_template_caps(pad));
    const Owned<GstCaps> wanted(
        filter != nullptr ? gst_caps_intersect_full(filter, own.get(), GST_CAPS_INTERSECT_FIRST)
                          : gst_caps_ref(own.get()));
    gst_query_set_caps_result(query,
                              Owned<GstCaps>(gst_pad_peer_query_caps(other, wanted.get())).get());
    return true;
  }

  bool answer_upstream(GstAggregatorPad* pad, GstQuery* query) const {
    if (GST_QUERY_TYPE(query) == GST_QUERY_ALLOCATION) {
      if (pad == video_pad_) return gst_pad_peer_query(aggregator_->srcpad, query) != FALSE;
      gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);
      return true;
    }
    if (pad == video_pad_ && GST_QUERY_TYPE(query) == GST_QUERY_CAPS)
      return proxy_caps(GST_PAD(pad), aggregator_->srcpad, query);
    const bool about_caps =
        GST_QUERY_TYPE(query) == GST_QUERY_CAPS || GST_QUERY_TYPE(query) == GST_QUERY_ACCEPT_CAPS;
    return (pad == video_pad_ || about_caps) &&
           base_class().sink_query(aggregator_, pad, query) != FALSE;
  }

  bool answer_downstream(GstQuery* query) const {
    switch (GST_QUERY_TYPE(query)) {
      case GST_QUERY_CAPS:
        return proxy_caps(aggregator_->srcpad, GST_PAD(video_pad_), query);
      case GST_QUERY_SEEKING:
        if (!can_seek(map_pad_)) break;
        [[fallthrough]];
      default:
        return gst_pad_peer_query(GST_PAD(video_pad_), query) != FALSE;
      case GST_QUERY_ACCEPT_CAPS:
      case GST_QUERY_LATENCY:
      case GST_QUERY_SCHEDULING:
        break;
    }
    return base_class().src_query(aggregator_, query) != FALSE;
  }

  struct Cancel {
    void operator()(GstClockID id) const {
      gst_clock_id_unschedule(id);
      gst_clock_id_unref(id);
    }
  };

  GstAggregator* aggregator_;
  GstAggregatorPad* video_pad_ = add_pad("video");
  GstAggregatorPad* map_pad_ = add_pad("map");

  // These belong to the aggregator's thread.
  GstVideoInfo video_info_{};
  std::vector<Owned<GstEvent>> waiting_events_;
  std::unique_ptr<void, Cancel> watch_;
  MapTrack maps_{map_pad_};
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
    auto& attach = self<AttachElement>(object);
    attach.forget();
    attach.waiting_events_.clear();
    attach.watch_.reset();
    return TRUE;
  };
  klass->get_next_time = [](GstAggregator* object) {
    return self<AttachElement>(object).next_time();
  };
  // The video's caps are passed on as they come.
  klass->negotiate = [](GstAggregator*) -> gboolean { return TRUE; };
  klass->sink_event = [](GstAggregator* object, GstAggregatorPad* pad,
                         GstEvent* event) -> gboolean {
    auto& attach = self<AttachElement>(object);
    return pad == attach.video_pad_ ? attach.take_video_event(Owned<GstEvent>(event))
                                    : attach.take_map_event(Owned<GstEvent>(event));
  };
  klass->src_event = [](GstAggregator* object, GstEvent* event) -> gboolean {
    return self<AttachElement>(object).take_upstream_event(Owned<GstEvent>(event));
  };
  klass->sink_query = [](GstAggregator* object, GstAggregatorPad* pad,
                         GstQuery* query) -> gboolean {
    return self<AttachElement>(object).answer_upstream(pad, query);
  };
  klass->src_query = [](GstAggregator* object, GstQuery* query) -> gboolean {
    return self<AttachElement>(object).answer_downstream(query);
  };
}

}  // namespace

GType attach_type() {
  return type_of<AttachElement>();
}

}  // namespace saliency::gst
