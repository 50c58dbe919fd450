// SPDX-License-Identifier: LGPL-2.1-or-later

// Serves a file, a camera, a network stream or a test picture as three RTSP streams from one
// analysis, each with the sound:
//
//   /attention   the picture, with bits spent where people look
//   /overlay     the picture with its map drawn on it
//   /vertical    a window that follows the subjects
//
// One pipeline decodes and analyses. Each stream's own pipeline, which runs only while it has
// clients, takes the frames with their maps from it.
#include <fmt/format.h>
#include <gst/app/app.h>
#include <gst/pbutils/pbutils.h>
#include <gst/rtsp-server/rtsp-server.h>

#include <array>
#include <map>
#include <mutex>
#include <stdexcept>
#include <string>

#include "video/owned.h"

namespace {

using saliency::gst::Owned;

struct Options {
  std::string address = "127.0.0.1";
  int port = 8554;
  int bitrate = 2000;
  double strength = 1;
  std::string model = "default";
  std::string crop = "saliencycrop aspect-ratio=9/16";
  bool microphone = false;
  std::string source;  // Empty for the test source.
};

void check(const GError* error) {
  if (error != nullptr) throw std::runtime_error(error->message);
}

std::string crop_to(const char* size) {
  g_auto(GStrv) sides =
      g_regex_split_simple(R"(^([1-9]\d{0,2}[02468])[xX]([1-9]\d{0,2}[02468])$)", size, {}, {});
  if (g_strv_length(sides) < 3)
    throw std::runtime_error("--vertical-size takes two even numbers, such as 720x1280");
  return fmt::format("saliencycrop layout=auto width={} height={}", std::stoi(sides[1]),
                     std::stoi(sides[2]));
}

Options parse_options(int argc, char** argv) {
  constexpr int kMostPort = 65535;
  constexpr int kMostBitrate = 2000000;
  constexpr double kMostStrength = 3;
  Options options;
  g_autofree char* address = nullptr;
  g_autofree char* model = nullptr;
  g_autofree char* size = nullptr;
  gboolean test = FALSE;
  gboolean microphone = FALSE;
  const std::array<GOptionEntry, 9> entries{
      {{"address", 0, 0, G_OPTION_ARG_STRING, static_cast<void*>(&address),
        "Where to listen (default: 127.0.0.1); there is no authentication", "IP"},
       {"port", 0, 0, G_OPTION_ARG_INT, &options.port,
        "The port (default: 8554); 0 takes a free one", "N"},
       {"bitrate", 0, 0, G_OPTION_ARG_INT, &options.bitrate,
        "Of each stream's video (default: 2000)", "KBIT/S"},
       {"model", 0, 0, G_OPTION_ARG_FILENAME, static_cast<void*>(&model),
        "default, fast, large or a file", "MODEL"},
       {"strength", 0, 0, G_OPTION_ARG_DOUBLE, &options.strength,
        "How far attention moves the bits, from 0 to 3 (default: 1)", "NUMBER"},
       {"vertical-size", 0, 0, G_OPTION_ARG_STRING, static_cast<void*>(&size),
        "The size of /vertical (default: a 9:16 window, not scaled)", "WxH"},
       {"microphone", 0, 0, G_OPTION_ARG_NONE, &microphone, "Take the sound from the microphone",
        nullptr},
       {"test", 0, 0, G_OPTION_ARG_NONE, &test, "Serve a moving ball and a tick, with no source",
        nullptr},
       {}}};
  g_autoptr(GOptionContext) context = g_option_context_new("FILE | /dev/videoN | URI | --test");
  g_option_context_add_main_entries(context, entries.data(), nullptr);
  g_option_context_add_group(context, gst_init_get_option_group());
  g_autoptr(GError) error = nullptr;
  g_option_context_parse(context, &argc, &argv, &error);
  check(error);
  if (argc != (test ? 1 : 2)) throw std::runtime_error("Name one source, or --test; see --help");
  if (options.port < 0 || options.port > kMostPort)
    throw std::runtime_error(fmt::format("--port must be from 0 to {}", kMostPort));
  if (options.bitrate < 1 || options.bitrate > kMostBitrate)
    throw std::runtime_error(fmt::format("--bitrate must be from 1 to {}", kMostBitrate));
  if (!(options.strength >= 0 && options.strength <= kMostStrength))
    throw std::runtime_error(fmt::format("--strength must be from 0 to {}", kMostStrength));
  if (address != nullptr) options.address = address;
  if (model != nullptr) options.model = model;
  if (size != nullptr) options.crop = crop_to(size);
  if (!test) options.source = argv[1];
  options.microphone = microphone;
  return options;
}

Owned<GstElement> child(GstElement* bin, const char* name) {
  return Owned<GstElement>(gst_bin_get_by_name(GST_BIN(bin), name));
}

// Hands what reaches an appsink to the appsrc of the same name in each stream that is watched.
class Relay {
 public:
  void add(GstRTSPMedia* media) {
    const std::lock_guard lock(mutex_);
    streams_[media].reset(gst_rtsp_media_get_element(media));
  }

  void remove(GstRTSPMedia* media) {
    const std::lock_guard lock(mutex_);
    streams_.erase(media);
  }

  // All the pipelines have one clock, but each counts from its own start. Going by the clock's time
  // keeps the sound with the picture.
  void deliver(GstElement* sink, GstSample* sample) {
    GstBuffer* buffer = gst_sample_get_buffer(sample);
    const GstClockTime running = gst_segment_to_running_time(
        gst_sample_get_segment(sample), GST_FORMAT_TIME, GST_BUFFER_PTS(buffer));
    if (!GST_CLOCK_TIME_IS_VALID(running)) return;
    const GstClockTime due =
        gst_element_get_base_time(sink) + running + gst_base_sink_get_latency(GST_BASE_SINK(sink));
    const std::lock_guard lock(mutex_);
    for (const auto& [media, bin] : streams_) {
      const Owned<GstElement> source = child(bin.get(), GST_ELEMENT_NAME(sink));
      const GstClockTime start = gst_element_get_base_time(source.get());
      if (start == 0 || due < start) continue;
      // The copy shares the pixels and the map.
      const Owned<GstBuffer> copy(gst_buffer_copy(buffer));
      GST_BUFFER_PTS(copy.get()) = due - start;
      GST_BUFFER_DTS(copy.get()) = GST_CLOCK_TIME_NONE;
      const Owned<GstSample> moved(
          gst_sample_new(copy.get(), gst_sample_get_caps(sample), nullptr, nullptr));
      gst_app_src_push_sample(GST_APP_SRC(source.get()), moved.get());
    }
  }

 private:
  std::mutex mutex_;  // Guards streams_.
  std::map<GstRTSPMedia*, Owned<GstElement>> streams_;
};

void mount(GstRTSPServer* server, const char* path, const std::string& launch, Relay& relay) {
  GstRTSPMediaFactory* factory = gst_rtsp_media_factory_new();
  gst_rtsp_media_factory_set_launch(factory, launch.c_str());
  gst_rtsp_media_factory_set_shared(factory, TRUE);
  // Over UDP, each stream would open ports on every interface, whatever the server's address.
  gst_rtsp_media_factory_set_protocols(factory, GST_RTSP_LOWER_TRANS_TCP);
  g_signal_connect(factory, "media-configure",
                   G_CALLBACK(+[](GstRTSPMediaFactory*, GstRTSPMedia* media, Relay* to) {
                     to->add(media);
                     g_signal_connect(
                         media, "unprepared",
                         G_CALLBACK(+[](GstRTSPMedia* done, Relay* from) { from->remove(done); }),
                         to);
                   }),
                   &relay);
  g_autoptr(GstRTSPMountPoints) points = gst_rtsp_server_get_mount_points(server);
  gst_rtsp_mount_points_add_factory(points, path, factory);
}

std::string stream_launch(const std::string& filter, const Options& options, bool sound) {
  // A stream that cannot keep up drops its oldest frames, and holds no other back.
  const char* const source = "appsrc is-live=true format=time max-bytes=0 leaky-type=downstream";
  // Key frames carry their own headers. With config-interval, the payloader would repeat them
  // between the slices of a frame, which FFmpeg takes for damage.
  return fmt::format(
      "( {} name=video max-buffers=4 ! {} ! saliencyx264enc tune=zerolatency speed-preset=veryfast "
      "key-int-max=30 bitrate={} strength={} ! video/x-h264,profile=high,stream-format=byte-stream "
      "! "
      "rtph264pay name=pay0 pt=96 {} )",
      source, filter, options.bitrate, options.strength,
      sound ? fmt::format("{} name=sound max-buffers=50 ! audioconvert ! avenc_aac ! "
                          "rtpmp4gpay name=pay1 pt=97",
                          source)
            : "");
}

bool has_sound(const std::string& uri) {
  g_autoptr(GError) error = nullptr;
  g_autoptr(GstDiscoverer) discoverer = gst_discoverer_new(20 * GST_SECOND, &error);
  check(error);
  g_autoptr(GstDiscovererInfo) info = gst_discoverer_discover_uri(discoverer, uri.c_str(), &error);
  g_autolist(GstDiscovererStreamInfo) video = gst_discoverer_info_get_video_streams(info);
  g_autolist(GstDiscovererStreamInfo) sound = gst_discoverer_info_get_audio_streams(info);
  if (video == nullptr) {
    check(error);
    throw std::runtime_error("The source has no video");
  }
  return sound != nullptr;
}

// The pipeline that decodes and analyses. It has an appsink "video", and perhaps one "sound".
Owned<GstElement> make_analysis(const Options& options) {
  const char* name = options.source.c_str();
  g_autoptr(GError) error = nullptr;
  g_autofree char* uri = nullptr;
  std::string video =
      "videotestsrc is-live=true pattern=ball foreground-color=0xffe04030 "
      "background-color=0xff506070 ! video/x-raw,width=1280,height=720,framerate=30/1";
  std::string sound = "audiotestsrc is-live=true wave=ticks";
  if (g_str_has_prefix(name, "/dev/video")) {
    video = "v4l2src name=camera ! decodebin";
    sound.clear();
  } else if (!options.source.empty()) {
    const bool file = g_file_test(name, G_FILE_TEST_EXISTS) || !gst_uri_is_valid(name);
    uri = file ? gst_filename_to_uri(name, &error) : g_strdup(name);
    check(error);
    video = "uridecodebin name=source ! video/x-raw ! queue";
    sound = has_sound(uri) ? "source. ! audio/x-raw" : "";
  }
  if (options.microphone) sound = "autoaudiosrc";

  std::string launch = video +
                       " ! videoconvert ! videoflip video-direction=auto ! videoscale ! "
                       "video/x-raw,format=I420,width=[2,16384,2],height=[2,16384,2] ! "
                       "lcksvdsaliency name=analyser ! appsink name=video emit-signals=true ";
  if (!sound.empty()) {
    launch += sound +
              " ! queue ! audioconvert ! audioresample ! audio/x-raw,rate=48000,channels=2 ! "
              "appsink name=sound emit-signals=true";
  }
  Owned<GstElement> pipeline(
      gst_parse_launch_full(launch.c_str(), nullptr, GST_PARSE_FLAG_FATAL_ERRORS, &error));
  check(error);
  // What the user typed stays out of the launch line, where it could name elements.
  const auto set = [&](const char* element, const char* property, const char* value) {
    if (const Owned<GstElement> found = child(pipeline.get(), element))
      g_object_set(found.get(), property, value, nullptr);
  };
  set("camera", "device", name);
  set("source", "uri", uri);
  set("analyser", "model", options.model.c_str());
  g_autoptr(GstClock) clock = gst_system_clock_obtain();
  gst_pipeline_use_clock(GST_PIPELINE(pipeline.get()), clock);
  return pipeline;
}

// Runs until an error, and returns its text. A file starts again at its end.
std::string play(GstElement* pipeline) {
  const Owned<GstBus> bus(gst_element_get_bus(pipeline));
  while (true) {
    // The server's connections are looked after while this waits.
    const Owned<GstMessage> message(
        gst_bus_poll(bus.get(), static_cast<GstMessageType>(GST_MESSAGE_EOS | GST_MESSAGE_ERROR),
                     GST_CLOCK_TIME_NONE));
    if (GST_MESSAGE_TYPE(message.get()) == GST_MESSAGE_ERROR) {
      g_autoptr(GError) error = nullptr;
      gst_message_parse_error(message.get(), &error, nullptr);
      return error->message;
    }
    if (!gst_element_seek_simple(pipeline, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, 0))
      return "The source has ended, and cannot start again";
  }
}

std::string serve(const Options& options) {
  static Relay relay;  // Clients' threads may use it until the process ends.
  const Owned<GstElement> pipeline = make_analysis(options);
  for (const char* name : {"video", "sound"}) {
    const Owned<GstElement> sink = child(pipeline.get(), name);
    if (!sink) continue;
    g_signal_connect(
        sink.get(), "new-sample", G_CALLBACK(+[](GstElement* from, Relay* to) {
          if (const Owned<GstSample> sample{gst_app_sink_pull_sample(GST_APP_SINK(from))})
            to->deliver(from, sample.get());
          return GST_FLOW_OK;
        }),
        &relay);
  }

  g_autoptr(GstRTSPServer) server = gst_rtsp_server_new();
  gst_rtsp_server_set_address(server, options.address.c_str());
  gst_rtsp_server_set_service(server, std::to_string(options.port).c_str());
  g_autoptr(GError) error = nullptr;
  g_autoptr(GSource) listener = gst_rtsp_server_create_source(server, nullptr, &error);
  check(error);
  g_source_attach(listener, nullptr);
  // Ends the sessions of clients that went away without a word.
  constexpr guint kCleanUpSeconds = 5;
  g_timeout_add_seconds_full(
      G_PRIORITY_DEFAULT, kCleanUpSeconds,
      [](gpointer pool) -> gboolean {
        gst_rtsp_session_pool_cleanup(GST_RTSP_SESSION_POOL(pool));
        return G_SOURCE_CONTINUE;
      },
      gst_rtsp_server_get_session_pool(server), g_object_unref);

  const bool sound = child(pipeline.get(), "sound") != nullptr;
  if (gst_element_set_state(pipeline.get(), GST_STATE_PLAYING) != GST_STATE_CHANGE_FAILURE) {
    const std::map<std::string, std::string> filters{
        {"/attention", "identity"}, {"/overlay", "saliencyoverlay"}, {"/vertical", options.crop}};
    for (const auto& [path, filter] : filters) {
      mount(server, path.c_str(), stream_launch(filter, options, sound), relay);
      g_print("rtsp://%s:%d%s\n", options.address.c_str(), gst_rtsp_server_get_bound_port(server),
              path.c_str());
    }
  }
  std::string reason = play(pipeline.get());
  gst_element_set_state(pipeline.get(), GST_STATE_NULL);
  return reason;
}

}  // namespace

int main(int argc, char** argv) {
  try {
    g_printerr("%s\n", serve(parse_options(argc, argv)).c_str());
  } catch (const std::exception& error) {
    g_printerr("%s\n", error.what());
  }
  return 1;
}
