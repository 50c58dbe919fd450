// SPDX-License-Identifier: LGPL-2.1-or-later

#include "elements/filter.h"

#include <utility>

namespace saliency::gst {

VideoFilter::VideoFilter(GstBaseTransform* transform) : Element(transform) {
  gst_base_transform_set_in_place(transform, TRUE);
  // Else upstream would be asked first for frames as gray or as small as the output.
  gst_base_transform_set_prefer_passthrough(transform, FALSE);
}

GstBaseTransformClass& VideoFilter::base_class() {
  return *GST_BASE_TRANSFORM_CLASS(g_type_class_peek(GST_TYPE_BASE_TRANSFORM));
}

Owned<GstStructure> VideoFilter::frame_message(const char* name, GstBuffer* frame) const {
  const GstSegment* segment = &transform()->segment;
  const GstClockTime pts = GST_BUFFER_PTS(frame);
  const bool timed = segment->format == GST_FORMAT_TIME;
  return Owned<GstStructure>(gst_structure_new(
      name, "timestamp", G_TYPE_UINT64, pts, "stream-time", G_TYPE_UINT64,
      timed ? gst_segment_to_stream_time(segment, GST_FORMAT_TIME, pts) : GST_CLOCK_TIME_NONE,
      "running-time", G_TYPE_UINT64,
      timed ? gst_segment_to_running_time(segment, GST_FORMAT_TIME, pts) : GST_CLOCK_TIME_NONE,
      nullptr));
}

void VideoFilter::post_message(Owned<GstStructure> message) const {
  gst_element_post_message(element(),
                           gst_message_new_element(GST_OBJECT(element()), message.release()));
}

Property VideoFilter::direction_property() {
  return field(
      &VideoFilter::direction_,
      g_param_spec_enum("video-direction", "Video direction",
                        "The turn that would stand the frames upright, where their "
                        "image-orientation tag is wrong; auto follows the tag. No pixel is "
                        "turned, and the tag is passed on corrected",
                        GST_TYPE_VIDEO_ORIENTATION_METHOD, GST_VIDEO_ORIENTATION_AUTO, kLive),
      &VideoFilter::direction_changed);
}

// Takes a serialised event that tags_ has seen.
bool VideoFilter::pass_on(Owned<GstEvent> event) {
  const Orientation next = tags_.orientation();
  on_event(event.get(), next);
  if (std::exchange(orientation_, next) != next) {
    GST_INFO_OBJECT(element(), "to stand frames upright: transpose %d, flip x %d, flip y %d",
                    next.transpose, next.flip_x, next.flip_y);
  }
  clock_.follow(event.get());
  return send_event(std::move(event));
}

bool VideoFilter::send_event(Owned<GstEvent> event) {
  return base_class().sink_event(transform(), event.release()) != FALSE;
}

GstFlowReturn VideoFilter::take_frame(GstBuffer* frame, bool discont) {
  Owned<GstBuffer> owned(frame);
  if (Owned<GstEvent> tags = tags_.correction(direction_)) pass_on(std::move(tags));
  const GstFlowReturn flow =
      base_class().submit_input_buffer(transform(), discont, owned.release());
  if (flow != GST_FLOW_OK) return flow;
  tick_ = clock_.tick(GST_BUFFER_PTS(frame));
  before_frame(frame);
  return GST_FLOW_OK;
}

void VideoFilter::before_frame(GstBuffer* frame) {
  follow_controllers(transform()->segment, GST_BUFFER_PTS(frame));
}

void VideoFilter::set_view(const Area& shown) {
  const std::lock_guard lock(view_mutex_);
  view_ = {shown, {out_info_.width, out_info_.height}};
}

GstEvent* VideoFilter::point_at_input(GstEvent* navigation) {
  double x = 0;
  double y = 0;
  const std::lock_guard lock(view_mutex_);
  const auto& [shown, output] = view_;
  if (shown.empty() || !gst_navigation_event_get_coordinates(navigation, &x, &y)) return navigation;
  navigation = gst_event_make_writable(navigation);
  gst_navigation_event_set_coordinates(navigation, shown.left + x * shown.width() / output.width,
                                       shown.top + y * shown.height() / output.height);
  return navigation;
}

void VideoFilter::class_init(GstBaseTransformClass* klass) {
  gst_type_mark_as_plugin_api(G_TYPE_FROM_CLASS(klass), {});
  klass->start = [](GstBaseTransform* object) -> gboolean {
    auto& filter = self<VideoFilter>(object);
    filter.clock_ = {};
    filter.late_ = false;
    return filter.guarded(false, [&] { return filter.start(); });
  };
  klass->stop = [](GstBaseTransform* object) -> gboolean {
    auto& filter = self<VideoFilter>(object);
    return filter.guarded(false, [&] {
      filter.stop();
      return true;
    });
  };
  klass->set_caps = [](GstBaseTransform* object, GstCaps* in, GstCaps* out) -> gboolean {
    auto& filter = self<VideoFilter>(object);
    GstVideoInfo info;
    if (!read_caps(in, info) || !read_caps(out, filter.out_info_)) return FALSE;
    GST_CAT_INFO_OBJECT(filter.debug_category(), object,
                        "negotiated %" GST_PTR_FORMAT " to %" GST_PTR_FORMAT, in, out);
    filter.in_info_ = info;
    filter.set_view(Area::of({0, 0, info.width, info.height}));
    return TRUE;
  };
  klass->sink_event = [](GstBaseTransform* object, GstEvent* event) -> gboolean {
    auto& filter = self<VideoFilter>(object);
    // Only serialised events arrive on the streaming thread.
    if (!is_serialised(event)) return base_class().sink_event(object, event);
    return filter.guarded(false, [&] {
      return filter.pass_on(filter.tags_.follow(Owned<GstEvent>(event), filter.direction_));
    });
  };
  klass->src_event = [](GstBaseTransform* object, GstEvent* event) {
    if (GST_EVENT_TYPE(event) == GST_EVENT_NAVIGATION)
      event = self<VideoFilter>(object).point_at_input(event);
    if (GST_EVENT_TYPE(event) == GST_EVENT_QOS) {
      GstClockTimeDiff lateness = 0;
      gst_event_parse_qos(event, nullptr, nullptr, &lateness, nullptr);
      self<VideoFilter>(object).late_ = lateness > 0;
    }
    return base_class().src_event(object, event);
  };
  klass->prepare_output_buffer = [](GstBaseTransform* object, GstBuffer* in, GstBuffer** out) {
    auto& filter = self<VideoFilter>(object);
    return filter.guarded(GST_FLOW_ERROR, [&] {
      if (!gst_base_transform_is_in_place(object))
        return base_class().prepare_output_buffer(object, in, out);
      *out = gst_buffer_is_writable(in) ? in : shallow_copy(in).release();
      return GST_FLOW_OK;
    });
  };
  klass->submit_input_buffer = [](GstBaseTransform* object, gboolean discont, GstBuffer* frame) {
    auto& filter = self<VideoFilter>(object);
    return filter.guarded(GST_FLOW_ERROR,
                          [&] { return filter.take_frame(frame, discont != FALSE); });
  };
  klass->transform_ip = [](GstBaseTransform* object, GstBuffer* frame) {
    auto& filter = self<VideoFilter>(object);
    return filter.run_frame(frame, [&] { return filter.process(frame); });
  };
}

void VideoFilter::allocate_frames(GstBaseTransformClass* klass) {
  klass->transform_size = [](GstBaseTransform*, GstPadDirection, GstCaps*, gsize, GstCaps* other,
                             gsize* size) -> gboolean {
    GstVideoInfo info;
    if (!gst_video_info_from_caps(&info, other)) return FALSE;
    *size = info.size;
    return TRUE;
  };
  klass->decide_allocation = [](GstBaseTransform* object, GstQuery* query) -> gboolean {
    GstBufferPool* offered = nullptr;
    guint size = 0;
    guint least = 0;
    guint most = 0;
    if (gst_query_get_n_allocation_pools(query) == 0)
      gst_query_add_allocation_pool(query, nullptr, 0, 0, 0);
    gst_query_parse_nth_allocation_pool(query, 0, &offered, &size, &least, &most);
    const Owned<GstBufferPool> pool(offered != nullptr ? offered : gst_video_buffer_pool_new());
    size = std::max<guint>(size, self<VideoFilter>(object).out_info_.size);
    if (gst_query_find_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr) &&
        !gst_buffer_pool_is_active(pool.get())) {
      GstCaps* caps = nullptr;
      gst_query_parse_allocation(query, &caps, nullptr);
      GstStructure* config = gst_buffer_pool_get_config(pool.get());
      gst_buffer_pool_config_set_params(config, caps, size, least, most);
      gst_buffer_pool_config_add_option(config, GST_BUFFER_POOL_OPTION_VIDEO_META);
      gst_buffer_pool_set_config(pool.get(), config);
    }
    gst_query_set_nth_allocation_pool(query, 0, pool.get(), size, least, most);
    return base_class().decide_allocation(object, query);
  };
  klass->propose_allocation = [](GstBaseTransform* object, GstQuery* decided,
                                 GstQuery* query) -> gboolean {
    if (decided == nullptr) return base_class().propose_allocation(object, decided, query);
    gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);
    return TRUE;
  };
  klass->transform_meta = copies_meta;
}

gboolean VideoFilter::copies_meta(GstBaseTransform* /*object*/, GstBuffer* /*out*/, GstMeta* meta,
                                  GstBuffer* /*in*/) {
  // A new frame must not keep the input's memory from going back to its pool.
  if (meta->info->api == GST_PARENT_BUFFER_META_API_TYPE) return FALSE;
  // As in GstVideoFilter, any tag but "video" says that the meta depends on what has changed.
  const char* const* tags = gst_meta_api_type_get_tags(meta->info->api);
  return tags == nullptr || (g_str_equal(tags[0], GST_META_TAG_VIDEO_STR) && tags[1] == nullptr);
}

}  // namespace saliency::gst
