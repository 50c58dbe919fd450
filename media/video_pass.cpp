// SPDX-License-Identifier: LGPL-2.1-or-later

#include "media/video_pass.h"

#include <gst/app/app.h>

#include "core/error.h"
#include "media/clip_source.h"
#include "video/frame_clock.h"
#include "video/video.h"

namespace saliency {
namespace {

using gst::Owned;

constexpr GstClockTime kPollPeriod = 50 * GST_MSECOND;

Decoding::Options on_all_processors(Decoding::Options options) {
  // gst-libav needs two threads to start at an open GOP of H.264; see ClipReader.
  options.threads = g_get_num_processors() > 1 ? 0 : 2;
  options.forgives_broadcasts = true;
  return options;
}

}  // namespace

VideoFile VideoFile::open(const std::filesystem::path& path) {
  if (std::error_code failure; !is_regular_file(path, failure))
    throw InputError("{}: {}", path.string(), failure ? failure.message() : "this is not a file");
  VideoFile file{path, measure_cadence(path)};
  naming(path.string(), [&] {
    ClipSource source(path, ClipSource::Output::kFrames);
    const Owned<GstSample> sample = source.pull();
    if (!sample) source.refuse_as_frameless();
    const GstVideoInfo info = info_of(sample.get());
    file.layout = gst::MappedFrame(gst_sample_get_buffer(sample.get()), info, GST_MAP_READ,
                                   source.orientation())
                      .frame()
                      .layout;
    file.layout.size = {info.width, info.height};
    file.may_be_interlaced = GST_VIDEO_INFO_IS_INTERLACED(&info);
  });
  return file;
}

VideoPass::VideoPass(const VideoFile& file, Decoding::Options options)
    : cadence_(file.cadence), decoding_(file.path, on_all_processors(std::move(options))) {
  gst_pad_add_probe(
      pad_of(decoding_.child("video"), "sink").get(), GST_PAD_PROBE_TYPE_BUFFER,
      [](GstPad*, GstPadProbeInfo* info, gpointer self) {
        static_cast<VideoPass*>(self)->time_frame(info);
        return GST_PAD_PROBE_OK;
      },
      this, nullptr);
}

void VideoPass::time_frame(GstPadProbeInfo* info) {
  // A plan tells apart frames that are this far apart.
  constexpr GstClockTimeDiff kLeastStep = GST_MSECOND;
  // Where the clock steps back, a decoder gives frames one time until it has caught up. A few such
  // frames are only jitter.
  constexpr int kMostStalled = 5;
  const auto period = static_cast<GstClockTime>(std::llround(cadence_.period() * GST_SECOND));
  GstClockTime time = GST_BUFFER_PTS(gst_pad_probe_info_get_buffer(info));
  const bool timed = GST_CLOCK_TIME_IS_VALID(time);
  if (!shift_) {
    // The frames of an AVI file start at zero, but come out late by their decoder's delay.
    shift_ = timed && decoding_.is_avi() ? GST_CLOCK_DIFF(time, 0) : 0;
    first_ = time = timed ? time + *shift_ : 0;
  } else {
    time = timed ? time + *shift_ : last_ + period;
    const GstClockTimeDiff step = GST_CLOCK_DIFF(last_, time);
    stalled_ = step <= 0 ? stalled_ + 1 : 0;
    if (stalled_ > kMostStalled) stepped_back_ = true;
    time = last_ + std::max(step, kLeastStep);
  }
  if (time != GST_BUFFER_PTS(gst_pad_probe_info_get_buffer(info))) {
    info->data =
        gst::with_writable_metas(Owned<GstBuffer>(gst_pad_probe_info_get_buffer(info))).release();
    GST_BUFFER_PTS(info->data) = time;
    GST_BUFFER_DURATION(info->data) = period;
  }
  last_ = time;
  seconds_done_ = static_cast<double>(last_ - first_) / GST_SECOND;
  ++frames_;
}

void VideoPass::run(const Progress& progress, const std::function<bool()>& poll) {
  // After this long without a new frame the pipeline counts as stuck. It allows for the end, when
  // the encoder drains and the muxer copies the whole file.
  constexpr GstClockTime kLongestWait = 600 * GST_SECOND;
  decoding_.play();
  int64_t frames = 0;
  GstClockTime waited = 0;
  for (bool ended = false; !ended;) {
    const bool busy = poll && poll();
    ended = !busy && decoding_.await_end(poll ? 0 : kPollPeriod);
    waited = std::exchange(frames, frames_) == frames_ ? waited + kPollPeriod : 0;
    if (waited > kLongestWait) throw InputError("GStreamer gives no more of it");
    decoding_.findings().require_start();
    if (stepped_back_) {
      throw InputError(
          "its clock steps back near {:.1f} s, as where two recordings were joined; copy its "
          "streams into a new file first",
          seconds_done_.load());
    }
    progress(std::min(seconds_done_ * cadence_.rate / cadence_.frames, 1.0));
  }
  if (!decoding_.failure().empty())
    throw InputError("after {:.1f} s: {}", seconds_done_.load(), decoding_.failure());
  if (frames_ == 0) throw InputError("it has no frame that can be decoded");
}

void for_each_frame(const VideoFile& file, const Progress& progress,
                    const std::function<void(const Frame&, double)>& visit) {
  VideoPass pass(
      file, {.launch = "videoconvert name=video ! appsink name=sink sync=false max-buffers=2"});
  const Owned<GstElement> element = pass.decoding().child("sink");
  auto* sink = GST_APP_SINK(element.get());
  gst_app_sink_set_caps(sink,
                        Owned<GstCaps>(gst_caps_from_string(gst::video_caps().c_str())).get());
  pass.run(progress, [&] {
    const Owned<GstSample> sample(gst_app_sink_try_pull_sample(sink, kPollPeriod));
    if (!sample) {
      // After the last frame, the pull returns at once.
      if (gst_app_sink_is_eos(sink)) g_usleep(GST_TIME_AS_USECONDS(kPollPeriod));
      return false;
    }
    GstBuffer* buffer = gst_sample_get_buffer(sample.get());
    visit(gst::MappedFrame(buffer, info_of(sample.get()), GST_MAP_READ, file.layout.orientation)
              .frame(),
          gst::stream_seconds(*gst_sample_get_segment(sample.get()), buffer).value_or(0));
    return true;
  });
}

}  // namespace saliency
