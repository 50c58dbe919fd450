// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <gst/gst.h>

namespace saliency::gst {

bool register_features(GstPlugin* plugin);
bool register_lcksvd(GstPlugin* plugin);
bool register_manifold(GstPlugin* plugin);
bool register_overlay(GstPlugin* plugin);
bool register_roi(GstPlugin* plugin);
bool register_crop(GstPlugin* plugin);
bool register_attach(GstPlugin* plugin);

}  // namespace saliency::gst
