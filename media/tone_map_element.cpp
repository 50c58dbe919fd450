// SPDX-License-Identifier: LGPL-2.1-or-later

#include "media/tone_map_element.h"

#include <gst/base/base.h>

#include "image/tone_mapper.h"
#include "video/video.h"

namespace saliency {
namespace {

using gst::Owned;

constexpr const char* kName = "saliencytonemap";

GstCaps* transform_caps(GstBaseTransform* /*object*/, GstPadDirection direction, GstCaps* caps,
                        GstCaps* filter) {
  Owned<GstCaps> other(gst_caps_copy(caps));
  for (guint i = 0; i < gst_caps_get_size(other.get()); ++i) {
    GstStructure* fields = gst_caps_get_structure(other.get(), i);
    gst_structure_remove_fields(fields, "colorimetry", "mastering-display-info",
                                "content-light-level", nullptr);
    gst_structure_set(fields, "format", G_TYPE_STRING,
                      direction == GST_PAD_SINK ? "I420" : "I420_10LE", nullptr);
    if (direction == GST_PAD_SINK)
      gst_structure_set(fields, "colorimetry", G_TYPE_STRING, GST_VIDEO_COLORIMETRY_BT709, nullptr);
  }
  return filter != nullptr ? gst_caps_intersect_full(filter, other.get(), GST_CAPS_INTERSECT_FIRST)
                           : other.release();
}

GstVideoInfo info_on(GstPad* pad) {
  GstVideoInfo info{};
  gst::read_caps(Owned<GstCaps>(gst_pad_get_current_caps(pad)).get(), info);
  return info;
}

GstFlowReturn transform(GstBaseTransform* object, GstBuffer* frame, GstBuffer* out) {
  try {
    ToneMapper().convert(gst::MappedFrame(frame, info_on(object->sinkpad), GST_MAP_READ).frame(),
                         gst::MappedFrame(out, info_on(object->srcpad), GST_MAP_WRITE).writable());
    return GST_FLOW_OK;
  } catch (const std::exception& error) {
    GST_ELEMENT_ERROR(object, STREAM, FAILED, ("%s", error.what()), (nullptr));
    return GST_FLOW_ERROR;
  }
}

void class_init(gpointer klass, gpointer /*data*/) {
  auto* element = GST_ELEMENT_CLASS(klass);
  gst_element_class_set_static_metadata(element, "Tone mapper", "Filter/Converter/Video",
                                        "Turns HDR and BT.2020 video into BT.709",
                                        "The gst-saliency authors");
  const auto add_pad = [element](const char* name, GstPadDirection direction, const char* format) {
    const Owned<GstCaps> caps(gst_caps_from_string(gst::video_caps(format).c_str()));
    gst_element_class_add_pad_template(
        element, gst_pad_template_new(name, direction, GST_PAD_ALWAYS, caps.get()));
  };
  add_pad("sink", GST_PAD_SINK, "I420_10LE");
  add_pad("src", GST_PAD_SRC, "I420");
  // The rest, which is sizes and pools, is GstVideoFilter's.
  GST_BASE_TRANSFORM_CLASS(klass)->transform_caps = transform_caps;
  GST_BASE_TRANSFORM_CLASS(klass)->transform = transform;
  GST_BASE_TRANSFORM_CLASS(klass)->transform_ip = nullptr;
}

}  // namespace

const char* tone_map_element() {
  [[maybe_unused]] static const gboolean registered = gst_element_register(
      nullptr, kName, GST_RANK_NONE,
      g_type_register_static_simple(GST_TYPE_VIDEO_FILTER, "GstSaliencyToneMap",
                                    sizeof(GstVideoFilterClass), class_init, sizeof(GstVideoFilter),
                                    nullptr, {}));
  return kName;
}

}  // namespace saliency
