// SPDX-License-Identifier: LGPL-2.1-or-later

#include <fmt/format.h>
#include <gst/saliency/saliency.h>
#include <malloc.h>
#include <unistd.h>

#include <atomic>
#include <fstream>

#include "core/error.h"
#include "frames.h"

namespace saliency::bench {
namespace {

constexpr int kSeconds = 6;

double resident_mib() {
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * static_cast<double>(sysconf(_SC_PAGESIZE)) / (1 << 20);
}

struct Tally {
  std::atomic<int> frames = 0;
  std::atomic<int> analysed = 0;
  std::atomic<int> late = 0;
  double mib = 0;
  double cores = 0;
};

// A frame is late if it reaches the sink after the next one is due.
void on_frame(GstElement* sink, GstBuffer* frame, GstPad* /*pad*/, Tally* tally) {
  GstSaliencyMapInfo info;
  ++tally->frames;
  if (gst_buffer_get_saliency_map(frame, &info) != nullptr &&
      info.timestamp == GST_BUFFER_PTS(frame))
    ++tally->analysed;
  const bool warm = GST_BUFFER_PTS(frame) > GST_SECOND;
  if (warm && gst_element_get_current_running_time(sink) > GST_BUFFER_PTS(frame) + GST_SECOND / 30)
    ++tally->late;
}

// Each stream repeats a frame of its own, so that making frames costs nothing and none shares a
// cache line.
void run_streams(int count, const std::string& element, const Frames& frames, Tally& tally) {
  const double before = resident_mib();
  const gst::Owned<GstElement> pipeline(gst_pipeline_new(nullptr));
  for (int i = 0; i < count; ++i) {
    const std::string launch = fmt::format(
        "appsrc name=in format=time ! imagefreeze is-live=true num-buffers={} ! "
        "video/x-raw,framerate=30/1 ! {} ! "
        "fakesink name=out signal-handoffs=true",
        30 * kSeconds, element);
    GstElement* stream = gst_parse_bin_from_description(launch.c_str(), FALSE, nullptr);
    if (stream == nullptr) throw InputError("cannot make {}", launch);
    gst_bin_add(GST_BIN(pipeline.get()), stream);
    const gst::Owned<GstElement> source(gst_bin_get_by_name(GST_BIN(stream), "in"));
    const gst::Owned<GstBuffer> frame(gst_buffer_copy_deep(frames.buffers[0].get()));
    GstFlowReturn flow = GST_FLOW_OK;
    g_object_set(source.get(), "caps", frames.caps.get(), nullptr);
    g_signal_emit_by_name(source.get(), "push-buffer", frame.get(), &flow);
    g_signal_connect(gst::Owned<GstElement>(gst_bin_get_by_name(GST_BIN(stream), "out")).get(),
                     "handoff", G_CALLBACK(on_frame), &tally);
  }
  const double start = cpu_ms();
  gst_element_set_state(pipeline.get(), GST_STATE_PLAYING);
  g_usleep(kSeconds / 2 * G_TIME_SPAN_SECOND);
  tally.mib = (resident_mib() - before) / count - static_cast<double>(frames.info.size) / (1 << 20);
  const gst::Owned<GstBus> bus(gst_element_get_bus(pipeline.get()));
  const gst::Owned<GstMessage> end(
      gst_bus_timed_pop_filtered(bus.get(), 60 * GST_SECOND,
                                 static_cast<GstMessageType>(GST_MESSAGE_EOS | GST_MESSAGE_ERROR)));
  tally.cores = (cpu_ms() - start) / (1000 * kSeconds);
  gst_element_set_state(pipeline.get(), GST_STATE_NULL);
}

}  // namespace

void time_streams(const Footage& footage) {
  const Frames frames(footage, {1920, 1080}, "NV12");
  fmt::print(
      "| Live 1080p30 | Frames | Analysed | Late | Cores | MiB a stream "
      "|\n|---|---|---|---|---|---|\n");
  for (const auto& [count, element] :
       {std::pair{32, "lcksvdsaliency"}, {1, "lcksvdsaliency model=paper"}}) {
    Tally tally;
    malloc_trim(0);
    run_streams(count, element, frames, tally);
    fmt::print("| {} x `{}` | {} | {} | {} | {:.2f} | {:.1f} |\n", count, element,
               tally.frames.load(), tally.analysed.load(), tally.late.load(), tally.cores,
               tally.mib);
  }
}

}  // namespace saliency::bench
