// SPDX-License-Identifier: LGPL-2.1-or-later

#include "common/element.h"
#include "saliency/elements.h"

namespace {

gboolean plugin_init(GstPlugin* plugin) {
  using namespace saliency::gst;
  initialise_plugin("saliency");
  const auto add = [plugin](const char* name, GType type) {
    return gst_element_register(plugin, name, GST_RANK_NONE, type);
  };
  return add("saliencyfeatures", features_type()) && add("lcksvdsaliency", lcksvd_type()) &&
         add("manifoldsaliency", manifold_type()) && add("saliencyoverlay", overlay_type()) &&
         add("saliencyroi", roi_type()) && add("saliencycrop", crop_type()) &&
         add("saliencyattach", attach_type());
}

}  // namespace

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, saliency,
                  "Predicts where people look in video, and puts that to work", plugin_init,
                  SALIENCY_VERSION, "LGPL", PACKAGE, "Unknown package origin")
