// SPDX-License-Identifier: LGPL-2.1-or-later

// References to GStreamer's objects that release themselves.
#pragma once

#include <gst/gst.h>

#include <memory>

namespace saliency::gst {

struct Release {
  void operator()(GstBuffer* buffer) const { gst_buffer_unref(buffer); }
  void operator()(GstCaps* caps) const { gst_caps_unref(caps); }
  void operator()(GstEvent* event) const { gst_event_unref(event); }
  void operator()(GstMessage* message) const { gst_message_unref(message); }
  void operator()(GstQuery* query) const { gst_query_unref(query); }
  void operator()(GstSample* sample) const { gst_sample_unref(sample); }
  void operator()(GstStructure* structure) const { gst_structure_free(structure); }
  void operator()(GstTagList* tags) const { gst_tag_list_unref(tags); }
  void operator()(void* object) const { gst_object_unref(object); }
};

template <typename T>
using Owned = std::unique_ptr<T, Release>;

inline Owned<GstBuffer> share(GstBuffer* buffer) {
  return Owned<GstBuffer>(gst_buffer_ref(buffer));
}

}  // namespace saliency::gst
