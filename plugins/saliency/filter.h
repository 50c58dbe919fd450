// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <gst/base/gstbasetransform.h>

#include <atomic>

#include "common/element.h"
#include "common/video.h"

namespace saliency::gst {

/// The base of the plugin's one-in, one-out video elements. It is a GstBaseTransform, because
/// GstVideoFilter maps every frame for writing. By default frames keep their caps and pixels, and
/// process() may change their metas.
class VideoFilter : public Element {
 public:
  using Parent = GstBaseTransform;
  using ParentClass = GstBaseTransformClass;
  static constexpr const char* kTypeName = "GstSaliencyFilter";
  static GType parent_type() { return GST_TYPE_BASE_TRANSFORM; }
  static void class_init(GstBaseTransformClass* klass);

  explicit VideoFilter(GstBaseTransform* transform);

 protected:
  static GstBaseTransformClass& base_class();
  GstBaseTransform* transform() const { return GST_BASE_TRANSFORM_CAST(element()); }
  const GstVideoInfo& in_info() const { return in_info_; }
  const GstVideoInfo& out_info() const { return out_info_; }
  Orientation orientation() const { return orientation_; }
  /// The time of the frame being processed.
  const FrameClock::Tick& tick() const { return tick_; }

  /// Whether the sink last reported a frame as late.
  bool late() const { return late_; }
  /// Says which part of the input the output shows, so that mouse events can be led back.
  void set_view(const Rect& shown);

  /// A bus message's structure, with the frame's timestamp, stream-time and running-time in it.
  Owned<GstStructure> frame_message(const char* name, GstBuffer* frame) const;
  void post_message(Owned<GstStructure> message) const;

  /// Makes the base class allocate output frames, of out_info().
  static void allocate_frames(GstBaseTransformClass* klass);

  /// Whether a meta is copied as it is to such a frame.
  static gboolean copies_meta(GstBaseTransform* object, GstBuffer* out, GstMeta* meta,
                              GstBuffer* in);

  // These run on the streaming thread, or while it is stopped.

  /// Returns false after posting an error.
  virtual bool start() { return true; }
  virtual void stop() {}
  /// The next frame does not follow on from the last: after new caps, a seek, a flush or a gap.
  virtual void restart() {}
  virtual void on_event(GstEvent* /*event*/) {}
  /// Called before each frame's output is prepared.
  virtual void before_frame(GstBuffer* /*frame*/) {}
  /// Works on a frame whose metas are writable, unless the element makes new frames.
  virtual GstFlowReturn process(GstBuffer* frame) = 0;

 private:
  bool handle_event(GstEvent* event);
  void begin_frame(GstBuffer* frame);
  GstEvent* point_at_input(GstEvent* navigation);

  GstVideoInfo in_info_{};
  GstVideoInfo out_info_{};
  Orientation orientation_;
  FrameClock clock_;
  FrameClock::Tick tick_;
  std::atomic<bool> late_ = false;
  std::mutex view_mutex_;       // Guards view_.
  std::pair<Rect, Size> view_;  // The part shown, and the size that it is shown at.
};

}  // namespace saliency::gst
