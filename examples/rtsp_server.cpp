// SPDX-License-Identifier: LGPL-2.1-or-later

// Serves a file or a camera as three RTSP streams from one analysis:
//
//   /attention   the picture, with bits spent where people look
//   /overlay     the picture with its map drawn on it
//   /vertical    a 9:16 window that follows attention
//
// One pipeline decodes and analyses. Each stream's own pipeline, which runs only while it has
// clients, takes the frames with their maps from it.
#include <gst/app/app.h>
#include <gst/rtsp-server/rtsp-server.h>

#include <array>
#include <mutex>
#include <string>
#include <vector>

#include "video/owned.h"

namespace {

using saliency::gst::Owned;

struct Mount {
  const char* path;
  const char* elements;
};

constexpr std::array<Mount, 3> kMounts{{{"/attention", "identity"},
                                        {"/overlay", "saliencyoverlay"},
                                        {"/vertical", "saliencycrop aspect-ratio=9/16"}}};

// Hands each analysed frame to the streams that are being watched.
class Relay {
 public:
  void add(GstRTSPMedia* media) {
    const Owned<GstElement> bin(gst_rtsp_media_get_element(media));
    const std::lock_guard lock(mutex_);
    streams_.emplace_back(media, gst_bin_get_by_name(GST_BIN(bin.get()), "frames"));
  }

  void remove(GstRTSPMedia* media) {
    const std::lock_guard lock(mutex_);
    std::erase_if(streams_, [media](const auto& stream) { return stream.first == media; });
  }

  void deliver(GstSample* sample) {
    const std::lock_guard lock(mutex_);
    for (const auto& [media, source] : streams_) {
      // The copy shares the pixels and the map. Each stream stamps it by its own clock.
      const Owned<GstBuffer> frame(gst_buffer_copy(gst_sample_get_buffer(sample)));
      GST_BUFFER_PTS(frame.get()) = GST_BUFFER_DTS(frame.get()) = GST_CLOCK_TIME_NONE;
      gst_app_src_push_sample(
          GST_APP_SRC(source.get()),
          Owned<GstSample>(
              gst_sample_new(frame.get(), gst_sample_get_caps(sample), nullptr, nullptr))
              .get());
    }
  }

 private:
  std::mutex mutex_;  // Guards streams_.
  std::vector<std::pair<GstRTSPMedia*, Owned<GstElement>>> streams_;
};

void mount_streams(GstRTSPServer* server, int bitrate, Relay& relay) {
  g_autoptr(GstRTSPMountPoints) points = gst_rtsp_server_get_mount_points(server);
  for (const Mount& mount : kMounts) {
    g_autofree char* launch = g_strdup_printf(
        "( appsrc name=frames is-live=true format=time do-timestamp=true max-bytes=0 max-buffers=4 "
        "leaky-type=downstream ! %s ! "
        "saliencyx264enc tune=zerolatency speed-preset=veryfast key-int-max=30 bitrate=%d ! "
        "rtph264pay name=pay0 )",
        mount.elements, bitrate);
    GstRTSPMediaFactory* factory = gst_rtsp_media_factory_new();
    gst_rtsp_media_factory_set_launch(factory, launch);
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
    gst_rtsp_mount_points_add_factory(points, mount.path, factory);
  }
}

Owned<GstElement> make_analysis(const char* source, Relay& relay, GError** error) {
  const bool camera = g_str_has_prefix(source, "/dev/video");
  const std::string launch = std::string(camera ? "v4l2src" : "filesrc") +
                             " name=source ! decodebin ! videoconvert ! "
                             "videoflip video-direction=auto ! videoscale ! "
                             "video/x-raw,format=I420,width=[2,16384,2],height=[2,16384,2] ! "
                             "lcksvdsaliency ! appsink name=sink emit-signals=true";
  Owned<GstElement> pipeline(
      gst_parse_launch_full(launch.c_str(), nullptr, GST_PARSE_FLAG_FATAL_ERRORS, error));
  if (!pipeline) return {};
  const auto child = [&](const char* name) {
    return Owned<GstElement>(gst_bin_get_by_name(GST_BIN(pipeline.get()), name));
  };
  g_object_set(child("source").get(), camera ? "device" : "location", source, nullptr);
  g_signal_connect(child("sink").get(), "new-sample", G_CALLBACK(+[](GstAppSink* sink, Relay* to) {
                     if (const Owned<GstSample> sample{gst_app_sink_pull_sample(sink)})
                       to->deliver(sample.get());
                     return GST_FLOW_OK;
                   }),
                   &relay);
  return pipeline;
}

// Runs until an error. A file starts again at its end.
GError* play(GstElement* pipeline) {
  const Owned<GstBus> bus(gst_element_get_bus(pipeline));
  gst_element_set_state(pipeline, GST_STATE_PLAYING);
  GError* error = nullptr;
  while (error == nullptr) {
    const Owned<GstMessage> message(
        gst_bus_poll(bus.get(), static_cast<GstMessageType>(GST_MESSAGE_EOS | GST_MESSAGE_ERROR),
                     GST_CLOCK_TIME_NONE));
    if (GST_MESSAGE_TYPE(message.get()) == GST_MESSAGE_ERROR) {
      gst_message_parse_error(message.get(), &error, nullptr);
    } else if (!gst_element_seek_simple(pipeline, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH, 0)) {
      g_set_error_literal(&error, GST_CORE_ERROR, GST_CORE_ERROR_SEEK,
                          "The source has ended, and cannot start again");
    }
  }
  gst_element_set_state(pipeline, GST_STATE_NULL);
  return error;
}

}  // namespace

int main(int argc, char** argv) {
  g_autofree char* address = nullptr;
  int port = 8554;
  int bitrate = 2000;
  const std::array<GOptionEntry, 4> entries{
      {{"address", 0, 0, G_OPTION_ARG_STRING, static_cast<void*>(&address),
        "Where to listen (default: 127.0.0.1); there is no authentication", "IP"},
       {"port", 0, 0, G_OPTION_ARG_INT, &port, "The port (default: 8554); 0 takes a free one", "N"},
       {"bitrate", 0, 0, G_OPTION_ARG_INT, &bitrate, "Of each stream (default: 2000)", "KBIT/S"},
       {}}};
  g_autoptr(GOptionContext) context = g_option_context_new("FILE | /dev/videoN");
  g_option_context_add_main_entries(context, entries.data(), nullptr);
  g_option_context_add_group(context, gst_init_get_option_group());
  g_autoptr(GError) error = nullptr;
  if (!g_option_context_parse(context, &argc, &argv, &error) || argc != 2) {
    g_printerr("%s; see --help\n", error != nullptr ? error->message : "Name one file or camera");
    return 2;
  }

  static Relay relay;  // Clients' threads may use it until the process ends.
  const char* host = address != nullptr ? address : "127.0.0.1";
  g_autoptr(GstRTSPServer) server = gst_rtsp_server_new();
  gst_rtsp_server_set_address(server, host);
  gst_rtsp_server_set_service(server, std::to_string(port).c_str());
  mount_streams(server, bitrate, relay);
  const Owned<GstElement> pipeline = make_analysis(argv[1], relay, &error);
  g_autoptr(GSource) listener =
      pipeline ? gst_rtsp_server_create_source(server, nullptr, &error) : nullptr;
  if (listener != nullptr) {
    g_source_attach(listener, nullptr);
    for (const Mount& mount : kMounts)
      g_print("rtsp://%s:%d%s\n", host, gst_rtsp_server_get_bound_port(server), mount.path);
    error = play(pipeline.get());
  }
  g_printerr("%s\n", error->message);
  return 1;
}
