// SPDX-License-Identifier: LGPL-2.1-or-later

#include "elements/crop_caps.h"

#include "framing/crop_path.h"

namespace saliency::gst {
namespace {

void add_any_size(const GstStructure* known, GstCaps* caps) {
  GstStructure* option = gst_structure_copy(known);
  gst_structure_set(option, "width", GST_TYPE_INT_RANGE, 1, kMaxFrameSide, "height",
                    GST_TYPE_INT_RANGE, 1, kMaxFrameSide, nullptr);
  gst_caps_append_structure(caps, option);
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
    add_any_size(input, caps);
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

Owned<GstCaps> crop_caps(GstPadDirection direction, GstCaps* caps, GstCaps* filter, double aspect) {
  Owned<GstCaps> other(gst_caps_new_empty());
  for (guint i = 0; i < gst_caps_get_size(caps); ++i) {
    const GstStructure* known = gst_caps_get_structure(caps, i);
    direction == GST_PAD_SINK ? add_windows(known, aspect, other.get())
                              : add_any_size(known, other.get());
  }
  if (filter == nullptr) return other;
  // Only among windows does the element have a preference.
  return Owned<GstCaps>(
      direction == GST_PAD_SINK
          ? gst_caps_intersect_full(other.get(), filter, GST_CAPS_INTERSECT_FIRST)
          : gst_caps_intersect_full(filter, other.get(), GST_CAPS_INTERSECT_FIRST));
}

}  // namespace saliency::gst
