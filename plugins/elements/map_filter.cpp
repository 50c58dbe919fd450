// SPDX-License-Identifier: LGPL-2.1-or-later

#include "elements/map_filter.h"

#include <cmath>

namespace saliency::gst {
namespace {

// Keeps the input's size where downstream allows it, and else its shape.
void fixate_size(const GstVideoInfo& in, GstStructure* out) {
  const auto fix = [out](const char* side, double wanted) {
    gst_structure_fixate_field_nearest_int(
        out, side, static_cast<int>(std::clamp<long>(std::lround(wanted), 1, kMaxFrameSide)));
    int value = 1;
    gst_structure_get_int(out, side, &value);
    return value;
  };
  const bool height_given = gst_structure_has_field_typed(out, "height", G_TYPE_INT);
  const double ratio = static_cast<double>(in.width) / in.height;
  const int width = fix("width", height_given ? fix("height", 1) * ratio : in.width);
  const int height = fix("height", width / ratio);

  int numerator = 1;
  int denominator = 1;
  gst_util_fraction_multiply(in.width * height, in.height * width, std::max(in.par_n, 1), in.par_d,
                             &numerator, &denominator);
  if (gst_structure_has_field(out, "pixel-aspect-ratio")) {
    gst_structure_fixate_field_nearest_fraction(out, "pixel-aspect-ratio", numerator, denominator);
  } else {
    gst_structure_set(out, "pixel-aspect-ratio", GST_TYPE_FRACTION, numerator, denominator,
                      nullptr);
  }
}

}  // namespace

void MapFilter::output_changed() {
  gst_base_transform_reconfigure_src(transform());
  // Frames that pass through must be laid out as downstream can take them.
  gst_base_transform_reconfigure_sink(transform());
}

Owned<GstCaps> MapFilter::other_caps(GstPadDirection direction, GstCaps* caps) const {
  if (!wants_map()) return Owned<GstCaps>(gst_caps_ref(caps));
  const Owned<GstCaps> gray(gst_caps_from_string(gray_caps().c_str()));
  const Owned<GstCaps> known(direction == GST_PAD_SINK ? gst_caps_ref(caps)
                                                       : gst_caps_intersect(caps, gray.get()));
  // Only the frame rate carries over.
  Owned<GstCaps> result(gst_caps_new_empty());
  for (guint i = 0; i < gst_caps_get_size(known.get()); ++i) {
    GstCaps* option = direction == GST_PAD_SINK ? gst_caps_copy(gray.get())
                                                : gst_caps_from_string(video_caps().c_str());
    if (const GValue* rate =
            gst_structure_get_value(gst_caps_get_structure(known.get(), i), "framerate")) {
      gst_caps_set_value(option, "framerate", rate);
    }
    result.reset(gst_caps_merge(result.release(), option));
  }
  return result;
}

// The property may have changed since the caps were agreed, so the caps have the last word. Only
// gray input at the map's own size leaves it open.
void MapFilter::follow_caps() {
  const bool gray = GST_VIDEO_INFO_IS_GRAY(&out_info());
  const bool map = !gst_video_info_is_equal(&in_info(), &out_info()) || (gray && wants_map());
  gst_base_transform_set_in_place(transform(), !map);
}

void MapFilter::before_frame(GstBuffer* frame) {
  VideoFilter::before_frame(frame);
  follow_caps();
}

void MapFilter::class_init(GstBaseTransformClass* klass) {
  gst_type_mark_as_plugin_api(G_TYPE_FROM_CLASS(klass), {});
  add_pad_template(klass, "sink", GST_PAD_SINK, video_caps());
  add_pad_template(klass, "src", GST_PAD_SRC, video_caps() + "; " + video_caps("GRAY16_LE"));
  const GType outputs = enum_type(
      "GstSaliencyOutput", {{0, "Pass frames on untouched, with the result attached", "meta"},
                            {1, "Give the result as gray video, at any size", "map"}});
  install_properties(
      klass,
      {field(&MapFilter::output_,
             g_param_spec_enum("output", "Output", "What the element puts out", outputs, 0, kLive),
             &MapFilter::output_changed),
       direction_property()});

  allocate_frames(klass);
  klass->transform_caps = [](GstBaseTransform* object, GstPadDirection direction, GstCaps* caps,
                             GstCaps* filter) {
    Owned<GstCaps> other = self<MapFilter>(object).other_caps(direction, caps);
    return filter != nullptr
               ? gst_caps_intersect_full(filter, other.get(), GST_CAPS_INTERSECT_FIRST)
               : other.release();
  };
  klass->fixate_caps = [](GstBaseTransform* object, GstPadDirection direction, GstCaps* caps,
                          GstCaps* other) {
    GstVideoInfo in;
    if (direction == GST_PAD_SINK && self<MapFilter>(object).wants_map() &&
        gst_video_info_from_caps(&in, caps)) {
      other = gst_caps_make_writable(gst_caps_truncate(other));
      fixate_size(in, gst_caps_get_structure(other, 0));
    }
    return gst_caps_fixate(other);
  };
  klass->set_caps = [](GstBaseTransform* object, GstCaps* in, GstCaps* out) -> gboolean {
    if (!GST_BASE_TRANSFORM_CLASS(g_type_class_peek(parent_type()))->set_caps(object, in, out))
      return FALSE;
    self<MapFilter>(object).follow_caps();
    return TRUE;
  };
  klass->transform = [](GstBaseTransform* object, GstBuffer* frame, GstBuffer* picture) {
    auto& filter = self<MapFilter>(object);
    // The flags of interlacing were copied with the rest, and the map has no fields.
    GST_BUFFER_FLAG_UNSET(picture, GST_VIDEO_BUFFER_FLAG_INTERLACED | GST_VIDEO_BUFFER_FLAG_TFF |
                                       GST_VIDEO_BUFFER_FLAG_RFF | GST_VIDEO_BUFFER_FLAG_ONEFIELD);
    return filter.run_frame(frame, [&] { return filter.show(frame, picture); });
  };
}

}  // namespace saliency::gst
