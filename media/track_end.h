// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <gst/gst.h>

namespace saliency {

/// mp4mux ends a track where its last packet ends in decoding time. With B-frames and a frame rate
/// that has fallen, that is before the last frames are shown, and players leave those out. This
/// lengthens the packets that pass a pad so that the track is long enough; the muxer heeds only the
/// last one's.
void cover_last_frames(GstPad* pad);

}  // namespace saliency
