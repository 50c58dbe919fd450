// SPDX-License-Identifier: LGPL-2.1-or-later

/**
 * SECTION:element-saliencycrop
 *
 * Reframes video to another aspect ratio, with a steady window that follows attention.
 *
 * |[
 * gst-launch-1.0 filesrc location=clip.mp4 ! decodebin ! lcksvdsaliency \
 *     ! saliencycrop aspect-ratio=9/16 ! videoconvert ! autovideosink
 * ]|
 */
#include <atomic>
#include <deque>

#include "common/detections.h"
#include "common/region_meta.h"
#include "core/error.h"
#include "elements/crop_caps.h"
#include "elements/crop_metas.h"
#include "elements/elements.h"
#include "elements/filter.h"
#include "elements/stall_watch.h"
#include "framing/crop_path.h"

namespace saliency::gst {
namespace {

constexpr size_t kMostFramesAhead = 300;
constexpr int kHighestUsualRate = 60;
constexpr double kTimeSlack = 1e-6;  // Timestamps are rounded.
// In a stall the held frames go in this many parts. Fewer end it sooner, and lose more look-ahead.
constexpr size_t kRoundsOfGivingUp = 4;
// Starvation comes back as soon as the frames are held again, which a pause of the source does not.
// So only a second stall within this many times the held frames lowers the look-ahead for good.
constexpr size_t kRefillsInARelapse = 2;

class CropElement : public VideoFilter {
 public:
  static constexpr const char* kName = "saliencycrop";
  static constexpr const char* kTypeName = "GstSaliencyCrop";
  static GType parent_type() { return type_of<VideoFilter>(); }
  static void class_init(GstBaseTransformClass* klass);

  explicit CropElement(GstBaseTransform* transform) : VideoFilter(transform) {
    gst_base_transform_set_in_place(transform, FALSE);
  }

 private:
  struct Waiting {
    Owned<GstBuffer> frame;
    Tick tick;
    std::vector<Owned<GstEvent>> gaps_after;
  };

  /// What path_ is set up for.
  struct Geometry {
    Size frame;
    Size window;
    Orientation orientation;
    bool operator==(const Geometry&) const = default;
  };

  void aspect_changed() { gst_base_transform_reconfigure_src(transform()); }

  void look_ahead_changed() {
    most_held_ = kMostFramesAhead;
    gst_base_transform_reconfigure_sink(transform());  // Its pool may have to grow.
    gst_element_post_message(element(), gst_message_new_latency(GST_OBJECT(element())));
  }

  double stored_aspect() const {
    const GstVideoOrientationMethod given = direction();
    const bool turned =
        given >= GST_VIDEO_ORIENTATION_AUTO ? on_its_side_.load() : orientation_of(given).transpose;
    return turned ? 1 / aspect_.load().value() : aspect_.load().value();
  }

  bool start() override {
    maps_.reset();
    most_held_ = kMostFramesAhead;
    warned_of_stall_ = false;
    frames_on_trial_ = 0;
    return true;
  }

  void stop() override {
    watch_.reset();
    forget();
  }

  // Controlled properties follow the frame that leaves, not the one that arrives.
  void before_frame(GstBuffer* /*frame*/) override {}

  void forget() {
    waiting_.clear();
    due_gaps_.clear();
    planned_ = {};
  }

  // An event must not overtake the frames that wait, but tags come too often to stop waiting for.
  // So do the gaps of lost packets, which wait in line with the frames.
  void on_event(GstEvent* event, Orientation next) override {
    const GstEventType type = GST_EVENT_TYPE(event);
    if (type == GST_EVENT_FLUSH_STOP) forget();
    if (type != GST_EVENT_TAG || next != orientation())
      push_oldest(type == GST_EVENT_GAP ? frames_outlasted_by(event) : waiting_.size());
    if (on_its_side_.exchange(next.transpose) != next.transpose) aspect_changed();
  }

  bool send_event(Owned<GstEvent> event) override {
    if (waiting_.empty() || GST_EVENT_TYPE(event.get()) != GST_EVENT_GAP)
      return VideoFilter::send_event(std::move(event));
    waiting_.back().gaps_after.push_back(std::move(event));
    return true;
  }

  void send_due_gaps() {
    for (Owned<GstEvent>& event : std::exchange(due_gaps_, {}))
      VideoFilter::send_event(std::move(event));
  }

  // The frames whose look-ahead ends within a gap have nothing more to wait for.
  size_t frames_outlasted_by(GstEvent* gap) const {
    GstClockTime start = 0;
    GstClockTime duration = 0;
    gst_event_parse_gap(gap, &start, &duration);
    const GstClockTime end = start + (GST_CLOCK_TIME_IS_VALID(duration) ? duration : 0);
    return std::ranges::count_if(waiting_, [&](const Waiting& waiting) {
      return GST_BUFFER_PTS(waiting.frame.get()) + look_ahead_ <= end;
    });
  }

  void push_oldest(size_t count) {
    GstFlowReturn flow = GST_FLOW_OK;
    for (; flow == GST_FLOW_OK && count > 0 && !waiting_.empty(); --count) {
      GstBuffer* out = nullptr;
      flow = release_oldest(&out);
      const Owned<GstBuffer> unused(flow == GST_FLOW_OK ? nullptr : out);
      if (flow == GST_FLOW_OK && out != nullptr) flow = gst_pad_push(transform()->srcpad, out);
      send_due_gaps();
    }
    if (flow != GST_FLOW_OK) forget();
    if (flow <= GST_FLOW_NOT_NEGOTIATED) GST_ELEMENT_FLOW_ERROR(element(), flow);
  }

  bool give_up_frames(bool first) {
    if (waiting_.empty()) return false;
    if (first) held_at_stall_ = waiting_.size();
    if (!std::exchange(warned_of_stall_, true)) {
      post(GST_MESSAGE_WARNING,
           {GST_CORE_ERROR, GST_CORE_ERROR_CLOCK, "Giving up some of the look-ahead",
            "no frame comes while others are held here. Unless the source has paused, let the "
            "queues of the other "
            "branches hold more than look-ahead, in time, buffers and bytes.",
            fmt::format("upstream stopped with {} frames held", waiting_.size())});
    }
    push_oldest((held_at_stall_ + kRoundsOfGivingUp - 1) / kRoundsOfGivingUp);
    return true;
  }

  void observe(const Waiting& waiting) {
    const Rect visible = visible_rect(waiting.frame.get(), in_info());
    faces_.clear();
    if (keep_faces_) read_regions(waiting.frame.get(), visible, RegionKind::kFace, faces_);
    const auto [map, step] = maps_.read(waiting.frame.get(), visible, waiting.tick);
    path_.observe(map, faces_, step);
  }

  // The output size may change while frames are waiting.
  void follow_caps() {
    const Geometry geometry{
        {in_info().width, in_info().height}, {out_info().width, out_info().height}, orientation()};
    if (std::exchange(planned_, geometry) == geometry) return;
    path_.configure(geometry.frame, geometry.window, geometry.orientation);
    for (const Waiting& waiting : waiting_) observe(waiting);
  }

  void take_queued_frame() {
    if (watch_ && watch_->frame_arrived()) {
      if (frames_on_trial_ > 0) {
        most_held_ = waiting_.size();
        GST_INFO_OBJECT(element(), "upstream was starved again, so at most %zu frames are held",
                        waiting_.size());
      }
      frames_on_trial_ = kRefillsInARelapse * held_at_stall_;
    } else if (frames_on_trial_ > 0) {
      --frames_on_trial_;
    }
    follow_caps();
    observe(waiting_.emplace_back(
        Waiting{Owned<GstBuffer>(std::exchange(transform()->queued_buf, nullptr)), tick(), {}}));
  }

  // Waiting stops where the next frame would take the delay past the look-ahead.
  bool oldest_may_wait() const {
    if (look_ahead_ == 0 || !timed() || waiting_.size() > most_held_) return false;
    double ahead = in_info().fps_n > 0 ? static_cast<double>(in_info().fps_d) / in_info().fps_n
                                       : waiting_.back().tick.seconds;
    ahead += waiting_.back().tick.time - waiting_.front().tick.time;
    return ahead < static_cast<double>(look_ahead_) / GST_SECOND + kTimeSlack;
  }

  // The base class calls this until it gives no frame.
  GstFlowReturn generate(GstBuffer** out) {
    *out = nullptr;
    send_due_gaps();
    if (transform()->queued_buf != nullptr) take_queued_frame();
    if (!waiting_.empty() && !oldest_may_wait()) return release_oldest(out);
    if (!waiting_.empty() && !watch_) {
      watch_.emplace(transform()->sinkpad, [this](bool first) {
        return guarded(false, [&] { return give_up_frames(first); });
      });
    }
    if (watch_) watch_->frame_done();
    return GST_FLOW_OK;
  }

  GstFlowReturn release_oldest(GstBuffer** out) {
    follow_caps();
    GstBuffer* frame = waiting_.front().frame.get();
    follow_controllers(transform()->segment, GST_BUFFER_PTS(frame));
    window_ = path_.place({max_speed_, max_acceleration_, steadiness_});
    if (const auto& decision = path_.decision()) {
      GST_DEBUG_OBJECT(element(),
                       "at %" GST_TIME_FORMAT
                       " the window heads from %.3f to %.3f of the free side, "
                       "for %.3f more of the attention: %s",
                       GST_TIME_ARGS(GST_BUFFER_PTS(frame)), decision->from, decision->to,
                       decision->gain, decision->reason);
    }
    transform()->queued_buf = waiting_.front().frame.release();
    due_gaps_ = std::move(waiting_.front().gaps_after);
    waiting_.pop_front();
    return base_class().generate_output(transform(), out);
  }

  GstFlowReturn cut(GstBuffer* frame, GstBuffer* out) {
    const MappedFrame from(frame, in_info(), GST_MAP_READ);
    const Rect visible = from.frame().visible();
    if (visible.size() != planned_.frame)
      throw InputError("the buffer's crop meta disagrees with the caps");
    // Interlaced chroma lines alternate between the fields too.
    const int rows = from.frame().layout.interlaced ? 4 : 2;
    const Rect window{(visible.x + window_.x) / 2 * 2, (visible.y + window_.y) / rows * rows,
                      window_.width, window_.height};
    copy_window(from.frame(), window, MappedFrame(out, out_info(), GST_MAP_WRITE).writable());
    metas_.carry(frame, window, out);
    set_view({window.x - visible.x, window.y - visible.y, window.width, window.height});
    if (post_messages_) {
      Owned<GstStructure> message = frame_message("saliencycrop", frame);
      gst_structure_set(message.get(), "x", G_TYPE_INT, window.x, "y", G_TYPE_INT, window.y,
                        "width", G_TYPE_INT, window.width, "height", G_TYPE_INT, window.height,
                        nullptr);
      post_message(std::move(message));
    }
    return GST_FLOW_OK;
  }

  bool answer(GstPadDirection direction, GstQuery* query) {
    if (direction == GST_PAD_SINK && GST_QUERY_TYPE(query) == GST_QUERY_DRAIN)
      push_oldest(waiting_.size());
    if (!base_class().query(transform(), direction, query)) return false;
    const GstClockTime delay = look_ahead_;
    if (direction == GST_PAD_SRC && GST_QUERY_TYPE(query) == GST_QUERY_LATENCY) {
      gboolean live = FALSE;
      GstClockTime least = 0;
      GstClockTime most = 0;
      gst_query_parse_latency(query, &live, &least, &most);
      gst_query_set_latency(query, live, least + delay,
                            GST_CLOCK_TIME_IS_VALID(most) ? most + delay : most);
    } else if (GST_QUERY_TYPE(query) == GST_QUERY_ALLOCATION && delay > 0) {
      // Upstream's pool must have room for the frames that wait here.
      const bool steady = in_info().fps_n > 0;
      const guint64 frames =
          gst_util_uint64_scale_ceil(delay, steady ? in_info().fps_n : kHighestUsualRate,
                                     (steady ? in_info().fps_d : 1) * GST_SECOND);
      gst_query_add_allocation_pool(query, nullptr, in_info().size,
                                    std::min<guint64>(frames, kMostFramesAhead) + 1, 0);
    }
    return true;
  }

  GstFlowReturn process(GstBuffer* /*frame*/) override { return GST_FLOW_NOT_SUPPORTED; }

  std::atomic<Fraction> aspect_;
  std::atomic<guint64> look_ahead_;
  std::atomic<double> max_speed_;
  std::atomic<double> max_acceleration_;
  std::atomic<double> steadiness_;
  std::atomic<bool> keep_faces_;
  std::atomic<bool> post_messages_;
  // Whether the tags say that the frames are shown turned by a quarter.
  std::atomic<bool> on_its_side_ = false;
  std::atomic<size_t> most_held_ = kMostFramesAhead;

  // The sink pad's stream lock guards the rest.
  MapReader maps_{*this, "the window stays where it is"};
  std::deque<Waiting> waiting_;
  std::vector<Owned<GstEvent>> due_gaps_;  // They follow the frame that is leaving.
  Geometry planned_;
  CropPath path_;
  Rect window_;
  std::vector<Area> faces_;
  CropMetas metas_;
  size_t held_at_stall_ = 0;
  size_t frames_on_trial_ = 0;  // Until so many more have come, another stall is a relapse.
  bool warned_of_stall_ = false;
  std::optional<StallWatch> watch_;
};

void CropElement::class_init(GstBaseTransformClass* klass) {
  describe(klass, "Saliency crop", "Filter/Effect/Video",
           "Reframes video with a steady window that follows attention");
  add_pad_template(klass, "sink", GST_PAD_SINK, video_caps());
  add_pad_template(klass, "src", GST_PAD_SRC, video_caps());
  const CropOptions usual;
  install_properties(
      klass,
      {field(&CropElement::aspect_,
             gst_param_spec_fraction("aspect-ratio", "Aspect ratio",
                                     "The window's width over its height, as displayed", 1, 100,
                                     100, 1, 9, 16, kLive),
             &CropElement::aspect_changed),
       field(
           &CropElement::look_ahead_,
           g_param_spec_uint64("look-ahead", "Look-ahead",
                               "Nanoseconds of video, at most 300 frames, to see before placing a "
                               "frame; adds as much latency",
                               0, 5 * GST_SECOND, 0, kLive),
           &CropElement::look_ahead_changed),
       field(&CropElement::max_speed_,
             g_param_spec_double("max-speed", "Top speed",
                                 "The window's top speed, in frame widths (or heights) a second",
                                 0.001, 10, usual.max_speed, kControllable)),
       field(&CropElement::max_acceleration_,
             g_param_spec_double("max-acceleration", "Top acceleration",
                                 "The most that the speed changes in a second", 0.001, 100,
                                 usual.max_acceleration, kControllable)),
       field(&CropElement::steadiness_,
             g_param_spec_double(
                 "steadiness", "Steadiness",
                 "The share of attention, times seconds, that may be lost before the window moves",
                 0, 10, usual.steadiness, kControllable)),
       field(
           &CropElement::keep_faces_,
           g_param_spec_boolean(
               "keep-faces", "Keep faces",
               "Keep upstream regions whose type has \"face\" or \"head\" in it inside the window",
               TRUE, kLive)),
       field(&CropElement::post_messages_,
             g_param_spec_boolean("post-messages", "Post messages",
                                  "Post each frame's window on the bus", FALSE, kLive)),
       direction_property()});

  allocate_frames(klass);
  klass->transform_ip = nullptr;
  klass->transform_meta = [](GstBaseTransform* object, GstBuffer* out, GstMeta* meta,
                             GstBuffer* in) -> gboolean {
    // Detections have places, whatever their tags say, so a plain copy would misplace them.
    return !holds_detections(meta) && copies_meta(object, out, meta, in);
  };
  klass->transform_caps = [](GstBaseTransform* object, GstPadDirection direction, GstCaps* caps,
                             GstCaps* filter) {
    return crop_caps(direction, caps, filter, self<CropElement>(object).stored_aspect()).release();
  };
  klass->query = [](GstBaseTransform* object, GstPadDirection direction,
                    GstQuery* query) -> gboolean {
    auto& crop = self<CropElement>(object);
    return crop.guarded(false, [&] { return crop.answer(direction, query); });
  };
  klass->generate_output = [](GstBaseTransform* object, GstBuffer** out) {
    auto& crop = self<CropElement>(object);
    return crop.guarded(GST_FLOW_ERROR, [&] { return crop.generate(out); });
  };
  klass->transform = [](GstBaseTransform* object, GstBuffer* frame, GstBuffer* out) {
    auto& crop = self<CropElement>(object);
    return crop.run_frame(frame, [&] { return crop.cut(frame, out); });
  };
}

}  // namespace

bool register_crop(GstPlugin* plugin) {
  return register_element<CropElement>(plugin);
}

}  // namespace saliency::gst
