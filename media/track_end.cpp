// SPDX-License-Identifier: LGPL-2.1-or-later

#include "media/track_end.h"

#include <algorithm>
#include <optional>

namespace saliency {
namespace {

struct Track {
  std::optional<GstClockTime> delay;  // From the first packet's decoding to its showing.
  GstClockTime end = 0;               // Of the frame that is shown last.
};

GstPadProbeReturn lengthen(GstPad* /*pad*/, GstPadProbeInfo* info, gpointer data) {
  Track& track = *static_cast<Track*>(data);
  GstBuffer* packet = gst_pad_probe_info_get_buffer(info);
  if (!GST_BUFFER_PTS_IS_VALID(packet) || !GST_BUFFER_DTS_IS_VALID(packet)) return GST_PAD_PROBE_OK;
  const GstClockTime duration = GST_BUFFER_DURATION_IS_VALID(packet) ? packet->duration : 0;
  if (!track.delay) track.delay = packet->pts - packet->dts;
  track.end = std::max(track.end, packet->pts + duration);
  if (const GstClockTime start = packet->dts + *track.delay; track.end > start + duration) {
    info->data = packet = gst_buffer_make_writable(packet);
    packet->duration = track.end - start;
  }
  return GST_PAD_PROBE_OK;
}

}  // namespace

void cover_last_frames(GstPad* pad) {
  gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, lengthen, new Track,
                    [](gpointer track) { delete static_cast<Track*>(track); });
}

}  // namespace saliency
