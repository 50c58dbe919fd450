// SPDX-License-Identifier: LGPL-2.1-or-later

#include <gst/saliency/saliency.h>

#include "elements/elements.h"

namespace {

gboolean plugin_init(GstPlugin* plugin) {
  using namespace saliency::gst;
  [[maybe_unused]] const GstMetaInfo* meta = gst_saliency_meta_get_info();
#if GST_CHECK_VERSION(1, 28, 0)
  // Lets a process that has made none of these elements deserialise the meta.
  if (!gst_meta_factory_register(plugin, meta)) return FALSE;
#endif
  return register_features(plugin) && register_lcksvd(plugin) && register_manifold(plugin) &&
         register_overlay(plugin) && register_roi(plugin) && register_crop(plugin) &&
         register_attach(plugin);
}

}  // namespace

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, saliency,
                  "Predicts where people look in video, and puts that to work", plugin_init,
                  SALIENCY_VERSION, "LGPL", PACKAGE, "Unknown package origin")
