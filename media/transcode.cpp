// SPDX-License-Identifier: LGPL-2.1-or-later

#include "media/transcode.h"

#include "core/error.h"
#include "media/nameless_file.h"
#include "media/sound_tracks.h"
#include "media/tone_map_element.h"

namespace saliency {
namespace {

using gst::Owned;

std::string video_encoder(const Container& container, const Encoding& encoding) {
  if (container.takes_h264) {
    return fmt::format(
        "saliencyx264enc name=encoder strength=0 pass=qual vbv-buf-capacity=0 quantizer={} "
        "speed-preset={}",
        std::lround(encoding.quality), encoding.speed_preset);
  }
  // VP9's scale of 0 to 63 gives about x264's quality at this multiple. Its rate is only a ceiling.
  // vp9enc loses the frames that it has looked ahead at when the stream ends.
  constexpr double kVp9Scale = 1.4;
  constexpr long kVp9Worst = 63;
  return fmt::format(
      "vp9enc name=encoder lag-in-frames=0 end-usage=cq cq-level={} target-bitrate=200000000 "
      "deadline=1000000 "
      "cpu-used=4 row-mt=true threads={}",
      std::min(std::lround(kVp9Scale * encoding.quality), kVp9Worst),
      std::min(g_get_num_processors(), 16U));
}

// Frames are turned and tone-mapped after the filter, which may have made them smaller.
std::string video_chain(const VideoFile& file, const Transcoding& how, const Container& container) {
  const Colorimetry& colours = file.layout.colorimetry;
  std::string launch = "videoconvert name=video";
  const auto add = [&](std::string_view element) { launch += fmt::format(" ! {}", element); };
  // The methods that look at other frames repeat some, and change their times.
  if (file.may_be_interlaced) add("deinterlace fields=top method=linear ! videoconvert");
  add(how.filter);
  if (colours.transfer != Transfer::kSdr || colours.bt2020_primaries)
    add(fmt::format("videoconvert ! {}", tone_map_element()));
  add("videoconvert ! video/x-raw,format=I420");
  if (file.layout.orientation != Orientation{}) add("videoflip video-direction=auto");
  add("queue max-size-buffers=2");
  add(video_encoder(container, how.encoding));
  add(kWaitingRoom);
  add(fmt::format("{} name=muxer ! filesink name=output", container.muxer));
  return launch;
}

// Some releases of videoflip pass the tag on, and a player would then turn the frames again.
GstPadProbeReturn drop_orientation(GstPad* /*pad*/, GstPadProbeInfo* info, gpointer /*data*/) {
  GstEvent* event = gst_pad_probe_info_get_event(info);
  if (GST_EVENT_TYPE(event) != GST_EVENT_TAG) return GST_PAD_PROBE_OK;
  GstTagList* tags = nullptr;
  gst_event_parse_tag(event, &tags);
  tags = gst_tag_list_copy(tags);
  gst_tag_list_remove_tag(tags, GST_TAG_IMAGE_ORIENTATION);
  gst_event_unref(event);
  info->data = gst_event_new_tag(tags);
  return GST_PAD_PROBE_OK;
}

// Under a prefix of their own, the plugins are not where GStreamer looks.
void find_own_plugins() {
  if (!Owned<GstElementFactory>(gst_element_factory_find("saliencycrop")))
    gst_registry_scan_path(gst_registry_get(), SALIENCY_PLUGIN_DIR);
}

}  // namespace

std::vector<std::string> transcode(const VideoFile& file, const Transcoding& how,
                                   const Container& container, const std::filesystem::path& output,
                                   const Progress& progress) {
  find_own_plugins();
  std::optional<NamelessFile> samples;
  std::atomic<int64_t> written = 0;
  SoundTracks tracks(container);
  VideoPass pass(file, {.launch = video_chain(file, how, container),
                        .decodes_sound = [&](const GstCaps* caps) { return !tracks.copies(caps); },
                        .take_stream =
                            [&](GstPad* pad, bool is_the_video) {
                              if (!is_the_video) tracks.take(pad);
                            }});
  Decoding& decoding = pass.decoding();
  tracks.attach(decoding);
  g_object_set(decoding.child("output").get(), "location", output.c_str(), nullptr);
  if (container.starts_fast()) {
    // The samples wait for the index beside the output, where there is room for them.
    samples.emplace(absolute(output).parent_path());
    g_object_set(decoding.child("muxer").get(), "faststart", TRUE, "faststart-file",
                 samples->path().c_str(), nullptr);
  }
  const Owned<GstElement> encoder = decoding.child("encoder");
  gst_pad_add_probe(pad_of(encoder, "sink").get(), GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM,
                    drop_orientation, nullptr, nullptr);
  count_buffers(pad_of(encoder, "src").get(), written);
  if (how.prepare) how.prepare(decoding);
  pass.run(progress);
  if (written != pass.frames())
    throw InputError("GStreamer has made {} frames of its {}", written.load(), pass.frames());
  std::vector<std::string> left_out = tracks.finish();
  if (written == 1 && std::ranges::count(left_out, "video/x-raw") > 0)
    throw InputError(
        "its first video track is a single picture; copy the other streams into a new file first");
  return left_out;
}

}  // namespace saliency
