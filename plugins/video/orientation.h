// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <gst/video/video.h>

#include <optional>

#include "saliency/frame.h"
#include "video/owned.h"

namespace saliency::gst {

Orientation orientation_of(GstVideoOrientationMethod method);

/// Follows a stream's image-orientation tags, and mends those that are wrong, so that the elements
/// downstream agree with this one.
class OrientationTags {
 public:
  explicit OrientationTags(GstPad* sink_pad) : sink_pad_(sink_pad) {}

  /// Takes each serialised event, and returns the one to pass on. `direction` overrules the tags
  /// unless it is GST_VIDEO_ORIENTATION_AUTO.
  Owned<GstEvent> follow(Owned<GstEvent> event,
                         GstVideoOrientationMethod direction = GST_VIDEO_ORIENTATION_AUTO);

  /// A tag event to pass on before the next frame, if `direction` has changed what holds; or null.
  Owned<GstEvent> correction(GstVideoOrientationMethod direction);

  /// What stands the frames upright, by the events passed on so far.
  Orientation orientation() const { return orientation_of(passed_on_); }
  bool has_tag() const { return tagged_.has_value(); }

 private:
  GstVideoOrientationMethod overruled(GstVideoOrientationMethod direction) const;

  GstPad* sink_pad_;
  Owned<GstTagList> stream_tags_;
  std::optional<GstVideoOrientationMethod> tagged_;
  GstVideoOrientationMethod passed_on_ = GST_VIDEO_ORIENTATION_IDENTITY;
};

}  // namespace saliency::gst
