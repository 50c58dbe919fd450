// SPDX-License-Identifier: LGPL-2.1-or-later

#include "media/transcode.h"

#include <mutex>

#include "core/error.h"
#include "media/nameless_file.h"
#include "media/tone_map_element.h"

namespace saliency {
namespace {

using gst::Owned;

// A stream waits here while the muxer needs another, whose encoder may be seconds behind or which
// may lie further on in the file. It holds coded data, so it is seldom near its limit.
constexpr const char* kWaitingRoom =
    "queue max-size-time=0 max-size-buffers=0 max-size-bytes=268435456";

std::string video_encoder(const Container& container, const Encoding& encoding) {
  if (container.takes_h264) {
    return fmt::format(
        "saliencyx264enc name=encoder strength=0 pass=qual vbv-buf-capacity=0 quantizer={} "
        "speed-preset={}",
        std::lround(encoding.quality), encoding.speed_preset);
  }
  // VP9's scale of 0 to 63 gives about x264's quality at this multiple. Its rate is only a ceiling.
  constexpr double kVp9Scale = 1.4;
  constexpr long kVp9Worst = 63;
  return fmt::format(
      "vp9enc name=encoder end-usage=cq cq-level={} target-bitrate=200000000 deadline=1000000 "
      "cpu-used=4 row-mt=true threads={}",
      std::min(std::lround(kVp9Scale * encoding.quality), kVp9Worst),
      std::min(g_get_num_processors(), 16U));
}

// Frames are turned and tone-mapped after the filter, which may have made them smaller.
std::string video_chain(const VideoFile& file, const Transcoding& how, const Container& container) {
  const Colorimetry& colours = file.layout.colorimetry;
  std::string launch = "videoconvert name=video";
  const auto add = [&](std::string_view element) { launch += fmt::format(" ! {}", element); };
  if (file.may_be_interlaced) add("deinterlace fields=top method=yadif ! videoconvert");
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

// Leads each sound track to the muxer, and notes the streams that are left out.
class Tracks {
 public:
  explicit Tracks(const Container& container) : container_(container) {}

  void attach(Decoding& decoding) {
    pipeline_ = decoding.pipeline();
    muxer_ = decoding.child("muxer");
  }

  bool copies(const GstCaps* caps) const {
    // A parser gives the framing that the muxer wants.
    const Owned<GstCaps> essentials(gst_caps_copy_nth(caps, 0));
    gst_structure_remove_fields(gst_caps_get_structure(essentials.get(), 0), "stream-format",
                                "alignment", nullptr);
    const Owned<GstCaps> taken(gst_pad_template_get_caps(
        gst_element_get_pad_template(muxer_.get(), container_.sound_pads)));
    return gst_caps_can_intersect(essentials.get(), taken.get()) != FALSE;
  }

  void take(GstPad* pad) {
    Owned<GstCaps> caps(gst_pad_get_current_caps(pad));
    if (!caps) caps.reset(gst_pad_query_caps(pad, nullptr));
    const std::string_view type = media_type(caps.get());
    if (!type.starts_with("audio/")) {
      const std::lock_guard lock(mutex_);
      left_out_.emplace_back(type);
      return;
    }
    const Owned<GstElement> bin =
        parse_bin(fmt::format("{}{}", conversion(caps.get()), kWaitingRoom));
    gst_bin_add(GST_BIN(pipeline_), bin.get());
    const Owned<GstPad> track(gst_element_request_pad_simple(muxer_.get(), container_.sound_pads));
    const auto end = [&](const char* name) {
      return Owned<GstPad>(gst_element_get_static_pad(bin.get(), name));
    };
    if (!track || gst_pad_link(end("src").get(), track.get()) != GST_PAD_LINK_OK ||
        !gst_element_sync_state_with_parent(bin.get()) ||
        gst_pad_link(pad, end("sink").get()) != GST_PAD_LINK_OK) {
      throw InputError("its sound, {}, cannot be added to a {} file", type, container_.extension);
    }
  }

  std::vector<std::string> left_out() const {
    const std::lock_guard lock(mutex_);
    return left_out_;
  }

 private:
  std::string conversion(const GstCaps* caps) const {
    const GstStructure* fields = gst_caps_get_structure(caps, 0);
    int number = 0;
    if (copies(caps) && (media_type(caps) != "audio/x-raw" || !container_.starts_fast())) {
      const bool aac = media_type(caps) == "audio/mpeg" &&
                       gst_structure_get_int(fields, "mpegversion", &number) && number > 1;
      return aac ? "aacparse ! " : "";
    }
    constexpr int kBitsPerChannel = 80000;
    constexpr int kMostBits = 512000;
    const int channels = gst_structure_get_int(fields, "channels", &number) ? number : 2;
    return fmt::format("audioconvert ! audioresample ! {} bitrate={} ! ", container_.sound_encoder,
                       std::min(channels * kBitsPerChannel, kMostBits));
  }

  const Container& container_;
  GstElement* pipeline_ = nullptr;
  Owned<GstElement> muxer_;
  mutable std::mutex mutex_;  // Guards left_out_.
  std::vector<std::string> left_out_;
};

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
  Tracks tracks(container);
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
  gst_pad_add_probe(
      Owned<GstPad>(gst_element_get_static_pad(decoding.child("encoder").get(), "sink")).get(),
      GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, drop_orientation, nullptr, nullptr);
  if (how.prepare) how.prepare(decoding);
  pass.run(progress);
  return tracks.left_out();
}

}  // namespace saliency
