// SPDX-License-Identifier: LGPL-2.1-or-later

#include "media/transcode.h"

#include "core/error.h"
#include "media/nameless_file.h"
#include "media/sound_tracks.h"
#include "media/tags.h"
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
  // x264's scale of quality is stretched over VP9's, which ends at 63. The rate is only a ceiling.
  // vp9enc loses the frames that it has looked ahead at when the stream ends.
  constexpr guint kMostThreads = 16;
  constexpr double kVp9Scale = 1.25;
  return fmt::format(
      "vp9enc name=encoder lag-in-frames=0 end-usage=cq cq-level={} target-bitrate=200000000 "
      "deadline=1000000 cpu-used=4 row-mt=true threads={}",
      std::lround(kVp9Scale * encoding.quality), std::min(g_get_num_processors(), kMostThreads));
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
  filter_tags(pad_of(encoder, "sink").get());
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
