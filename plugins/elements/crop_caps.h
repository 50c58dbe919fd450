// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include "video/owned.h"

namespace saliency::gst {

/// The caps on saliencycrop's other pad, for `caps` on the pad of this direction. `aspect` is the
/// display aspect ratio of the window as it is stored.
Owned<GstCaps> crop_caps(GstPadDirection direction, GstCaps* caps, GstCaps* filter, double aspect);

}  // namespace saliency::gst
