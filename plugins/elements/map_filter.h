// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include "elements/filter.h"

namespace saliency::gst {

/// A filter with the `output` property: it either attaches what it finds, or shows it as gray
/// video.
class MapFilter : public VideoFilter {
 public:
  static constexpr const char* kTypeName = "GstSaliencyMapFilter";
  static GType parent_type() { return type_of<VideoFilter>(); }
  static void class_init(GstBaseTransformClass* klass);

  using VideoFilter::VideoFilter;

 protected:
  /// Shows the result for `frame` on `picture`, which is of out_info().
  virtual GstFlowReturn show(GstBuffer* frame, GstBuffer* picture) = 0;

  void before_frame(GstBuffer* frame) override;

 private:
  enum class Output : uint8_t { kMeta, kMap };

  bool wants_map() const { return output_ == Output::kMap; }
  void output_changed();
  Owned<GstCaps> other_caps(GstPadDirection direction, GstCaps* caps) const;
  void follow_caps();

  std::atomic<Output> output_;
};

}  // namespace saliency::gst
