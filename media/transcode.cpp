// SPDX-License-Identifier: LGPL-2.1-or-later

#include "media/transcode.h"

#include <dirent.h>

#include "core/error.h"
#include "media/av1_record.h"
#include "media/nameless_file.h"
#include "media/sound_tracks.h"
#include "media/tags.h"
#include "media/tone_map_element.h"
#include "media/track_end.h"

namespace saliency {
namespace {

using gst::Owned;

struct CloseFolder {
  void operator()(DIR* folder) const { closedir(folder); }
};

// The share of the time that the first of two passes takes.
constexpr double kFirstPassShare = 0.35;

// Up to the encoder. Frames are turned and tone-mapped after the filter, which may have made them
// smaller.
std::string picture_chain(const VideoFile& file, const Transcoding& how) {
  const Colorimetry& colours = file.layout.colorimetry;
  const bool deep = facts_of(how.encoding.codec).keeps_depth && file.layout.format->depth > 8;
  std::string launch = "videoconvert name=video";
  const auto add = [&](std::string_view element) { launch += fmt::format(" ! {}", element); };
  // The methods that look at other frames repeat some, and change their times.
  if (file.may_be_interlaced) add("deinterlace fields=top method=linear ! videoconvert");
  add(how.filter);
  if (!deep && (colours.transfer != Transfer::kSdr || colours.bt2020_primaries))
    add(fmt::format("videoconvert ! {}", tone_map_element()));
  add(fmt::format("videoconvert ! video/x-raw,format={}", deep ? "I420_10LE" : "I420"));
  if (file.layout.orientation != Orientation{}) add("videoflip video-direction=auto");
  if (!how.analyser.empty()) add(how.analyser);
  add("queue max-size-buffers=2");
  return launch;
}

void run_first_pass(const VideoFile& file, const Transcoding& how, const std::string& statistics,
                    const Progress& progress) {
  VideoPass pass(file, {.launch = fmt::format("{} ! {} ! fakesink", picture_chain(file, how),
                                              encoder_launch(how.encoding, 1, statistics))});
  if (how.prepare) how.prepare(pass.decoding());
  pass.run([&](double share) { progress(kFirstPassShare * share); });
}

// Under a prefix of their own, the plugins are not where GStreamer looks.
void find_own_plugins() {
  if (!Owned<GstElementFactory>(gst_element_factory_find("saliencycrop")))
    gst_registry_scan_path(gst_registry_get(), SALIENCY_PLUGIN_DIR);
}

}  // namespace

void require_encoder(VideoCodec codec) {
  gst_init(nullptr, nullptr);
  find_own_plugins();
  const CodecFacts& facts = facts_of(codec);
  if (!Owned<GstElementFactory>(gst_element_factory_find(facts.encoder)))
    throw InputError("cannot write {} without {}; install {}", facts.name, facts.encoder,
                     facts.remedy);
}

std::vector<std::string> transcode(const VideoFile& file, const Transcoding& how,
                                   const Container& container, const std::filesystem::path& output,
                                   const Progress& progress) {
  require_encoder(how.encoding.codec);
  // The encoders get the folder by descriptor, so that nothing in its name has a meaning to them.
  const std::unique_ptr<DIR, CloseFolder> folder(opendir(absolute(output).parent_path().c_str()));
  if (!folder) throw InputError("cannot open the output's folder: {}", g_strerror(errno));
  const std::string statistics = fmt::format("/dev/fd/{}/statistics", dirfd(folder.get()));
  const double done = how.encoding.has_two_passes() ? kFirstPassShare : 0;
  if (done > 0) run_first_pass(file, how, statistics, progress);

  std::optional<NamelessFile> samples;
  std::atomic<int64_t> written = 0;
  SoundTracks tracks(container);
  VideoPass pass(file, {.launch = fmt::format(
                            "{} ! {} ! {} name=packets ! {} name=muxer ! filesink name=output",
                            picture_chain(file, how), encoder_launch(how.encoding, 2, statistics),
                            kWaitingRoom, container.muxer),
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
    cover_last_frames(pad_of(decoding.child("packets"), "src").get());
  }
  const Owned<GstElement> encoder = decoding.child("encoder");
  filter_tags(pad_of(encoder, "sink").get());
  count_buffers(pad_of(encoder, "src").get(), written);
  if (how.prepare) how.prepare(decoding);
  pass.run([&](double share) { progress(done + (1 - done) * share); });
  if (written != pass.frames())
    throw InputError("GStreamer has made {} frames of its {}", written.load(), pass.frames());
  std::vector<std::string> left_out = tracks.finish();
  if (written == 1 && std::ranges::count(left_out, "video/x-raw") > 0)
    throw InputError(
        "its first video track is a single picture; copy the other streams into a new file first");
  if (container.starts_fast()) mend_av1_record(output);
  return left_out;
}

}  // namespace saliency
