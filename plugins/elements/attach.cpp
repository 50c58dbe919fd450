// SPDX-License-Identifier: LGPL-2.1-or-later

/**
 * SECTION:element-saliencyattach
 *
 * Attaches the luma of a video's frames, as attention maps, to the frames of another that are shown
 * at the same running time. The map covers the whole picture, whatever the size of either.
 *
 * |[
 * gst-launch-1.0 videotestsrc ! saliencyattach name=a ! saliencyoverlay \
 *     ! videoconvert ! autovideosink videotestsrc pattern=ball \
 *     ! video/x-raw,format=GRAY8 ! a.map
 * ]|
 */
#include "analysis/scene_reader.h"
#include "common/properties.h"
#include "elements/elements.h"
#include "elements/map_track.h"
#include "video/frame_clock.h"

namespace saliency::gst {
namespace {

// Frames are scaled down only to find their cuts.
constexpr PictureSpec kSmallPicture{144, 4, 4};

// How long a demuxer or a decoder may take to link the map pad before the user is told.
constexpr GstClockTime kPatience = 3 * GST_SECOND;

// GstAggregator makes one new stream of several equal ones. Here the video passes through, with its
// events and queries, and the maps only ride along.
class AttachElement : public Element {
 public:
  using Parent = GstAggregator;
  using ParentClass = GstAggregatorClass;
  static constexpr const char* kName = "saliencyattach";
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
    clock_.seek();
  }

  void annotate(GstBuffer* frame, const Span& span) {
    const FrameTimer timer(*this, frame);
    const MappedFrame mapped(frame, video_info_, GST_MAP_READ, tags_.orientation());
    const Cut cut =
        reader_.read(mapped.frame(), kSmallPicture, clock_.tick(GST_BUFFER_PTS(frame)), scene_);
    if (cut != Cut::kNone) {
      GST_INFO_OBJECT(element(), "cut at %" GST_TIME_FORMAT " (%s)",
                      GST_TIME_ARGS(GST_BUFFER_PTS(frame)), saliency::describe(cut));
    }
    maps_.map_for({span, GST_BUFFER_PTS(frame), mapped.frame(), scene_.shot}, max_age_)
        .attach(frame, mapped.frame().visible());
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
              .post(GST_MESSAGE_WARNING,
                    {GST_CORE_ERROR, GST_CORE_ERROR_PAD, "Nothing is linked to the pad \"map\"",
                     "the video waits for its maps, unless it is live"});
          return TRUE;
        },
        gst_object_ref(map_pad_), gst_object_unref);
  }

  // The end of a flush is serialised, but does not come on the aggregator's thread.
  static bool runs_on_own_thread(GstEvent* event) {
    return is_serialised(event) && GST_EVENT_TYPE(event) != GST_EVENT_FLUSH_STOP;
  }

  static GstCaps* caps_in(GstEvent* event) {
    GstCaps* caps = nullptr;
    gst_event_parse_caps(event, &caps);
    return caps;
  }

  bool take_video_event(Owned<GstEvent> event) {
    if (runs_on_own_thread(event.get())) {
      event = tags_.follow(std::move(event));
      clock_.follow(event.get());
    }
    switch (GST_EVENT_TYPE(event.get())) {
      case GST_EVENT_STREAM_START:
        // The base class starts the first stream. Tags, such as a rotation, end with each.
        if (!gst_pad_has_current_caps(aggregator_->srcpad)) break;
        send_waiting_events();
        gst_pad_push_event(aggregator_->srcpad, gst_event_ref(event.get()));
        break;
      case GST_EVENT_CAPS:
        if (!read_caps(caps_in(event.get()), video_info_)) return false;
        GST_INFO_OBJECT(element(), "the video is %" GST_PTR_FORMAT, caps_in(event.get()));
        watch_for_link();
        gst_aggregator_set_src_caps(aggregator_, caps_in(event.get()));
        break;
      case GST_EVENT_SEGMENT:
      case GST_EVENT_TAG:
        waiting_events_.emplace_back(gst_event_ref(event.get()));
        break;
      default:
        if (runs_on_own_thread(event.get())) send_waiting_events();
    }
    return base_class().sink_event(aggregator_, video_pad_, event.release()) != FALSE;
  }

  // The base class would pass on any event that it has no use for.
  bool take_map_event(Owned<GstEvent> event) {
    if (runs_on_own_thread(event.get())) event = maps_.follow_tags(std::move(event));
    switch (GST_EVENT_TYPE(event.get())) {
      case GST_EVENT_CAPS:
        GST_INFO_OBJECT(element(), "the maps are %" GST_PTR_FORMAT, caps_in(event.get()));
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

  // A serialised query waits in the pad's queue for the aggregator's thread. Before
  // GStreamer 1.22.9, a flush lets its sender return and free it while that thread is still using
  // it.
  struct QueuedQuery {
    std::mutex mutex;  // Held while the query is answered.
    GstQuery* query = nullptr;

    void set(GstQuery* waiting) {
      const std::lock_guard lock(mutex);
      query = waiting;
    }
  };

  QueuedQuery& queued_on(GstAggregatorPad* pad) { return queued_[pad == video_pad_ ? 0 : 1]; }

  bool queue_query(GstAggregatorPad* pad, GstQuery* query) {
    if ((gst_query_type_get_flags(GST_QUERY_TYPE(query)) & GST_QUERY_TYPE_SERIALIZED) == 0)
      return answer_upstream(pad, query);
    queued_on(pad).set(query);
    const bool answered = base_class().sink_query_pre_queue(aggregator_, pad, query) != FALSE;
    queued_on(pad).set(nullptr);
    return answered;
  }

  bool answer_queued(GstAggregatorPad* pad, GstQuery* query) {
    const std::lock_guard lock(queued_on(pad).mutex);
    return queued_on(pad).query == query && answer_upstream(pad, query);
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

  std::atomic<guint64> max_age_;

  GstAggregator* aggregator_;
  GstAggregatorPad* video_pad_ = add_pad("video");
  GstAggregatorPad* map_pad_ = add_pad("map");
  std::array<QueuedQuery, 2> queued_;

  // These belong to the aggregator's thread.
  GstVideoInfo video_info_{};
  std::vector<Owned<GstEvent>> waiting_events_;
  std::unique_ptr<void, Cancel> watch_;
  MapTrack maps_{map_pad_};
  FrameClock clock_;
  OrientationTags tags_{GST_PAD(video_pad_)};
  SceneReader reader_;
  Scene scene_;
};

void AttachElement::class_init(GstAggregatorClass* klass) {
  describe(klass, "Saliency attach", "Filter/Combiner/Video",
           "Attaches a gray video to another as its attention maps");
  add_pad_template(klass, "video", GST_PAD_SINK, video_caps(), GST_TYPE_AGGREGATOR_PAD);
  add_pad_template(klass, "map", GST_PAD_SINK, gray_caps() + "; " + video_caps(),
                   GST_TYPE_AGGREGATOR_PAD);
  add_pad_template(klass, "src", GST_PAD_SRC, video_caps(), GST_TYPE_AGGREGATOR_PAD);
  install_properties(
      klass, {field(&AttachElement::max_age_,
                    g_param_spec_uint64(
                        "max-age", "Longest age",
                        "Nanoseconds past its end for which a map stands in for missing ones", 0,
                        G_MAXINT64, GST_SECOND / 2, kLive))});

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
    return self<AttachElement>(object).answer_queued(pad, query);
  };
  klass->sink_query_pre_queue = [](GstAggregator* object, GstAggregatorPad* pad,
                                   GstQuery* query) -> gboolean {
    return self<AttachElement>(object).queue_query(pad, query);
  };
  klass->src_query = [](GstAggregator* object, GstQuery* query) -> gboolean {
    return self<AttachElement>(object).answer_downstream(query);
  };
}

}  // namespace

bool register_attach(GstPlugin* plugin) {
  return register_element<AttachElement>(plugin);
}

}  // namespace saliency::gst
