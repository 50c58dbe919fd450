// SPDX-License-Identifier: LGPL-2.1-or-later

/**
 * SECTION:element-saliencycrop
 *
 * Reframes video to another aspect ratio, with a steady window that is composed around the
 * subject.
 *
 * |[
 * gst-launch-1.0 filesrc location=clip.mp4 ! decodebin ! lcksvdsaliency \
 *     ! saliencycrop width=1080 height=1920 layout=auto ! videoconvert ! autovideosink
 * ]|
 */
#include <atomic>
#include <deque>
#include <utility>

#include "common/detections.h"
#include "core/error.h"
#include "elements/crop_caps.h"
#include "elements/elements.h"
#include "elements/filter.h"
#include "elements/reframer.h"
#include "elements/stall_watch.h"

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

  void shape_changed() { gst_base_transform_reconfigure_src(transform()); }

  void look_ahead_changed() {
    most_held_ = kMostFramesAhead;
    gst_base_transform_reconfigure_sink(transform());  // Its pool may have to grow.
    gst_element_post_message(element(), gst_message_new_latency(GST_OBJECT(element())));
  }

  CropTarget stored_target() const {
    const GstVideoOrientationMethod given = direction();
    const bool turned =
        given >= GST_VIDEO_ORIENTATION_AUTO ? on_its_side_.load() : orientation_of(given).transpose;
    const double aspect = aspect_.load().value();
    return turned ? CropTarget{1 / aspect, {height_, width_}}
                  : CropTarget{aspect, {width_, height_}};
  }

  Reframer::Settings settings() const {
    return {in_info(),
            out_info(),
            orientation(),
            stored_target().exact(),
            layout_,
            keep_faces_,
            {max_speed_, max_acceleration_, steadiness_}};
  }

  bool start() override {
    reframer_.start(plan_.str(), save_plan_.str());
    most_held_ = kMostFramesAhead;
    warned_of_stall_ = false;
    frames_on_trial_ = 0;
    return true;
  }

  void stop() override {
    watch_.reset();
    forget();
    reframer_.save_plan();
  }

  // Controlled properties follow the frame that leaves, not the one that arrives.
  void before_frame(GstBuffer* /*frame*/) override {}

  void forget() {
    waiting_.clear();
    due_gaps_.clear();
    reframer_.forget();
  }

  // An event must not overtake the frames that wait, but tags come too often to stop waiting for.
  // So do the gaps of lost packets, which wait in line with the frames.
  void on_event(GstEvent* event, Orientation next) override {
    const GstEventType type = GST_EVENT_TYPE(event);
    if (type == GST_EVENT_FLUSH_STOP) forget();
    if (type == GST_EVENT_EOS) reframer_.finish();
    if (type != GST_EVENT_TAG || next != orientation())
      push_oldest(type == GST_EVENT_GAP ? frames_outlasted_by(event) : waiting_.size());
    if (type == GST_EVENT_EOS) reframer_.save_plan();
    if (on_its_side_.exchange(next.transpose) != next.transpose) shape_changed();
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
            "queues of the other branches hold more than look-ahead, in time, buffers and bytes.",
            fmt::format("upstream stopped with {} frames held", waiting_.size())});
    }
    push_oldest((held_at_stall_ + kRoundsOfGivingUp - 1) / kRoundsOfGivingUp);
    return true;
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
    Owned<GstBuffer> frame(std::exchange(transform()->queued_buf, nullptr));
    reframer_.observe(frame.get(), tick(), settings());
    waiting_.push_back({std::move(frame), tick(), {}});
  }

  // Waiting stops where the next frame would take the delay past the look-ahead.
  bool oldest_may_wait() const {
    if (look_ahead_ == 0 || reframer_.follows_plan() || !timed() || waiting_.size() > most_held_)
      return false;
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
    GstBuffer* frame = waiting_.front().frame.get();
    follow_controllers(transform()->segment, GST_BUFFER_PTS(frame));
    reframer_.place(
        frame, stream_seconds(transform()->segment, frame).value_or(waiting_.front().tick.time),
        settings());
    transform()->queued_buf = waiting_.front().frame.release();
    due_gaps_ = std::move(waiting_.front().gaps_after);
    waiting_.pop_front();
    return base_class().generate_output(transform(), out);
  }

  GstFlowReturn cut(GstBuffer* frame, GstBuffer* out) {
    const Pane shown = reframer_.draw(frame, out, settings());
    const Rect visible = visible_rect(frame, in_info());
    const Area output = Area::of({0, 0, out_info().width, out_info().height});
    set_view(Pane{shown.target, shown.source}.carry(output).relative_to(
        Area::of({visible.x, visible.y, 1, 1})));
    if (post_messages_) {
      const auto pixel = [](double place) { return static_cast<int>(std::lround(place)); };
      const Area& window = shown.source;
      Owned<GstStructure> message = frame_message("saliencycrop", frame);
      gst_structure_set(message.get(), "x", G_TYPE_INT, pixel(window.left), "y", G_TYPE_INT,
                        pixel(window.top), "width", G_TYPE_INT, pixel(window.width()), "height",
                        G_TYPE_INT, pixel(window.height()), "layout", G_TYPE_STRING,
                        kLayoutNames[static_cast<size_t>(reframer_.layout())], nullptr);
      post_message(std::move(message));
    }
    return GST_FLOW_OK;
  }

  bool answer(GstPadDirection direction, GstQuery* query) {
    if (direction == GST_PAD_SINK && GST_QUERY_TYPE(query) == GST_QUERY_DRAIN)
      push_oldest(waiting_.size());
    if (!base_class().query(transform(), direction, query)) return false;
    const GstClockTime delay = plan_.str().empty() ? look_ahead_.load() : 0;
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
  std::atomic<int> width_;
  std::atomic<int> height_;
  std::atomic<Layout> layout_;
  Text plan_;
  Text save_plan_;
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
  Reframer reframer_{*this};
  std::deque<Waiting> waiting_;
  std::vector<Owned<GstEvent>> due_gaps_;  // They follow the frame that is leaving.
  size_t held_at_stall_ = 0;
  size_t frames_on_trial_ = 0;  // Until so many more have come, another stall is a relapse.
  bool warned_of_stall_ = false;
  std::optional<StallWatch> watch_;
};

GType layout_type() {
  const auto value = [](Layout layout, const char* meaning) {
    return GEnumValue{static_cast<int>(layout), meaning, kLayoutNames[std::to_underlying(layout)]};
  };
  static const GType type = enum_type("GstSaliencyCropLayout",
                                      {value(Layout::kCrop, "One window fills the output"),
                                       value(Layout::kAuto, "Whichever suits each shot"),
                                       value(Layout::kFit, "The whole picture over a blurred copy"),
                                       value(Layout::kStack, "Two people, one above the other")});
  return type;
}

void CropElement::class_init(GstBaseTransformClass* klass) {
  describe(klass, "Saliency crop", "Filter/Effect/Video",
           "Reframes video with a steady window that is composed around the subject");
  add_pad_template(klass, "sink", GST_PAD_SINK, video_caps());
  add_pad_template(klass, "src", GST_PAD_SRC, video_caps());
  const CropOptions usual;
  install_properties(
      klass,
      {field(&CropElement::aspect_,
             gst_param_spec_fraction("aspect-ratio", "Aspect ratio",
                                     "The window's width over its height, as displayed", 1, 100,
                                     100, 1, 9, 16, kLive),
             &CropElement::shape_changed),
       field(&CropElement::width_,
             g_param_spec_int("width", "Width",
                              "The output's exact width, as displayed; 0 follows from height, or "
                              "leaves the window unscaled",
                              0, kMaxFrameSide, 0, kLive),
             &CropElement::shape_changed),
       field(&CropElement::height_,
             g_param_spec_int("height", "Height",
                              "The output's exact height, as displayed; 0 follows from width, or "
                              "leaves the window unscaled",
                              0, kMaxFrameSide, 0, kLive),
             &CropElement::shape_changed),
       field(&CropElement::layout_,
             g_param_spec_enum("layout", "Layout", "How the picture is arranged in the output",
                               layout_type(), static_cast<int>(Layout::kCrop), kLive)),
       field(&CropElement::plan_,
             g_param_spec_string("plan", "Plan", "A plan's file, to follow in place of the maps",
                                 nullptr, kAtStart)),
       field(&CropElement::save_plan_,
             g_param_spec_string("save-plan", "Save plan",
                                 "A file to write the framing to, as a plan, when the stream ends",
                                 nullptr, kAtStart)),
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
                 "How much a move must gain to be made; more holds the window still for longer", 0,
                 10, usual.steadiness, kControllable)),
       field(&CropElement::keep_faces_,
             g_param_spec_boolean("keep-faces", "Keep faces",
                                  "Compose around the faces that the model finds, or upstream "
                                  "regions whose type has \"face\" or \"head\" in it",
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
    return crop_caps(direction, caps, filter, self<CropElement>(object).stored_target()).release();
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
