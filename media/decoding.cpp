// SPDX-License-Identifier: LGPL-2.1-or-later

#include "media/decoding.h"

#include <cstring>

#include "core/error.h"
#include "video/video.h"

namespace saliency {
namespace {

using gst::Owned;

// The values of decodebin's GstAutoplugSelectResult, which has no header.
enum Autoplug : uint8_t { kTry, kExpose, kSkip };

bool has_class(GstElementFactory* factory, const char* word) {
  return std::strstr(gst_element_factory_get_metadata(factory, GST_ELEMENT_METADATA_KLASS), word) !=
         nullptr;
}

constexpr std::string_view kY4m = "application/x-yuv4mpeg";

bool has_deep_samples(GstPad* pad) {
  const Owned<GstCaps> caps(gst_pad_get_current_caps(pad));
  GstVideoInfo info;
  return caps && media_type(caps.get()) == "video/x-raw" && gst::read_caps(caps.get(), info) &&
         GST_VIDEO_INFO_COMP_DEPTH(&info, 0) > CHAR_BIT;
}

bool is_video(std::string_view type) {
  return type.starts_with("video/") || type.starts_with("image/");
}

bool is_text(std::string_view type) {
  return type.starts_with("text/") || type.starts_with("sub") || type.starts_with("closedcaption/");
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
const char* known_limit(std::string_view container) {
  if (container == kY4m)
    return " (an intact Y4M file may need 8-bit colour and a width that is a multiple of 8)";
  return "";
}

// Takes what one of GStreamer's parsers of launch lines gave.
Owned<GstElement> parsed(GstElement* element, const GError* error) {
  if (element == nullptr) throw InputError("a GStreamer plugin is missing: {}", error->message);
  return Owned<GstElement>(GST_ELEMENT(gst_object_ref_sink(element)));
}

// videoconvert gives gray frames false colours if their caps name a range but no matrix, as those
// of gst-libav do.
GstPadProbeReturn name_matrix_of_gray(GstPad* /*pad*/, GstPadProbeInfo* probe, gpointer /*data*/) {
  GstEvent* event = gst_pad_probe_info_get_event(probe);
  if (GST_EVENT_TYPE(event) != GST_EVENT_CAPS) return GST_PAD_PROBE_OK;
  GstCaps* caps = nullptr;
  gst_event_parse_caps(event, &caps);
  GstVideoInfo info;
  if (!gst::read_caps(caps, info) || !GST_VIDEO_INFO_IS_GRAY(&info)) return GST_PAD_PROBE_OK;
  // Any matrix leaves gray alone. Only one that differs from the output's has the range converted.
  info.colorimetry.matrix = GST_VIDEO_COLOR_MATRIX_FCC;
  g_autofree char* colorimetry = gst_video_colorimetry_to_string(&info.colorimetry);
  const Owned<GstCaps> mended(gst_caps_copy(caps));
  gst_caps_set_simple(mended.get(), "colorimetry", G_TYPE_STRING, colorimetry, nullptr);
  probe->data = gst_event_new_caps(mended.get());
  gst_event_unref(event);
  return GST_PAD_PROBE_OK;
}

}  // namespace

std::string_view media_type(const GstCaps* caps) {
  return caps != nullptr && gst_caps_get_size(caps) > 0
             ? gst_structure_get_name(gst_caps_get_structure(caps, 0))
             : "";
}

Owned<GstElement> parse_bin(const std::string& launch) {
  g_autoptr(GError) error = nullptr;
  GstElement* bin = gst_parse_bin_from_description_full(launch.c_str(), TRUE, nullptr,
                                                        GST_PARSE_FLAG_FATAL_ERRORS, &error);
  return parsed(bin, error);
}

Owned<GstPad> pad_of(const Owned<GstElement>& element, const char* name) {
  return Owned<GstPad>(gst_element_get_static_pad(element.get(), name));
}

void count_buffers(GstPad* pad, std::atomic<int64_t>& count) {
  const auto add_one = [](GstPad*, GstPadProbeInfo*, gpointer counter) {
    ++*static_cast<std::atomic<int64_t>*>(counter);
    return GST_PAD_PROBE_OK;
  };
  gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, add_one, &count, nullptr);
}

Decoding::Decoding(const std::filesystem::path& path, Options options)
    : options_(std::move(options)), index_(path) {
  gst_init(nullptr, nullptr);
  const std::string launch =
      "filesrc name=file ! decodebin name=decoder force-sw-decoders=true " + options_.launch;
  g_autoptr(GError) error = nullptr;
  GstElement* pipeline =
      gst_parse_launch_full(launch.c_str(), nullptr, GST_PARSE_FLAG_FATAL_ERRORS, &error);
  pipeline_ = parsed(pipeline, error);
  g_object_set(child("file").get(), "location", path.c_str(), nullptr);
  index_.mend(pad_of(child("file"), "src").get());
  if (options_.decodes_video) {
    const Owned<GstPad> video = pad_of(child("video"), "sink");
    allow_tight_rows(video.get());
    gst_pad_add_probe(video.get(), GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM, name_matrix_of_gray,
                      nullptr, nullptr);
  }
  connect_signals();
}

Decoding::~Decoding() {
  gst_element_set_state(pipeline_.get(), GST_STATE_NULL);
}

void Decoding::play() {
  gst_element_set_state(pipeline_.get(), GST_STATE_PLAYING);
}

Owned<GstElement> Decoding::child(const char* name) const {
  return Owned<GstElement>(gst_bin_get_by_name(GST_BIN(pipeline_.get()), name));
}

void Decoding::fail(const std::string& reason) const {
  GST_ELEMENT_ERROR(pipeline_.get(), STREAM, WRONG_TYPE, ("%s", reason.c_str()), (nullptr));
}

void Decoding::connect_signals() {
  const Owned<GstElement> decoder = child("decoder");
  const auto connect = [&](const char* signal, auto* handler) {
    g_signal_connect(decoder.get(), signal, G_CALLBACK(handler), this);
  };
  connect(
      "autoplug-continue", +[](GstElement*, GstPad*, GstCaps* caps, Decoding* self) -> gboolean {
        const std::string_view type = media_type(caps);
        return type.starts_with("audio/") ? static_cast<bool>(self->options_.decodes_sound)
                                          : !is_text(type);
      });
  connect(
      "autoplug-select", +[](GstElement*, GstPad*, GstCaps* caps, GstElementFactory* factory,
                             Decoding* self) { return self->select_element(caps, factory); });
  connect(
      "unknown-type", +[](GstElement*, GstPad*, GstCaps* caps, Decoding* self) {
        if (self->options_.decodes_sound && media_type(caps).starts_with("audio/"))
          self->fail(fmt::format("GStreamer has no plugin for its sound, {}", media_type(caps)));
      });
  connect("pad-added", +[](GstElement*, GstPad* pad, Decoding* self) { self->take_pad(pad); });
  connect(
      "element-added",
      +[](GstBin*, GstElement* added, Decoding* self) { self->watch_decoder(added); });
  connect(
      "no-more-pads", +[](GstElement*, Decoding* self) {
        if (!self->has_video_) self->fail("it has no video that GStreamer can decode");
      });
}

int Decoding::select_element(const GstCaps* caps, GstElementFactory* factory) const {
  if (const char* reason = reason_to_refuse(container())) {
    fail(reason);
    return kSkip;
  }
  // A playlist or a session description would have the network read.
  if (has_class(factory, "Adaptive") || has_class(factory, "Network")) return kSkip;
  if (!has_class(factory, "Decoder")) return kTry;
  return (media_type(caps).starts_with("audio/") ? options_.decodes_sound(caps)
                                                 : options_.decodes_video)
             ? kTry
             : kExpose;
}

void Decoding::take_pad(GstPad* pad) {
  const bool is_the_video =
      is_video(media_type(Owned<GstCaps>(gst_pad_query_caps(pad, nullptr)).get())) &&
      !has_video_.exchange(true);
  if (container() == kY4m && has_deep_samples(pad)) {
    fail("GStreamer may scramble its rows");
    return;
  }
  try {
    if (options_.take_stream) options_.take_stream(pad, is_the_video);
  } catch (const std::exception& error) {
    fail(error.what());
  }
  if (gst_pad_is_linked(pad)) return;
  Owned<GstElement> next = child("video");
  if (!is_the_video) {
    next.reset(GST_ELEMENT(gst_object_ref_sink(gst_element_factory_make("fakesink", nullptr))));
    g_object_set(next.get(), "async", FALSE, nullptr);
    gst_bin_add(GST_BIN(pipeline_.get()), next.get());
    gst_element_sync_state_with_parent(next.get());
  }
  if (gst_pad_link(pad, pad_of(next, "sink").get()) != GST_PAD_LINK_OK)
    fail("the elements cannot take its video");
}

void Decoding::watch_decoder(GstElement* decoder) {
  if (!GST_IS_VIDEO_DECODER(decoder)) return;
  if (g_object_class_find_property(G_OBJECT_GET_CLASS(decoder), "max-threads") != nullptr)
    g_object_set(decoder, "max-threads", options_.threads, nullptr);
  watch_frames(GST_VIDEO_DECODER(decoder),
               {.broadcast = is_broadcast(),
                .matroska = is_matroska(),
                .avi = is_avi(),
                .forgiven = options_.forgives_broadcasts && is_broadcast()},
               findings_);
}

bool Decoding::await_end(GstClockTime patience) {
  const Owned<GstBus> bus(gst_element_get_bus(pipeline_.get()));
  const Owned<GstMessage> message(gst_bus_timed_pop_filtered(
      bus.get(), patience, static_cast<GstMessageType>(GST_MESSAGE_ERROR | GST_MESSAGE_EOS)));
  if (message && GST_MESSAGE_TYPE(message.get()) == GST_MESSAGE_ERROR) {
    g_autoptr(GError) error = nullptr;
    gst_message_parse_error(message.get(), &error, nullptr);
    failure_ = std::string(error->message) + known_limit(container());
  }
  return message != nullptr;
}

double Decoding::duration() const {
  gint64 length = 0;
  if (index_.seconds() > 0) return index_.seconds();
  return gst_element_query_duration(pipeline_.get(), GST_FORMAT_TIME, &length)
             ? static_cast<double>(length) / GST_SECOND
             : 0;
}

// As decodebin's own typefind element has found it.
std::string Decoding::container() const {
  g_autoptr(GstCaps) caps = nullptr;
  g_object_get(child("typefind").get(), "caps", &caps, nullptr);
  return std::string(media_type(caps));
}

bool Decoding::is_matroska() const {
  const std::string type = container();
  return type == "video/x-matroska" || type == "video/webm";
}

}  // namespace saliency
