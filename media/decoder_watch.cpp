// SPDX-License-Identifier: LGPL-2.1-or-later

#include "media/decoder_watch.h"

#include <array>
#include <mutex>

#include "core/error.h"
#include "video/owned.h"

namespace saliency {
namespace {

using gst::Owned;

// The findings of the decoder that last ran on this thread.
thread_local std::shared_ptr<DecoderFindings> findings_here;

// gst-libav's decoders hide a damaged slice, and say so only in their log.
void listen_for_concealment(GstDebugCategory* category, GstDebugLevel /*level*/,
                            const char* /*file*/, const char* /*function*/, int /*line*/,
                            GObject* /*object*/, GstDebugMessage* message, gpointer /*data*/) {
  if (findings_here && g_str_equal(gst_debug_category_get_name(category), "libav") &&
      g_str_has_prefix(gst_debug_message_get(message), "concealing ")) {
    findings_here->concealed = true;
  }
}

GstBuffer* writable_buffer(GstPadProbeInfo* info) {
  info->data = gst_buffer_make_writable(gst_pad_probe_info_get_buffer(info));
  return gst_pad_probe_info_get_buffer(info);
}

// GStreamer assumes that rows are padded to four bytes, but a file's raw frames may have no
// padding. A frame of exactly that smaller size gets a meta that says where its rows are.
GstPadProbeReturn describe_tight_rows(GstPad* pad, GstPadProbeInfo* info, gpointer /*data*/) {
  GstBuffer* buffer = gst_pad_probe_info_get_buffer(info);
  const Owned<GstCaps> caps(gst_pad_get_current_caps(pad));
  GstVideoInfo video;
  if (gst_buffer_get_video_meta(buffer) != nullptr || !caps ||
      !gst_video_info_from_caps(&video, caps.get()) || gst_buffer_get_size(buffer) >= video.size) {
    return GST_PAD_PROBE_OK;
  }
  gsize size = 0;
  for (guint plane = 0; plane < GST_VIDEO_INFO_N_PLANES(&video); ++plane) {
    std::array<int, GST_VIDEO_MAX_COMPONENTS> components{};
    gst_video_format_info_component(video.finfo, plane, components.data());
    const int first = components[0];
    video.offset[plane] = size;
    video.stride[plane] =
        GST_VIDEO_INFO_COMP_WIDTH(&video, first) * GST_VIDEO_INFO_COMP_PSTRIDE(&video, first);
    size += static_cast<gsize>(video.stride[plane]) * GST_VIDEO_INFO_COMP_HEIGHT(&video, first);
  }
  if (size == gst_buffer_get_size(buffer)) {
    gst_buffer_add_video_meta_full(writable_buffer(info), GST_VIDEO_FRAME_FLAG_NONE,
                                   GST_VIDEO_INFO_FORMAT(&video), video.width, video.height,
                                   GST_VIDEO_INFO_N_PLANES(&video), video.offset, video.stride);
  }
  return GST_PAD_PROBE_OK;
}

// Sees what goes into one decoder and what comes out, both on the decoder's thread.
//
// A clip that was cut without being encoded again may start with leading pictures: ones that are
// shown before its first key frame, and refer to pictures that were cut off. A broadcast may start
// anywhere at all. Neither is damage.
struct DecoderWatch {
  ContainerKind container;
  std::shared_ptr<DecoderFindings> findings;

  bool started = false;                            // Whether a whole picture has come out.
  GstClockTime first_key = GST_CLOCK_TIME_NONE;    // When the first key frame is shown.
  GstClockTime last_packet = GST_CLOCK_TIME_NONE;  // The time of the latest packet.
  GstClockTime last_used = GST_CLOCK_TIME_NONE;    // The latest such time that a frame was given.

  GstPadProbeReturn see_packet(GstPadProbeInfo* info) {
    GstBuffer* packet = gst_pad_probe_info_get_buffer(info);
    const GstClockTime pts = GST_BUFFER_PTS(packet);
    const bool timed = GST_CLOCK_TIME_IS_VALID(pts);
    const bool key = !GST_BUFFER_FLAG_IS_SET(packet, GST_BUFFER_FLAG_DELTA_UNIT);
    last_packet = GST_BUFFER_DTS_OR_PTS(packet);
    if (key && !GST_CLOCK_TIME_IS_VALID(first_key)) first_key = pts;
    const bool leading = !started && !key && (!timed || pts < first_key);
    findings_here = leading || (container.broadcast && !started) ? nullptr : findings;
    // Matroska's times before zero arrive as none, which upsets those of the next frames too.
    if (leading && container.matroska && !timed) GST_BUFFER_PTS(writable_buffer(info)) = first_key;
    return GST_PAD_PROBE_OK;
  }

  GstPadProbeReturn see_frame(GstVideoDecoder* decoder, GstPadProbeInfo* info) {
    if (!started) {
      GstBuffer* frame = gst_pad_probe_info_get_buffer(info);
      if (GST_BUFFER_FLAG_IS_SET(frame, GST_BUFFER_FLAG_CORRUPTED)) {
        findings->skipped_frames = true;
        if (!container.broadcast && GST_BUFFER_PTS_IS_VALID(frame) &&
            GST_BUFFER_PTS(frame) > first_key)
          findings->lost_start = true;
        return GST_PAD_PROBE_DROP;
      }
      started = true;
      gst_video_decoder_set_max_errors(decoder, container.forgiven ? -1 : 0);
    }
    // AVI stores only decoding times. Its frames are timed by the packet that brings them out,
    // which a decoder's delay shifts all alike.
    if (container.avi) {
      // Further frames from one packet get no time, and so follow at the clip's rate.
      GST_BUFFER_PTS(writable_buffer(info)) =
          last_packet != last_used ? last_packet : GST_CLOCK_TIME_NONE;
      last_used = last_packet;
    }
    return GST_PAD_PROBE_OK;
  }
};

}  // namespace

void DecoderFindings::require_start() const {
  if (lost_start) {
    throw InputError(
        "it was cut within an open GOP, and GStreamer would lose its first frames; encode it "
        "again first");
  }
}

void watch_frames(GstVideoDecoder* decoder, ContainerKind container,
                  std::shared_ptr<DecoderFindings> findings) {
  static std::once_flag listening;
  std::call_once(listening, [] {
    gst_debug_add_log_function(listen_for_concealment, nullptr, nullptr);
    if (g_getenv("GST_DEBUG") == nullptr) gst_debug_remove_log_function(gst_debug_log_default);
  });
  GstDebugCategory* libav = nullptr;
  GST_DEBUG_CATEGORY_GET(libav, "libav");
  if (libav != nullptr && gst_debug_category_get_threshold(libav) < GST_LEVEL_INFO)
    gst_debug_category_set_threshold(libav, GST_LEVEL_INFO);
  auto* watch = new DecoderWatch{.container = container, .findings = std::move(findings)};
  g_object_set_data_full(G_OBJECT(decoder), "saliency-watch", watch,
                         [](gpointer data) { delete static_cast<DecoderWatch*>(data); });
  gst_pad_add_probe(
      GST_VIDEO_DECODER_SINK_PAD(decoder), GST_PAD_PROBE_TYPE_BUFFER,
      [](GstPad*, GstPadProbeInfo* info, gpointer data) {
        return static_cast<DecoderWatch*>(data)->see_packet(info);
      },
      watch, nullptr);
  gst_pad_add_probe(
      GST_VIDEO_DECODER_SRC_PAD(decoder), GST_PAD_PROBE_TYPE_BUFFER,
      [](GstPad* pad, GstPadProbeInfo* info, gpointer data) {
        return static_cast<DecoderWatch*>(data)->see_frame(GST_VIDEO_DECODER(GST_PAD_PARENT(pad)),
                                                           info);
      },
      watch, nullptr);
}

void allow_tight_rows(GstPad* pad) {
  gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_BUFFER, describe_tight_rows, nullptr, nullptr);
}

}  // namespace saliency
