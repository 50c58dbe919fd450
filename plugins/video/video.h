// SPDX-License-Identifier: LGPL-2.1-or-later

// GStreamer's video frames as the library sees them.
#pragma once

#include <gst/video/video.h>

#include <string>

#include "drawing/gray_painter.h"
#include "saliency/frame.h"
#include "video/owned.h"

namespace saliency::gst {

/// Caps for raw video within the size limit: in `formats`, or in all that the library takes.
std::string video_caps(const std::string& formats = {});
std::string gray_caps();

/// As gst_video_info_from_caps(), but keeps the range and the transfer of caps that name no matrix,
/// which that replaces with its defaults.
bool read_caps(const GstCaps* caps, GstVideoInfo& info);

/// A pixel's width over its height.
double pixel_aspect_of(const GstVideoInfo& info);

/// The part of a buffer's frame that is shown: its crop meta, or else the size in the caps.
Rect visible_rect(GstBuffer* buffer, const GstVideoInfo& info);

/// Takes a buffer and returns one whose metas may be changed. No pixel is copied.
Owned<GstBuffer> with_writable_metas(Owned<GstBuffer> buffer);
/// The same for a buffer that someone else owns.
Owned<GstBuffer> shallow_copy(GstBuffer* buffer);

/// A buffer's pixels, mapped for as long as this lives.
class VideoMapping {
 public:
  /// Throws Error if the buffer cannot be mapped or is too small.
  VideoMapping(GstBuffer* buffer, const GstVideoInfo& info, GstMapFlags flags);

  const GstVideoFrame& video() const { return video_; }

 private:
  GstVideoFrame video_{};
  std::unique_ptr<GstVideoFrame, decltype(&gst_video_frame_unmap)> mapped_{nullptr,
                                                                           gst_video_frame_unmap};
};

/// The same, as a Frame.
class MappedFrame {
 public:
  MappedFrame(GstBuffer* buffer, const GstVideoInfo& info, GstMapFlags flags,
              Orientation orientation = {});

  const Frame& frame() const { return frame_; }
  /// For a buffer that was mapped for writing.
  const MutableFrame& writable() const { return frame_; }
  /// The visible part, if the format is GRAY8 or GRAY16_LE.
  GrayImage gray() const;

 private:
  VideoMapping mapping_;
  MutableFrame frame_;
};

/// Whether an event keeps its place among the frames.
inline bool is_serialised(GstEvent* event) {
  return (gst_event_type_get_flags(GST_EVENT_TYPE(event)) & GST_EVENT_TYPE_SERIALIZED) != 0;
}

}  // namespace saliency::gst
