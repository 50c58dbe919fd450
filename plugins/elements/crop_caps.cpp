// SPDX-License-Identifier: LGPL-2.1-or-later

#include "elements/crop_caps.h"

#include <gst/video/video.h>

#include "framing/composition.h"

namespace saliency::gst {
namespace {

GstStructure* with_any_size(const GstStructure* known) {
  GstStructure* option = gst_structure_copy(known);
  gst_structure_set(option, "width", GST_TYPE_INT_RANGE, 1, kMaxFrameSide, "height",
                    GST_TYPE_INT_RANGE, 1, kMaxFrameSide, nullptr);
  return option;
}

GstStructure* with_exact_size(const GstStructure* input, const CropTarget& target) {
  const auto even = [](double side) {
    return 2 * static_cast<int>(std::clamp(std::round(side / 2), 1.0, kMaxFrameSide / 2.0));
  };
  const auto [width, height] = target.size;
  GstStructure* output = gst_structure_copy(input);
  gst_structure_set(output, "width", G_TYPE_INT, width > 0 ? width : even(height * target.aspect),
                    "height", G_TYPE_INT, height > 0 ? height : even(width / target.aspect),
                    "pixel-aspect-ratio", GST_TYPE_FRACTION, 1, 1, nullptr);
  // Caps without a colorimetry mean the one that is usual for their size, which is about to change.
  const Owned<GstCaps> alone(gst_caps_new_full(gst_structure_copy(input), nullptr));
  if (GstVideoInfo info;
      !gst_structure_has_field(input, "colorimetry") && gst_structure_has_field(input, "format") &&
      gst_structure_has_field(input, "width") && gst_structure_has_field(input, "height") &&
      gst_caps_is_fixed(alone.get()) && gst_video_info_from_caps(&info, alone.get()) &&
      GST_VIDEO_INFO_IS_YUV(&info)) {
    g_autofree char* name = gst_video_colorimetry_to_string(&info.colorimetry);
    gst_structure_set(output, "colorimetry", G_TYPE_STRING, name, nullptr);
  }
  return output;
}

// Downstream may ask for a size that is rounded another way, so that is offered second.
void add_windows(const GstStructure* input, double aspect, GstCaps* caps) {
  Size frame;
  int par_n = 1;
  int par_d = 1;
  gst_structure_get_fraction(input, "pixel-aspect-ratio", &par_n, &par_d);
  const bool par_open =
      gst_structure_has_field(input, "pixel-aspect-ratio") &&
      !gst_structure_has_field_typed(input, "pixel-aspect-ratio", GST_TYPE_FRACTION);
  if (par_open || !gst_structure_get_int(input, "width", &frame.width) ||
      !gst_structure_get_int(input, "height", &frame.height)) {
    gst_caps_append_structure(caps, with_any_size(input));
    return;
  }
  const Size window = crop_size(frame, aspect, par_n > 0 ? static_cast<double>(par_n) / par_d : 1);
  const bool vertical = window.height < frame.height;
  for (const int change : {0, -1, 1, -2, 2}) {
    const Size size{window.width + (vertical ? 0 : change),
                    window.height + (vertical ? change : 0)};
    if (std::min(size.width, size.height) < 1 || size.width > frame.width ||
        size.height > frame.height)
      continue;
    GstStructure* option = gst_structure_copy(input);
    gst_structure_set(option, "width", G_TYPE_INT, size.width, "height", G_TYPE_INT, size.height,
                      nullptr);
    gst_caps_append_structure(caps, option);
  }
}

}  // namespace

Owned<GstCaps> crop_caps(GstPadDirection direction, GstCaps* caps, GstCaps* filter,
                         const CropTarget& target) {
  Owned<GstCaps> other(gst_caps_new_empty());
  for (guint i = 0; i < gst_caps_get_size(caps); ++i) {
    const GstStructure* known = gst_caps_get_structure(caps, i);
    if (direction == GST_PAD_SRC) {
      GstStructure* input = with_any_size(known);
      if (target.exact()) gst_structure_remove_field(input, "pixel-aspect-ratio");
      gst_caps_append_structure(other.get(), input);
    } else if (target.exact()) {
      gst_caps_append_structure(other.get(), with_exact_size(known, target));
    } else {
      add_windows(known, target.aspect, other.get());
    }
  }
  if (filter == nullptr) return other;
  // Only among windows does the element have a preference.
  return Owned<GstCaps>(
      direction == GST_PAD_SINK
          ? gst_caps_intersect_full(other.get(), filter, GST_CAPS_INTERSECT_FIRST)
          : gst_caps_intersect_full(filter, other.get(), GST_CAPS_INTERSECT_FIRST));
}

}  // namespace saliency::gst
