// SPDX-License-Identifier: LGPL-2.1-or-later

#include "media/sound_tracks.h"

#include <gst/audio/audio.h>

#include "core/error.h"
#include "media/tags.h"

namespace saliency {

using gst::Owned;

void SoundTracks::attach(const Decoding& decoding) {
  pipeline_ = decoding.pipeline();
  muxer_ = decoding.child("muxer");
}

bool SoundTracks::copies(const GstCaps* caps) const {
  const Owned<GstCaps> essentials(gst_caps_copy_nth(caps, 0));
  GstStructure* fields = gst_caps_get_structure(essentials.get(), 0);
  // A parser gives the framing that the muxer wants, from any but a broadcast's LOAS.
  if (g_strcmp0(gst_structure_get_string(fields, "stream-format"), "loas") == 0) return false;
  gst_structure_remove_fields(fields, "stream-format", "alignment", nullptr);
  const Owned<GstCaps> taken(
      gst_pad_template_get_caps(gst_element_get_pad_template(muxer_.get(), container_.sound_pads)));
  return gst_caps_can_intersect(essentials.get(), taken.get()) != FALSE;
}

// The elements between a track and its queue, as the start of a launch line.
std::string SoundTracks::conversion(const GstCaps* caps) const {
  const GstStructure* fields = gst_caps_get_structure(caps, 0);
  const auto number = [fields](const char* name, int usual) {
    gst_structure_get_int(fields, name, &usual);
    return usual;
  };
  // Browsers and phones do not play uncompressed sound in a file that is meant for them.
  if (copies(caps) && (media_type(caps) != "audio/x-raw" || !container_.starts_fast()))
    return media_type(caps) == "audio/mpeg" && number("mpegversion", 1) > 1 ? "aacparse ! " : "";

  // Cameras record several channels without saying where each goes, which an encoder must know.
  const int channels = number("channels", 2);
  guint64 mask = 0;
  gst_structure_get(fields, "channel-mask", GST_TYPE_BITMASK, &mask, nullptr);
  const std::string places =
      channels > 2 && mask == 0
          ? fmt::format("capssetter caps=audio/x-raw,channel-mask=(bitmask){:#x} ! ",
                        gst_audio_channel_get_fallback_mask(channels))
          : "";
  constexpr int kBitsPerChannel = 80000;
  constexpr int kMostBits = 512000;
  return fmt::format("{}audioconvert ! audioresample ! {} bitrate={} ! ", places,
                     container_.sound_encoder, std::min(channels * kBitsPerChannel, kMostBits));
}

void SoundTracks::take(GstPad* pad) {
  Owned<GstCaps> caps(gst_pad_get_current_caps(pad));
  if (!caps) caps.reset(gst_pad_query_caps(pad, nullptr));
  const std::string_view type = media_type(caps.get());
  const std::lock_guard lock(mutex_);
  if (!type.starts_with("audio/")) {
    left_out_.emplace_back(type);
    return;
  }
  const Owned<GstElement> bin = parse_bin(conversion(caps.get()) + kWaitingRoom);
  gst_bin_add(GST_BIN(pipeline_), bin.get());
  Track& track = tracks_.emplace_back();
  filter_tags(pad_of(bin, "src").get());
  count_buffers(pad, track.read);
  count_buffers(pad_of(bin, "src").get(), track.written);
  const Owned<GstPad> inlet(gst_element_request_pad_simple(muxer_.get(), container_.sound_pads));
  if (!inlet || gst_pad_link(pad_of(bin, "src").get(), inlet.get()) != GST_PAD_LINK_OK ||
      !gst_element_sync_state_with_parent(bin.get()) ||
      gst_pad_link(pad, pad_of(bin, "sink").get()) != GST_PAD_LINK_OK) {
    throw InputError("its sound, {}, cannot be added to a {} file", type, container_.extension);
  }
}

std::vector<std::string> SoundTracks::finish() const {
  for (size_t i = 0; i < tracks_.size(); ++i) {
    if (tracks_[i].read > 0 && tracks_[i].written == 0)
      throw InputError("GStreamer cannot encode its sound track {}", i + 1);
  }
  return left_out_;
}

}  // namespace saliency
