// SPDX-License-Identifier: LGPL-2.1-or-later

#include "video/orientation.h"

#include <algorithm>
#include <array>
#include <vector>

namespace saliency::gst {
namespace {

struct Method {
  const char* tag;
  Orientation orientation;
};

// In the order of GstVideoOrientationMethod.
constexpr std::array<Method, 8> kMethods{{{"rotate-0", {false, false, false}},
                                          {"rotate-90", {true, true, false}},
                                          {"rotate-180", {false, true, true}},
                                          {"rotate-270", {true, false, true}},
                                          {"flip-rotate-0", {false, true, false}},
                                          {"flip-rotate-180", {false, false, true}},
                                          {"flip-rotate-270", {true, false, false}},
                                          {"flip-rotate-90", {true, true, true}}}};

std::optional<GstVideoOrientationMethod> method_in(GstEvent* tag_event) {
  GstTagList* tags = nullptr;
  gst_event_parse_tag(tag_event, &tags);
  GstVideoOrientationMethod method{};
  return gst_video_orientation_from_tag(tags, &method) ? std::optional(method) : std::nullopt;
}

// Whether the element of this source pad turns frames by their tag, and yet sent the tag on.
bool sent_stale_tag(GstPad* source, GstVideoOrientationMethod method) {
  const Owned<GstElement> element(gst_pad_get_parent_element(source));
  if (!element || !GST_IS_VIDEO_DIRECTION(element.get())) return false;
  GstVideoOrientationMethod direction{};
  g_object_get(element.get(), "video-direction", &direction, nullptr);
  if (direction != GST_VIDEO_ORIENTATION_AUTO) return false;
  guint index = 0;
  while (const Owned<GstEvent> sent{gst_pad_get_sticky_event(source, GST_EVENT_TAG, index++)}) {
    if (method_in(sent.get()) == method) return true;
  }
  return false;
}

using Pads = std::vector<Owned<GstPad>>;

// The sink pads from which the tags of a source pad may have come unchecked.
Pads pads_behind(GstPad* source) {
  Pads sinks;
  const Owned<GstElement> element(gst_pad_get_parent_element(source));
  // This project's elements have mended their tags, and a flip before a map pad is not the video's.
  if (element && g_strrstr(G_OBJECT_TYPE_NAME(element.get()), "Saliency") != nullptr) return sinks;
  const auto add = [](GstPad* linked, gpointer pads) -> gboolean {
    static_cast<Pads*>(pads)->emplace_back(GST_PAD(gst_object_ref(linked)));
    return FALSE;
  };
  gst_pad_forward(source, add, &sinks);
  // An element such as concat passes one of its streams on; a mixer starts a new one.
  const auto of_another_stream = [source](const Owned<GstPad>& sink) {
    g_autofree char* passed_on = gst_pad_get_stream_id(source);
    g_autofree char* taken = gst_pad_get_stream_id(sink.get());
    return g_strcmp0(passed_on, taken) != 0;
  };
  if (!std::ranges::all_of(sinks, of_another_stream)) std::erase_if(sinks, of_another_stream);
  return sinks;
}

// videoflip video-direction=auto stands frames upright, but from GStreamer 1.22.0 to 1.22.4 it
// passes their old tag on; 1.22.5 sends rotate-0. glvideoflip, vapostproc and cudaconvertscale keep
// the old tag in 1.28 too. This looks upstream for an element that did so, and so finds none among
// those that behave.
bool is_stale(GstPad* sink_pad, GstVideoOrientationMethod method) {
  constexpr size_t kMostPads = 1000;  // A pipeline may have loops.
  Pads sinks;
  sinks.emplace_back(GST_PAD(gst_object_ref(sink_pad)));
  for (size_t i = 0; i < std::min(sinks.size(), kMostPads); ++i) {
    const Owned<GstPad> source(gst_pad_get_peer(sinks[i].get()));
    if (!source) continue;
    if (sent_stale_tag(source.get(), method)) return true;
    std::ranges::move(pads_behind(source.get()), std::back_inserter(sinks));
  }
  return false;
}

Owned<GstEvent> tag_event(const GstTagList* others, GstVideoOrientationMethod method) {
  GstTagList* tags = others != nullptr ? gst_tag_list_copy(others) : gst_tag_list_new_empty();
  gst_tag_list_add(tags, GST_TAG_MERGE_REPLACE, GST_TAG_IMAGE_ORIENTATION, kMethods[method].tag,
                   nullptr);
  return Owned<GstEvent>(gst_event_new_tag(tags));
}

}  // namespace

Orientation orientation_of(GstVideoOrientationMethod method) {
  return method < kMethods.size() ? kMethods[method].orientation : Orientation{};
}

GstVideoOrientationMethod OrientationTags::overruled(GstVideoOrientationMethod direction) const {
  return direction < kMethods.size() ? direction : tagged_.value_or(GST_VIDEO_ORIENTATION_IDENTITY);
}

Owned<GstEvent> OrientationTags::follow(Owned<GstEvent> event,
                                        GstVideoOrientationMethod direction) {
  if (GST_EVENT_TYPE(event.get()) == GST_EVENT_STREAM_START) *this = OrientationTags(sink_pad_);
  if (GST_EVENT_TYPE(event.get()) != GST_EVENT_TAG) return event;
  GstTagList* tags = nullptr;
  gst_event_parse_tag(event.get(), &tags);
  const bool of_stream = gst_tag_list_get_scope(tags) == GST_TAG_SCOPE_STREAM;
  if (of_stream) stream_tags_.reset(gst_tag_list_ref(tags));
  const auto given = method_in(event.get());
  if (given) {
    const bool stale = given != GST_VIDEO_ORIENTATION_IDENTITY && is_stale(sink_pad_, *given);
    tagged_ = stale ? GST_VIDEO_ORIENTATION_IDENTITY : *given;
  } else if (!of_stream || direction >= kMethods.size()) {
    return event;
  }
  passed_on_ = overruled(direction);
  return given == passed_on_ ? std::move(event) : tag_event(tags, passed_on_);
}

Owned<GstEvent> OrientationTags::correction(GstVideoOrientationMethod direction) {
  if (overruled(direction) == passed_on_) return {};
  passed_on_ = overruled(direction);
  return tag_event(stream_tags_.get(), passed_on_);
}

}  // namespace saliency::gst
