// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <gst/gst.h>

namespace saliency::gst {

GType features_type();
GType lcksvd_type();
GType manifold_type();
GType overlay_type();
GType roi_type();
GType crop_type();
GType attach_type();

}  // namespace saliency::gst
