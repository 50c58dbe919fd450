// SPDX-License-Identifier: LGPL-2.1-or-later

// How saliencyfeatures and the analysers talk. None of it leaves the process or the plugin.
#pragma once

#include <gst/gst.h>

#include <memory>

#include "features/extractor.h"

namespace saliency::gst {

/// Features, with the frame that they describe.
struct FrameFeatures {
  std::shared_ptr<const Features> features;
  Size size;
  Rect visible;
};

void attach_features(GstBuffer* frame, const FrameFeatures& features);

/// The attached features that are of this spec and still describe the frame, or null.
std::shared_ptr<const Features> find_features(GstBuffer* frame, const FeatureSpec& spec, Size size,
                                              const Rect& visible, Orientation orientation);

/// An analyser's need for features. It stands for as long as the analyser keeps the pointer.
using FeatureRequest = std::shared_ptr<const FeatureSpec>;

/// Sends the request upstream of a sink pad.
void announce(GstPad* sink_pad, const FeatureRequest& request);

/// The request in a query, or null if it is another kind of query.
FeatureRequest request_in(GstQuery* query);

}  // namespace saliency::gst
