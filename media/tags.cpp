// SPDX-License-Identifier: LGPL-2.1-or-later

#include "media/tags.h"

#include <string_view>

namespace saliency {
namespace {

GstPadProbeReturn filter(GstPad* /*pad*/, GstPadProbeInfo* info, gpointer /*data*/) {
  GstEvent* event = gst_pad_probe_info_get_event(info);
  if (GST_EVENT_TYPE(event) != GST_EVENT_TAG) return GST_PAD_PROBE_OK;
  GstTagList* tags = nullptr;
  gst_event_parse_tag(event, &tags);
  GstTagList* kept = gst_tag_list_copy(tags);
  for (int i = 0; i < gst_tag_list_n_tags(tags); ++i) {
    const char* name = gst_tag_list_nth_tag_name(tags, i);
    // A demuxer passes on what it cannot name as a private tag or a comment, and a place may be in
    // those.
    for (const char* start :
         {GST_TAG_IMAGE_ORIENTATION, "geo-location", "private-", GST_TAG_EXTENDED_COMMENT}) {
      if (std::string_view(name).starts_with(start)) gst_tag_list_remove_tag(kept, name);
    }
  }
  gst_event_unref(event);
  info->data = gst_event_new_tag(kept);
  return GST_PAD_PROBE_OK;
}

}  // namespace

void filter_tags(GstPad* pad) {
  gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, filter, nullptr, nullptr);
}

}  // namespace saliency
