// SPDX-License-Identifier: LGPL-2.1-or-later

// The detections of GstAnalytics, which GStreamer has from 1.24 on. Built without it, these do
// nothing.
#pragma once

#include <gst/gst.h>

#include <functional>

#include "framing/composition.h"

namespace saliency::gst {

struct Detection {
  GQuark type;
  Rect box;  ///< In pixels.
  float confidence;
};

void for_each_detection(GstBuffer* frame, const std::function<void(const Detection&)>& visit);
void add_detection(GstBuffer* frame, const Detection& detection);

/// Removes the detections of one type. It does nothing, and returns false, if that would lose
/// results of kinds that cannot be copied, such as masks.
bool remove_detections(GstBuffer* frame, GQuark type);

/// Carries the detections, their classes and their tracks over to a frame that is made of panes of
/// theirs. The panes are in pixels.
void carry_detections(GstBuffer* from, std::span<const Pane> panes, GstBuffer* to);

bool holds_detections(const GstMeta* meta);

}  // namespace saliency::gst
