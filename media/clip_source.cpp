// SPDX-License-Identifier: LGPL-2.1-or-later

#include "media/clip_source.h"

#include <gst/app/app.h>
#include <gst/base/base.h>

#include "core/error.h"
#include "video/orientation.h"
#include "video/video.h"

namespace saliency {
namespace {

using gst::Owned;

constexpr GstClockTime kPollPeriod = 20 * GST_MSECOND;
// How long a silent pipeline is given before it counts as stuck. Decoding or a disk may be slow,
// but packets that have all been read from the file need hardly any time.
constexpr GstClockTime kLongestWait = 120 * GST_SECOND;
constexpr GstClockTime kLongestWaitOnceRead = 5 * GST_SECOND;

GstPadProbeReturn note_end(GstPad* pad, GstPadProbeInfo* info, gpointer reached) {
  GstBuffer* buffer = gst_pad_probe_info_get_buffer(info);
  const Owned<GstEvent> event(gst_pad_get_sticky_event(pad, GST_EVENT_SEGMENT, 0));
  const GstSegment* segment = nullptr;
  if (event) gst_event_parse_segment(event.get(), &segment);
  GstClockTime end =
      GST_BUFFER_PTS_IS_VALID(buffer) ? GST_BUFFER_PTS(buffer) : GST_BUFFER_DTS(buffer);
  if (segment == nullptr || segment->format != GST_FORMAT_TIME || !GST_CLOCK_TIME_IS_VALID(end))
    return GST_PAD_PROBE_OK;
  if (GST_BUFFER_DURATION_IS_VALID(buffer)) end += GST_BUFFER_DURATION(buffer);
  if (gst_segment_to_stream_time_full(segment, GST_FORMAT_TIME, end, &end) > 0) {
    auto& latest = *static_cast<std::atomic<GstClockTime>*>(reached);
    for (GstClockTime seen = latest; seen < end && !latest.compare_exchange_weak(seen, end);) {
    }
  }
  return GST_PAD_PROBE_OK;
}

}  // namespace

GstVideoInfo info_of(GstSample* sample) {
  GstVideoInfo info;
  if (!gst::read_caps(gst_sample_get_caps(sample), info))
    throw InputError("its format cannot be read");
  return info;
}

Decoding::Options ClipSource::options_for(int threads) {
  if (output_ == Output::kFrames)
    return {.launch = "videoconvert name=video ! appsink name=sink sync=false max-buffers=2",
            .threads = threads};
  // Sound and subtitles are needed only for their length.
  return {.launch = "identity name=video ! appsink name=sink sync=false max-buffers=64",
          .decodes_video = false,
          .take_stream = [this](GstPad* pad, bool) {
            gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, note_end, &reached_, nullptr);
          }};
}

ClipSource::ClipSource(const std::filesystem::path& path, Output output, int threads)
    : output_(output), decoding_(path, options_for(threads)) {
  if (output == Output::kFrames) {
    gst_app_sink_set_caps(GST_APP_SINK(sink_.get()),
                          Owned<GstCaps>(gst_caps_from_string(gst::video_caps().c_str())).get());
  } else {
    // An edit list may hide the key frame that the first frames need.
    gst_base_sink_set_drop_out_of_segment(GST_BASE_SINK(sink_.get()), FALSE);
    watch_reading(path);
  }
  decoding_.play();
}

void ClipSource::watch_reading(const std::filesystem::path& path) {
  std::error_code ignored;  // The pipeline reports a file that cannot be read.
  file_size_ = file_size(path, ignored);
  gst_pad_add_probe(
      GST_BASE_SRC_PAD(decoding_.child("file").get()), GST_PAD_PROBE_TYPE_BUFFER,
      [](GstPad*, GstPadProbeInfo* info, gpointer self) {
        static_cast<ClipSource*>(self)->read_to_ =
            GST_BUFFER_OFFSET_END(gst_pad_probe_info_get_buffer(info));
        return GST_PAD_PROBE_OK;
      },
      this, nullptr);
}

Owned<GstSample> ClipSource::pull() {
  auto* sink = GST_APP_SINK(sink_.get());
  for (GstClockTime waited = 0; !ended_ && failure_.empty(); waited += kPollPeriod) {
    if (Owned<GstSample> sample{gst_app_sink_try_pull_sample(sink, kPollPeriod)}) return sample;
    // An element that fails posts its error before it sends the end. After the last packet of
    // video, the other streams have to end too, since reached() counts them.
    const bool video_ended = gst_app_sink_is_eos(sink) != FALSE;
    const bool awaits_others = video_ended && output_ == Output::kPackets;
    if (decoding_.await_end(awaits_others ? kPollPeriod : 0) || (video_ended && !awaits_others)) {
      failure_ = decoding_.failure();
      ended_ = true;
    } else if (waited > (read_to_ == file_size_ ? kLongestWaitOnceRead : kLongestWait)) {
      failure_ = "GStreamer gives no more of it";
    }
  }
  return {};
}

void ClipSource::refuse_as_frameless() const {
  throw InputError("it has no frame that can be decoded{}{}", failure_.empty() ? "" : ": ",
                   failure_);
}

Orientation ClipSource::orientation() const {
  GstPad* pad = GST_BASE_SINK_PAD(sink_.get());
  gst::OrientationTags tags(pad);
  guint index = 0;
  while (Owned<GstEvent> event{gst_pad_get_sticky_event(pad, GST_EVENT_TAG, index++)})
    tags.follow(std::move(event));
  return tags.orientation();
}

// The demuxers of other containers estimate the length, or take it from what is there.
double ClipSource::stated_length() const {
  constexpr std::array<std::string_view, 6> kStating{"video/quicktime",  "application/x-3gp",
                                                     "video/x-matroska", "video/webm",
                                                     "video/x-flv",      "application/mxf"};
  if (std::ranges::count(kStating, decoding_.container()) == 0) return 0;
  double length = decoding_.duration();
  // Matroska counts its length from zero, even if the first frame comes later.
  const Owned<GstEvent> event(
      gst_pad_get_sticky_event(GST_BASE_SINK_PAD(sink_.get()), GST_EVENT_SEGMENT, 0));
  if (event && decoding_.is_matroska()) {
    const GstSegment* segment = nullptr;
    gst_event_parse_segment(event.get(), &segment);
    length -= static_cast<double>(GST_CLOCK_DIFF(segment->time, segment->start)) / GST_SECOND;
  }
  return std::max(length, 0.0);
}

}  // namespace saliency
