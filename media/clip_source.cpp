// SPDX-License-Identifier: LGPL-2.1-or-later

#include "media/clip_source.h"

#include <gst/app/app.h>
#include <gst/base/base.h>

#include <cstring>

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

// The values of decodebin's GstAutoplugSelectResult, which has no header.
enum Autoplug : uint8_t { kTry, kExpose, kSkip };

bool has_class(GstElementFactory* factory, const char* word) {
  return std::strstr(gst_element_factory_get_metadata(factory, GST_ELEMENT_METADATA_KLASS), word) !=
         nullptr;
}

std::string_view media_type(const GstCaps* caps) {
  return caps != nullptr && gst_caps_get_size(caps) > 0
             ? gst_structure_get_name(gst_caps_get_structure(caps, 0))
             : "";
}

bool is_video(std::string_view type) {
  return type.starts_with("video/") || type.starts_with("image/");
}

// Sound and subtitles are needed only for their length, so they are not decoded.
gboolean goes_on(GstElement* /*bin*/, GstPad* /*pad*/, GstCaps* caps, gpointer /*data*/) {
  const std::string_view type = media_type(caps);
  return !type.starts_with("audio/") && !type.starts_with("text/") && !type.starts_with("sub") &&
         !type.starts_with("closedcaption/");
}

bool is_matroska(std::string_view container) {
  return container == "video/x-matroska" || container == "video/webm";
}

// As decodebin's own typefind element has found it.
std::string container_of(GstElement* bin) {
  g_autoptr(GstCaps) caps = nullptr;
  const Owned<GstElement> typefind(gst_bin_get_by_name(GST_BIN(bin), "typefind"));
  g_object_get(typefind.get(), "caps", &caps, nullptr);
  return std::string(media_type(caps));
}

// Why a container is refused although GStreamer would open it; null if it is not.
const char* reason_to_refuse(std::string_view container) {
  if (container == "application/x-gst-av-nut" || container == "image/gif")
    return "GStreamer may hang at the end of a NUT or GIF file";
  if (container.starts_with("image/"))
    return "GStreamer takes it for a still picture, as it does APNG and raw MJPEG";
  return nullptr;
}

// What to add to an error that an intact file may cause, where GStreamer's words do not say why.
const char* known_limit(std::string_view container, bool has_video) {
  if (container == "application/x-yuv4mpeg")
    return " (an intact Y4M file may need 8-bit colour and a width that is a multiple of 8)";
  if (container == "video/quicktime" && !has_video)
    return " (in an intact MP4 file, GStreamer skips video that lasts less than a fifth of it)";
  return "";
}

int select_element(GstElement* bin, GstPad* /*pad*/, GstCaps* /*caps*/, GstElementFactory* factory,
                   const ClipSource::Output* output) {
  if (const char* reason = reason_to_refuse(container_of(bin))) {
    GST_ELEMENT_ERROR(bin, STREAM, WRONG_TYPE, ("%s", reason), (nullptr));
    return kSkip;
  }
  // A playlist or a session description would have the network read.
  if (has_class(factory, "Adaptive") || has_class(factory, "Network")) return kSkip;
  return *output == ClipSource::Output::kPackets && has_class(factory, "Decoder") ? kExpose : kTry;
}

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

ClipSource::ClipSource(const std::filesystem::path& path, Output output, int threads)
    : output_(output), threads_(threads) {
  gst_init(nullptr, nullptr);
  const std::string launch = fmt::format(
      "filesrc name=file ! decodebin name=decoder force-sw-decoders=true "
      "{} name=video ! appsink name=sink sync=false max-buffers={}",
      output == Output::kFrames ? "videoconvert" : "identity", output == Output::kFrames ? 2 : 64);
  g_autoptr(GError) error = nullptr;
  GstElement* parsed =
      gst_parse_launch_full(launch.c_str(), nullptr, GST_PARSE_FLAG_FATAL_ERRORS, &error);
  if (parsed == nullptr)
    throw InputError("GStreamer's base plugins are needed: {}", error->message);
  pipeline_.reset(GST_ELEMENT(gst_object_ref_sink(parsed)));
  sink_ = child("sink");
  g_object_set(child("file").get(), "location", path.c_str(), nullptr);
  if (output == Output::kFrames) {
    gst_app_sink_set_caps(GST_APP_SINK(sink_.get()),
                          Owned<GstCaps>(gst_caps_from_string(gst::video_caps().c_str())).get());
    allow_tight_rows(GST_BASE_TRANSFORM_SINK_PAD(child("video").get()));
  } else {
    // An edit list may hide the key frame that the first frames need.
    gst_base_sink_set_drop_out_of_segment(GST_BASE_SINK(sink_.get()), FALSE);
    watch_reading(path);
  }

  const Owned<GstElement> decoder = child("decoder");
  g_signal_connect(decoder.get(), "autoplug-continue", G_CALLBACK(goes_on), nullptr);
  g_signal_connect(decoder.get(), "autoplug-select", G_CALLBACK(select_element), &output_);
  g_signal_connect(
      decoder.get(), "pad-added",
      G_CALLBACK(+[](GstElement*, GstPad* pad, ClipSource* self) { self->take_pad(pad); }), this);
  g_signal_connect(
      decoder.get(), "element-added",
      G_CALLBACK(+[](GstBin*, GstElement* added, ClipSource* self) { self->watch_decoder(added); }),
      this);
  g_signal_connect(decoder.get(), "no-more-pads",
                   G_CALLBACK(+[](GstElement* bin, ClipSource* self) {
                     if (!self->has_video_)
                       GST_ELEMENT_ERROR(bin, STREAM, WRONG_TYPE,
                                         ("it has no video that GStreamer can decode"), (nullptr));
                   }),
                   this);
  gst_element_set_state(pipeline_.get(), GST_STATE_PLAYING);
}

ClipSource::~ClipSource() {
  gst_element_set_state(pipeline_.get(), GST_STATE_NULL);
}

Owned<GstElement> ClipSource::child(const char* name) const {
  return Owned<GstElement>(gst_bin_get_by_name(GST_BIN(pipeline_.get()), name));
}

void ClipSource::take_pad(GstPad* pad) {
  if (output_ == Output::kPackets)
    gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, note_end, &reached_, nullptr);
  Owned<GstElement> next;
  if (is_video(media_type(Owned<GstCaps>(gst_pad_query_caps(pad, nullptr)).get())) &&
      !has_video_.exchange(true)) {
    next = child("video");
  } else {
    next.reset(GST_ELEMENT(gst_object_ref_sink(gst_element_factory_make("fakesink", nullptr))));
    g_object_set(next.get(), "async", FALSE, nullptr);
    gst_bin_add(GST_BIN(pipeline_.get()), next.get());
    gst_element_sync_state_with_parent(next.get());
  }
  gst_pad_link(pad, Owned<GstPad>(gst_element_get_static_pad(next.get(), "sink")).get());
}

void ClipSource::watch_reading(const std::filesystem::path& path) {
  std::error_code ignored;  // The pipeline reports a file that cannot be read.
  file_size_ = file_size(path, ignored);
  gst_pad_add_probe(
      GST_BASE_SRC_PAD(child("file").get()), GST_PAD_PROBE_TYPE_BUFFER,
      [](GstPad*, GstPadProbeInfo* info, gpointer self) {
        static_cast<ClipSource*>(self)->read_to_ =
            GST_BUFFER_OFFSET_END(gst_pad_probe_info_get_buffer(info));
        return GST_PAD_PROBE_OK;
      },
      this, nullptr);
}

void ClipSource::watch_decoder(GstElement* decoder) {
  if (!GST_IS_VIDEO_DECODER(decoder)) return;
  if (g_object_class_find_property(G_OBJECT_GET_CLASS(decoder), "max-threads") != nullptr)
    g_object_set(decoder, "max-threads", threads_, nullptr);
  const std::string type = container();
  watch_frames(GST_VIDEO_DECODER(decoder),
               {.broadcast = is_broadcast(),
                .matroska = is_matroska(type),
                .avi = type == "video/x-msvideo"},
               findings_);
}

Owned<GstSample> ClipSource::pull() {
  auto* sink = GST_APP_SINK(sink_.get());
  const Owned<GstBus> bus(gst_element_get_bus(pipeline_.get()));
  for (GstClockTime waited = 0; !ended_ && failure_.empty(); waited += kPollPeriod) {
    if (Owned<GstSample> sample{gst_app_sink_try_pull_sample(sink, kPollPeriod)}) return sample;
    // An element that fails posts its error before it sends the end. After the last packet of
    // video, the other streams have to end too, since reached() counts them.
    const bool video_ended = gst_app_sink_is_eos(sink) != FALSE;
    const bool awaits_others = video_ended && output_ == Output::kPackets;
    const Owned<GstMessage> message(gst_bus_timed_pop_filtered(
        bus.get(), awaits_others ? kPollPeriod : 0,
        static_cast<GstMessageType>(GST_MESSAGE_ERROR | GST_MESSAGE_EOS)));
    if (message && GST_MESSAGE_TYPE(message.get()) == GST_MESSAGE_ERROR) {
      g_autoptr(GError) error = nullptr;
      gst_message_parse_error(message.get(), &error, nullptr);
      failure_ = std::string(error->message) + known_limit(container(), has_video_);
    } else if (message || (video_ended && !awaits_others)) {
      ended_ = true;
    } else if (waited > (read_to_ == file_size_ ? kLongestWaitOnceRead : kLongestWait)) {
      failure_ = "GStreamer gives no more of it";
    }
  }
  return {};
}

Orientation ClipSource::orientation() const {
  GstPad* pad = GST_BASE_SINK_PAD(sink_.get());
  gst::OrientationTags tags(pad);
  guint index = 0;
  while (Owned<GstEvent> event{gst_pad_get_sticky_event(pad, GST_EVENT_TAG, index++)})
    tags.follow(std::move(event));
  return tags.orientation();
}

std::string ClipSource::container() const {
  return container_of(pipeline_.get());
}

bool ClipSource::is_broadcast() const {
  return container().starts_with("video/mpeg");
}

// The demuxers of other containers estimate the length, or take it from what is there.
double ClipSource::stated_length() const {
  constexpr std::array<std::string_view, 6> kStating{"video/quicktime",  "application/x-3gp",
                                                     "video/x-matroska", "video/webm",
                                                     "video/x-flv",      "application/mxf"};
  gint64 length = 0;
  const bool stated = std::ranges::count(kStating, container()) > 0 &&
                      gst_element_query_duration(pipeline_.get(), GST_FORMAT_TIME, &length);
  // Matroska counts its length from zero, even if the first frame comes later.
  const Owned<GstEvent> event(
      gst_pad_get_sticky_event(GST_BASE_SINK_PAD(sink_.get()), GST_EVENT_SEGMENT, 0));
  if (event && is_matroska(container())) {
    const GstSegment* segment = nullptr;
    gst_event_parse_segment(event.get(), &segment);
    length -= GST_CLOCK_DIFF(segment->time, segment->start);
  }
  return stated ? static_cast<double>(std::max<gint64>(length, 0)) / GST_SECOND : 0;
}

}  // namespace saliency
