// SPDX-License-Identifier: LGPL-2.1-or-later

#include "common/element.h"

#include "core/error.h"

namespace saliency::gst {
namespace {

gboolean append_caps(GstElement* /*element*/, GstPad* pad, gpointer text) {
  const Owned<GstCaps> caps(gst_pad_get_current_caps(pad));
  g_autofree char* format = caps ? gst_caps_to_string(caps.get()) : nullptr;
  *static_cast<std::string*>(text) +=
      fmt::format("\n{}: {}", GST_PAD_NAME(pad), caps ? format : "not negotiated");
  return TRUE;
}

}  // namespace

void Element::follow_controllers(const GstSegment& segment, GstClockTime pts) const {
  if (segment.format != GST_FORMAT_TIME) return;
  const GstClockTime time = gst_segment_to_stream_time(&segment, GST_FORMAT_TIME, pts);
  if (GST_CLOCK_TIME_IS_VALID(time)) gst_object_sync_values(GST_OBJECT(element_), time);
}

void Element::post(GstMessageType type, const Complaint& complaint,
                   std::source_location where) const {
  const std::string text = fmt::format("{}: {}", complaint.sentence, complaint.cause);
  std::string detail = complaint.detail.empty() ? complaint.cause : complaint.detail;
  gst_element_foreach_pad(element_, append_caps, &detail);
  GST_WARNING_OBJECT(element_, "%s", text.c_str());
  gst_element_message_full(element_, type, complaint.domain, complaint.code,
                           g_utf8_make_valid(text.c_str(), -1),
                           g_utf8_make_valid(detail.c_str(), -1), where.file_name(),
                           where.function_name(), static_cast<int>(where.line()));
}

void Element::post_exception(const std::exception& error, std::source_location caught) const {
  const auto* ours = dynamic_cast<const Error*>(&error);
  post(GST_MESSAGE_ERROR,
       {GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED, "Could not process the video", error.what(),
        fmt::format("caught at {}:{}", caught.file_name(), caught.line())},
       ours != nullptr ? ours->where() : caught);
}

FrameTimer::FrameTimer(const Element& element, GstBuffer* frame)
    : element_(element), pts_(GST_BUFFER_PTS(frame)) {
  if (gst_debug_category_get_threshold(element.debug_category()) >= GST_LEVEL_LOG)
    start_ = gst_util_get_timestamp();
}

FrameTimer::~FrameTimer() {
  if (!GST_CLOCK_TIME_IS_VALID(start_)) return;
  GST_CAT_LOG_OBJECT(element_.debug_category(), element_.element(),
                     "the frame at %" GST_TIME_FORMAT " took %.3f ms", GST_TIME_ARGS(pts_),
                     static_cast<double>(gst_util_get_timestamp() - start_) / GST_MSECOND);
}

GType with_presets(GType type) {
  const GInterfaceInfo defaults{};
  if (!g_type_is_a(type, GST_TYPE_PRESET))
    g_type_add_interface_static(type, GST_TYPE_PRESET, &defaults);
  return type;
}

void describe(void* klass, const char* name, const char* classes, const char* description) {
  gst_element_class_set_static_metadata(GST_ELEMENT_CLASS(klass), name, classes, description,
                                        "The gst-saliency authors");
}

void add_pad_template(void* klass, const char* name, GstPadDirection direction,
                      const std::string& caps, GType pad_type) {
  const Owned<GstCaps> parsed(gst_caps_from_string(caps.c_str()));
  GST_MINI_OBJECT_FLAG_SET(parsed.get(), GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
  gst_element_class_add_pad_template(
      GST_ELEMENT_CLASS(klass),
      gst_pad_template_new_with_gtype(name, direction, GST_PAD_ALWAYS, parsed.get(), pad_type));
}

}  // namespace saliency::gst
