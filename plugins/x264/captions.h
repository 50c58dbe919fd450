// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <gst/gst.h>

#include "x264/library.h"

namespace saliency::gst {

/// Puts a frame's CEA-708 caption metas into `sei` as ATSC A/53 user data, which libx264 frees.
void add_captions(GstBuffer* frame, x264_sei_t& sei);

}  // namespace saliency::gst
