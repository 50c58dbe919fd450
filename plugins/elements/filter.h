// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <gst/base/gstbasetransform.h>

#include <atomic>

#include "common/properties.h"
#include "video/frame_clock.h"
#include "video/orientation.h"
#include "video/video.h"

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
  const Tick& tick() const { return tick_; }
  /// False if it is a still picture.
  bool timed() const { return clock_.timed(); }
  GstVideoOrientationMethod direction() const { return direction_; }

  /// Whether the sink last reported a frame as late.
  bool late() const { return late_; }
  /// Says which pixels of the input the output shows, so that mouse events can be led back.
  void set_view(const Area& shown);

  /// A bus message's structure, with the frame's timestamp, stream-time and running-time in it.
  Owned<GstStructure> frame_message(const char* name, GstBuffer* frame) const;
  void post_message(Owned<GstStructure> message) const;

  /// The property video-direction, for the elements that need to know which way is up.
  static Property direction_property();

  /// Makes the base class allocate output frames, of out_info().
  static void allocate_frames(GstBaseTransformClass* klass);

  /// Whether a meta is copied as it is to such a frame.
  static gboolean copies_meta(GstBaseTransform* object, GstBuffer* out, GstMeta* meta,
                              GstBuffer* in);

  /// Runs the work on a frame under guarded(), and logs how long it took.
  template <typename Work>
  GstFlowReturn run_frame(GstBuffer* frame, const Work& work,
                          std::source_location where = std::source_location::current()) const {
    const FrameTimer timer(*this, frame);
    return guarded(GST_FLOW_ERROR, work, where);
  }

  // These run on the streaming thread, or while it is stopped.

  /// Returns false after posting an error.
  virtual bool start() { return true; }
  virtual void stop() {}
  /// Called before a serialised event takes effect. `next` is the orientation after it.
  virtual void on_event(GstEvent* /*event*/, Orientation /*next*/) {}
  /// Passes that event on. An element that holds frames may hold it too.
  virtual bool send_event(Owned<GstEvent> event);
  /// Called as each frame arrives. The default brings controlled properties up to its time.
  virtual void before_frame(GstBuffer* frame);
  /// Works on a frame whose metas are writable, unless the element makes new frames.
  virtual GstFlowReturn process(GstBuffer* frame) = 0;

 private:
  bool pass_on(Owned<GstEvent> event);
  GstFlowReturn take_frame(GstBuffer* frame, bool discont);
  void direction_changed() { gst_base_transform_reconfigure_src(transform()); }
  GstEvent* point_at_input(GstEvent* navigation);

  GstVideoInfo in_info_{};
  GstVideoInfo out_info_{};
  std::atomic<GstVideoOrientationMethod> direction_ = GST_VIDEO_ORIENTATION_AUTO;
  OrientationTags tags_{transform()->sinkpad};
  Orientation orientation_;
  FrameClock clock_;
  Tick tick_;
  std::atomic<bool> late_ = false;
  std::mutex view_mutex_;                    // Guards view_.
  std::pair<Area, Size> view_{kNoArea, {}};  // The part shown, and the size that it is shown at.
};

}  // namespace saliency::gst
