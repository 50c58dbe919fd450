// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <gst/gst.h>

namespace saliency {

/// Takes out of the tags that pass a pad those that a finished video must not have: where it was
/// recorded, which is private, and its old rotation, by which a player would turn it again.
void filter_tags(GstPad* pad);

}  // namespace saliency
