// SPDX-License-Identifier: LGPL-2.1-or-later

#include "media/clip_source.h"

#include <gst/app/app.h>
#include <gst/video/gstvideodecoder.h>

#include <cstring>
#include <mutex>

#include "core/error.h"
#include "video/orientation.h"
#include "video/video.h"

namespace saliency {
namespace {

using gst::Owned;

constexpr GstClockTime kPollPeriod = 20 * GST_MSECOND;
constexpr GstClockTime kLongestWait = 120 * GST_SECOND;

// The values of decodebin's GstAutoplugSelectResult, which has no header.
enum Autoplug : uint8_t { kTry, kExpose, kSkip };

// The flag of the source whose decoder last ran on this thread.
thread_local std::shared_ptr<std::atomic<bool>> concealed_here;

// gst-libav's decoders hide a damaged slice, and say so only in their log.
void listen_for_concealment(GstDebugCategory* category, GstDebugLevel /*level*/,
                            const char* /*file*/, const char* /*function*/, int /*line*/,
                            GObject* /*object*/, GstDebugMessage* message, gpointer /*data*/) {
  if (concealed_here && g_str_equal(gst_debug_category_get_name(category), "libav") &&
      g_str_has_prefix(gst_debug_message_get(message), "concealing ")) {
    *concealed_here = true;
  }
}

void start_gstreamer() {
  gst_init(nullptr, nullptr);
  gst_debug_add_log_function(listen_for_concealment, nullptr, nullptr);
  if (g_getenv("GST_DEBUG") == nullptr) gst_debug_remove_log_function(gst_debug_log_default);
}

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

int select_element(GstElement* /*bin*/, GstPad* /*pad*/, GstCaps* /*caps*/,
                   GstElementFactory* factory, const ClipSource::Output* output) {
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

ClipSource::ClipSource(const std::filesystem::path& path, Output output) : output_(output) {
  static std::once_flag started;
  std::call_once(started, start_gstreamer);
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

void ClipSource::watch_decoder(GstElement* decoder) {
  if (!GST_IS_VIDEO_DECODER(decoder)) return;
  // Callers share out whole clips among their threads. With one, a decoder also logs on its own.
  if (g_object_class_find_property(G_OBJECT_GET_CLASS(decoder), "max-threads") != nullptr)
    g_object_set(decoder, "max-threads", 1, nullptr);
  GstDebugCategory* libav = nullptr;
  GST_DEBUG_CATEGORY_GET(libav, "libav");
  if (libav != nullptr && gst_debug_category_get_threshold(libav) < GST_LEVEL_INFO)
    gst_debug_category_set_threshold(libav, GST_LEVEL_INFO);
  gst_pad_add_probe(
      GST_VIDEO_DECODER_SINK_PAD(decoder), GST_PAD_PROBE_TYPE_BUFFER,
      [](GstPad*, GstPadProbeInfo*, gpointer self) {
        concealed_here = static_cast<ClipSource*>(self)->concealed_;
        return GST_PAD_PROBE_OK;
      },
      this, nullptr);
  // A broadcast may start between two key frames, so only errors after its first picture count.
  gst_pad_add_probe(
      GST_VIDEO_DECODER_SRC_PAD(decoder), GST_PAD_PROBE_TYPE_BUFFER,
      [](GstPad* pad, GstPadProbeInfo*, gpointer data) {
        gst_video_decoder_set_max_errors(GST_VIDEO_DECODER(GST_PAD_PARENT(pad)), 0);
        if (auto* self = static_cast<ClipSource*>(data); self->is_broadcast())
          *self->concealed_ = false;
        return GST_PAD_PROBE_REMOVE;
      },
      this, nullptr);
}

Owned<GstSample> ClipSource::pull() {
  auto* sink = GST_APP_SINK(sink_.get());
  const Owned<GstBus> bus(gst_element_get_bus(pipeline_.get()));
  for (GstClockTime waited = 0; failure_.empty(); waited += kPollPeriod) {
    if (Owned<GstSample> sample{gst_app_sink_try_pull_sample(sink, kPollPeriod)}) return sample;
    // An element that fails posts its error before it sends the end.
    const bool ended = gst_app_sink_is_eos(sink) != FALSE;
    if (const Owned<GstMessage> message{gst_bus_pop_filtered(bus.get(), GST_MESSAGE_ERROR)}) {
      g_autoptr(GError) error = nullptr;
      gst_message_parse_error(message.get(), &error, nullptr);
      failure_ = error->message;
    } else if (ended) {
      break;
    } else if (waited > kLongestWait) {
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

// As decodebin's own typefind element has found it.
std::string ClipSource::container() const {
  g_autoptr(GstCaps) caps = nullptr;
  g_object_get(child("typefind").get(), "caps", &caps, nullptr);
  return std::string(media_type(caps));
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
  return stated ? static_cast<double>(std::max<gint64>(length, 0)) / GST_SECOND : 0;
}

}  // namespace saliency
