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

#include "attention/crop_path.h"
#include "core/error.h"
#include "saliency/crop_metas.h"
#include "saliency/elements.h"
#include "saliency/filter.h"

namespace saliency::gst {
namespace {

constexpr size_t kMostFramesAhead = 300;
constexpr int kHighestUsualRate = 60;

class CropElement : public VideoFilter {
 public:
  static constexpr const char* kTypeName = "GstSaliencyCrop";
  static GType parent_type() { return type_of<VideoFilter>(); }
  static void class_init(GstBaseTransformClass* klass);

  explicit CropElement(GstBaseTransform* transform) : VideoFilter(transform) {
    gst_base_transform_set_in_place(transform, FALSE);
  }

  void set_property(GParamSpec* spec, const GValue* value) override {
    VideoFilter::set_property(spec, value);
    if (g_str_equal(spec->name, "aspect-ratio")) gst_base_transform_reconfigure_src(transform());
    if (!g_str_equal(spec->name, "look-ahead")) return;
    gst_base_transform_reconfigure_sink(transform());  // Its pool may have to grow.
    gst_element_post_message(element(), gst_message_new_latency(GST_OBJECT(element())));
  }

 private:
  struct Waiting {
    Owned<GstBuffer> frame;
    double elapsed;
  };

  // Downstream may ask for a size that is rounded another way, so that is offered second.
  void add_windows(const GstStructure* input, GstCaps* caps) const {
    Size frame;
    int par_n = 1;
    int par_d = 1;
    gst_structure_get_fraction(input, "pixel-aspect-ratio", &par_n, &par_d);
    const bool par_open =
        gst_structure_has_field(input, "pixel-aspect-ratio") &&
        !gst_structure_has_field_typed(input, "pixel-aspect-ratio", GST_TYPE_FRACTION);
    if (par_open || !gst_structure_get_int(input, "width", &frame.width) ||
        !gst_structure_get_int(input, "height", &frame.height)) {
      add_any_size(input, caps);
      return;
    }
    const double aspect = number("aspect-ratio");
    const Size window = crop_size(frame, on_its_side_ ? 1 / aspect : aspect,
                                  par_n > 0 ? static_cast<double>(par_n) / par_d : 1);
    for (const int change : {0, -1, 1, -2, 2}) {
      const bool vertical = window.height < frame.height;
      const Size size{window.width + (vertical ? 0 : change),
                      window.height + (vertical ? change : 0)};
      if (std::min(size.width, size.height) < 1 || size.width > frame.width ||
          size.height > frame.height)
        continue;
      GstStructure* option = gst_structure_copy(input);
      gst_structure_set(option, "width", G_TYPE_INT, size.width, "height", G_TYPE_INT, size.height,
                        nullptr);
      gst_caps_append_structure(caps, option);
    }
  }

  static void add_any_size(const GstStructure* known, GstCaps* caps) {
    GstStructure* option = gst_structure_copy(known);
    gst_structure_set(option, "width", GST_TYPE_INT_RANGE, 1, kMaxFrameSide, "height",
                      GST_TYPE_INT_RANGE, 1, kMaxFrameSide, nullptr);
    gst_caps_append_structure(caps, option);
  }

  bool start() override {
    maps_.reset();
    return true;
  }

  void stop() override { forget(); }

  void forget() {
    waiting_.clear();
    planned_ = {};
  }

  // An event must not overtake the frames that wait, but tags come too often to stop waiting for.
  void on_event(GstEvent* event) override {
    const GstEventType type = GST_EVENT_TYPE(event);
    if (type == GST_EVENT_FLUSH_STOP) forget();
    const Orientation next = orientation_after(event, orientation());
    if (type != GST_EVENT_TAG || next != orientation()) drain();
    if (on_its_side_.exchange(next.transpose) != next.transpose)
      gst_base_transform_reconfigure_src(transform());
  }

  void drain() {
    GstFlowReturn flow = GST_FLOW_OK;
    while (flow == GST_FLOW_OK && !waiting_.empty()) {
      GstBuffer* out = nullptr;
      flow = release_oldest(&out);
      const Owned<GstBuffer> unused(flow == GST_FLOW_OK ? nullptr : out);
      if (flow == GST_FLOW_OK && out != nullptr) flow = gst_pad_push(transform()->srcpad, out);
    }
    if (flow != GST_FLOW_OK) forget();
    if (flow <= GST_FLOW_NOT_NEGOTIATED) GST_ELEMENT_FLOW_ERROR(element(), flow);
  }

  void observe(const Waiting& waiting) {
    const Rect visible = visible_rect(waiting.frame.get(), in_info());
    faces_.clear();
    if (integer("keep-faces") != 0)
      read_regions(waiting.frame.get(), visible, RegionKind::kFace, faces_);
    path_.observe(maps_.read(waiting.frame.get(), visible), faces_, waiting.elapsed);
  }

  // The output size may change while frames are waiting.
  void follow_caps() {
    const std::pair<Size, Size> sizes{{in_info().width, in_info().height},
                                      {out_info().width, out_info().height}};
    if (std::exchange(planned_, sizes) == sizes) return;
    path_.configure(sizes.first, sizes.second);
    for (const Waiting& waiting : waiting_) observe(waiting);
  }

  GstFlowReturn generate(GstBuffer** out) {
    *out = nullptr;
    if (transform()->queued_buf != nullptr) {
      follow_caps();
      observe(waiting_.emplace_back(Waiting{
          Owned<GstBuffer>(std::exchange(transform()->queued_buf, nullptr)), tick().elapsed}));
    }
    if (waiting_.empty()) return GST_FLOW_OK;
    // Waiting stops where the next frame would take the delay past the look-ahead.
    double ahead = waiting_.back().elapsed;
    if (in_info().fps_n > 0) ahead = static_cast<double>(in_info().fps_d) / in_info().fps_n;
    bool unbroken = tick().time.has_value();
    for (size_t i = 1; i < waiting_.size(); ++i) {
      ahead += waiting_[i].elapsed;
      unbroken &= waiting_[i].elapsed > 0;
    }
    const double wanted = number("look-ahead") / GST_SECOND;
    const bool wait =
        wanted > 0 && unbroken && ahead < wanted + 1e-6 && waiting_.size() <= kMostFramesAhead;
    return wait ? GST_FLOW_OK : release_oldest(out);
  }

  GstFlowReturn release_oldest(GstBuffer** out) {
    follow_caps();
    window_ = path_.place({number("max-speed"), number("max-acceleration"), number("steadiness")});
    transform()->queued_buf = waiting_.front().frame.release();
    waiting_.pop_front();
    return base_class().generate_output(transform(), out);
  }

  GstFlowReturn cut(GstBuffer* frame, GstBuffer* out) {
    const MappedFrame from(frame, in_info(), GST_MAP_READ);
    const Rect visible = from.frame().visible();
    if (visible.size() != planned_.first)
      throw Error("the buffer's crop meta disagrees with the caps");
    // Interlaced chroma lines alternate between the fields too.
    const int rows = from.frame().layout.interlaced ? 4 : 2;
    const Rect window{(visible.x + window_.x) / 2 * 2, (visible.y + window_.y) / rows * rows,
                      window_.width, window_.height};
    copy_window(from.frame(), window, MappedFrame(out, out_info(), GST_MAP_WRITE).frame());
    metas_.carry(frame, window, out);
    set_view({window.x - visible.x, window.y - visible.y, window.width, window.height});
    if (integer("post-messages") != 0) {
      Owned<GstStructure> message = frame_message("saliencycrop", frame);
      gst_structure_set(message.get(), "x", G_TYPE_INT, window.x, "y", G_TYPE_INT, window.y,
                        "width", G_TYPE_INT, window.width, "height", G_TYPE_INT, window.height,
                        nullptr);
      post_message(std::move(message));
    }
    return GST_FLOW_OK;
  }

  bool answer(GstPadDirection direction, GstQuery* query) {
    if (direction == GST_PAD_SINK && GST_QUERY_TYPE(query) == GST_QUERY_DRAIN) drain();
    if (!base_class().query(transform(), direction, query)) return false;
    const auto delay = static_cast<GstClockTime>(number("look-ahead"));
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

  std::atomic<bool> on_its_side_ =
      false;  // A tag says that the frames are shown turned by a quarter.
  MapReader maps_{*this, "the window stays where it is"};
  std::deque<Waiting> waiting_;
  std::pair<Size, Size> planned_;  // The frame and the window that path_ is set up for.
  CropPath path_;
  Rect window_;
  std::vector<Area> faces_;
  CropMetas metas_;
};

void CropElement::class_init(GstBaseTransformClass* klass) {
  describe(klass, "Saliency crop", "Filter/Effect/Video",
           "Reframes video with a steady window that follows attention");
  add_pad_template(klass, "sink", GST_PAD_SINK, video_caps());
  add_pad_template(klass, "src", GST_PAD_SRC, video_caps());
  const CropOptions usual;
  install_properties(
      klass,
      {gst_param_spec_fraction("aspect-ratio", "Aspect ratio",
                               "The window's width over its height, as displayed", 1, 100, 100, 1,
                               9, 16, kLive),
       g_param_spec_uint64("look-ahead", "Look-ahead",
                           "Nanoseconds of video, at most 300 frames, to see before placing a "
                           "frame; adds as much latency",
                           0, 5 * GST_SECOND, 0, kLive),
       g_param_spec_double("max-speed", "Top speed",
                           "The window's top speed, in frame widths (or heights) a second", 0.001,
                           10, usual.max_speed, kControllable),
       g_param_spec_double("max-acceleration", "Top acceleration",
                           "The most that the speed changes in a second", 0.001, 100,
                           usual.max_acceleration, kControllable),
       g_param_spec_double(
           "steadiness", "Steadiness",
           "The share of attention, times seconds, that may be lost before the window moves", 0, 10,
           usual.steadiness, kControllable),
       g_param_spec_boolean(
           "keep-faces", "Keep faces",
           "Keep upstream regions whose type has \"face\" or \"head\" in it inside the window",
           TRUE, kLive),
       g_param_spec_boolean("post-messages", "Post messages", "Post each frame's window on the bus",
                            FALSE, kLive)});

  allocate_frames(klass);
  klass->transform_ip = nullptr;
#ifdef HAVE_GST_ANALYTICS
  klass->transform_meta = [](GstBaseTransform* object, GstBuffer* out, GstMeta* meta,
                             GstBuffer* in) -> gboolean {
    // Detections have places, whatever their tags say, so a plain copy would misplace them.
    return std::string_view(g_type_name(meta->info->api)) != "GstAnalyticsRelationMetaAPI" &&
           copies_meta(object, out, meta, in);
  };
#endif
  klass->transform_caps = [](GstBaseTransform* object, GstPadDirection direction, GstCaps* caps,
                             GstCaps* filter) {
    Owned<GstCaps> other(gst_caps_new_empty());
    for (guint i = 0; i < gst_caps_get_size(caps); ++i) {
      const GstStructure* known = gst_caps_get_structure(caps, i);
      direction == GST_PAD_SINK ? self<CropElement>(object).add_windows(known, other.get())
                                : add_any_size(known, other.get());
    }
    if (filter == nullptr) return other.release();
    // Only among windows does this element have a preference.
    return direction == GST_PAD_SINK
               ? gst_caps_intersect_full(other.get(), filter, GST_CAPS_INTERSECT_FIRST)
               : gst_caps_intersect_full(filter, other.get(), GST_CAPS_INTERSECT_FIRST);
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
    return crop.guarded(GST_FLOW_ERROR, [&] { return crop.cut(frame, out); });
  };
}

}  // namespace

GType crop_type() {
  return type_of<CropElement>();
}

}  // namespace saliency::gst
