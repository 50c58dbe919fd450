// SPDX-License-Identifier: LGPL-2.1-or-later

// Runs every element in two pipelines, a live one and one that seeks, while their caps, models and
// rates keep changing. It checks that no frame is lost, nothing leaks and memory stays flat.
// Usage: soak [MINUTES]
#include <fmt/format.h>
#include <malloc.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <fstream>
#include <list>
#include <span>
#include <vector>

#include "core/error.h"
#include "core/settings.h"
#include "support/growth.h"
#include "video/owned.h"

namespace {

using saliency::Error;
using saliency::InputError;
using saliency::gst::Owned;

using namespace saliency::test;

const char* const kLiveSource = "videotestsrc name=source is-live=true pattern=ball";
// No sink waits for a frame or for the clock, so this sets the pace.
const char* const kSeekingSource =
    "videotestsrc name=source pattern=ball ! identity sleep-time=30000";

const char* const kBranches =
    "capsfilter name=caps ! tee name=t "
    "t. ! queue ! saliencyfeatures ! lcksvdsaliency name=lcksvd ! saliencyroi location=/dev/null ! "
    "tee name=mapped ! queue ! saliencyoverlay ! saliencycrop look-ahead=100000000 ! "
    "saliencyx264enc name=h264 tune=zerolatency speed-preset=veryfast threads=1 ! {0} "
    "name=h264-end "
    "mapped. ! queue ! saliencycrop name=crop layout=auto width=90 height=160 ! videoconvert ! "
    "video/x-raw,format=I420 ! tee name=small ! queue ! saliencyx265enc name=hevc log-level=none "
    "speed-preset=veryfast option-string=pools=1:frame-threads=1 ! {0} name=hevc-end "
    "t. ! queue ! manifoldsaliency name=manifold output=map interval=3 ! "
    "video/x-raw,width=160,height=90 ! queue ! attach.map "
    "t. ! queue ! saliencyattach name=attach latency=100000000 ! saliencyoverlay mode=contour ! "
    "{0} name=attach-end";
const char* const kAv1Branch =
    " small. ! queue ! saliencysvtav1enc name=av1 preset=11 level-of-parallelism=1 ! {0} "
    "name=av1-end";
const char* const kSink = "fakesink async=false";

// Every change comes round again within this many, so that all cycles are alike.
constexpr int kChangesInCycle = 12;
constexpr GstClockTime kChangeEvery = 1250 * GST_MSECOND;
constexpr double kCycleMinutes = 1.0 * kChangesInCycle * kChangeEvery / (60 * GST_SECOND);
constexpr double kMebibyte = 1 << 20;

double resident_mib() {
  malloc_trim(0);
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * static_cast<double>(sysconf(_SC_PAGESIZE)) / kMebibyte;
}

double allocated_mib() {
  const struct mallinfo2 heap = mallinfo2();
  return static_cast<double>(heap.uordblks + heap.hblkhd) / kMebibyte;
}

class Soak {
 public:
  explicit Soak(bool live) : live_(live) {
    const bool av1 =
        gst_registry_check_feature_version(gst_registry_get(), "saliencysvtav1enc", 0, 0, 0);
    const std::string launch =
        fmt::format("{} ! ", live ? kLiveSource : kSeekingSource) +
        fmt::format(fmt::runtime(std::string(kBranches) + (av1 ? kAv1Branch : "")), kSink);
    g_autoptr(GError) error = nullptr;
    pipeline_.reset(
        gst_parse_launch_full(launch.c_str(), nullptr, GST_PARSE_FLAG_FATAL_ERRORS, &error));
    if (!pipeline_) throw InputError("{}", error->message);
    count("source", "src");
    for (const char* sink : {"h264-end", "hevc-end", "av1-end", "attach-end"}) {
      if (child(sink)) count(sink, "sink");
    }
  }
  ~Soak() { gst_element_set_state(pipeline_.get(), GST_STATE_NULL); }
  Soak(const Soak&) = delete;
  Soak& operator=(const Soak&) = delete;

  // Makes the cycle's next change, and plays on for half the time to the next.
  void advance(int step) {
    change(step);
    gst_element_set_state(pipeline_.get(), GST_STATE_PLAYING);
    watch(kChangeEvery / 2);
    if (live_ || step % 4 != 1) return;
    // Once, and not from each sink: a seek would otherwise count as several.
    const GstClockTime position = (step * 7 % kChangesInCycle) * GST_SECOND;
    if (!gst_element_seek_simple(child("attach-end").get(), GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                                 static_cast<gint64>(position)))
      throw InputError("a seek was refused");
    ++seeks_;
  }

  // Throws Error unless every sink has had every frame since the last seek.
  void finish() const {
    gst_element_send_event(pipeline_.get(), gst_event_new_eos());
    if (!watch(60 * GST_SECOND)) throw InputError("the pipeline does not end");
    fmt::print("frames {}:", live_ ? "live" : fmt::format("after the last of {} seeks", seeks_));
    for (const Counter& counter : counters_)
      fmt::print(" {} {}", counter.name, counter.frames.load());
    fmt::print("\n");
    for (const Counter& counter : counters_) {
      if (counter.frames == 0 || counter.frames != counters_.front().frames)
        throw InputError("frames were lost on the way to {}", counter.name);
    }
  }

 private:
  struct Counter {
    const char* name;
    std::atomic<int> frames{};
  };

  Owned<GstElement> child(const char* name) const {
    return Owned<GstElement>(gst_bin_get_by_name(GST_BIN(pipeline_.get()), name));
  }

  void count(const char* element, const char* pad) {
    gst_pad_add_probe(
        Owned<GstPad>(gst_element_get_static_pad(child(element).get(), pad)).get(),
        static_cast<GstPadProbeType>(GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_FLUSH |
                                     GST_PAD_PROBE_TYPE_PUSH),
        [](GstPad*, GstPadProbeInfo* info, gpointer counter) {
          std::atomic<int>& frames = static_cast<Counter*>(counter)->frames;
          if (GST_IS_BUFFER(info->data)) {
            ++frames;
          } else if (GST_EVENT_TYPE(info->data) == GST_EVENT_FLUSH_STOP) {
            frames = 0;
          }
          return GST_PAD_PROBE_OK;
        },
        &counters_.emplace_back(element), nullptr);
  }

  void change(int step) const {
    constexpr std::array kCaps{"format=I420,width=640,height=360",
                               "format=NV12,width=320,height=240",
                               "format=Y444,width=480,height=270"};
    constexpr std::array kModels{"default", "fast", "default", "paper", "fast", "default"};
    const auto set = [this](const char* element, const char* property, const std::string& value) {
      if (const Owned<GstElement> found = child(element))
        gst_util_set_object_arg(G_OBJECT(found.get()), property, value.c_str());
    };
    // In its delayed mode capsfilter hoards its old caps, until it is given some in the other.
    set("caps", "caps-change-mode", step % 2 == 0 ? "delayed" : "immediate");
    set("caps", "caps",
        fmt::format("video/x-raw,framerate=30/1,{}", kCaps[step / 2 % kCaps.size()]));
    if (step % 2 == 1) {
      // The papers' models are too slow for a pipeline that analyses every frame.
      const std::string model = kModels[step / 2];
      set("lcksvd", "model", model == "paper" && !live_ ? "fast" : model);
      set("manifold", "model", step == 3 && live_ ? "paper" : "default");
    }
    if (step % 3 == 0) {
      const bool first_half = step < kChangesInCycle / 2;
      set("crop", "layout", std::array{"auto", "fit", "stack", "crop"}[step / 3]);
      set("crop", "width", first_half ? "90" : "120");
      set("h264", "bitrate", first_half ? "800" : "400");
      set("hevc", "bitrate", step % 2 == 0 ? "200" : "100");
      set("av1", "crf", step % 2 == 0 ? "35" : "45");
    }
  }

  // Returns true at the end of the stream.
  bool watch(GstClockTime duration) const {
    const Owned<GstBus> bus(gst_element_get_bus(pipeline_.get()));
    const Owned<GstMessage> message(gst_bus_timed_pop_filtered(
        bus.get(), duration, static_cast<GstMessageType>(GST_MESSAGE_EOS | GST_MESSAGE_ERROR)));
    if (!message || GST_MESSAGE_TYPE(message.get()) == GST_MESSAGE_EOS) return message != nullptr;
    g_autoptr(GError) error = nullptr;
    gst_message_parse_error(message.get(), &error, nullptr);
    throw InputError("{}: {}", GST_MESSAGE_SRC_NAME(message.get()), error->message);
  }

  bool live_;
  int seeks_ = 0;
  std::list<Counter> counters_;  // The source's comes first.
  Owned<GstElement> pipeline_;
};

void check_leaks() {
  GList* tracers = gst_tracing_get_active_tracers();
  if (tracers == nullptr) throw InputError("the leak tracer is not installed");
  GstStructure* answer = nullptr;
  g_signal_emit_by_name(tracers->data, "get-live-objects", &answer);
  g_list_free_full(tracers, gst_object_unref);
  const Owned<GstStructure> alive(answer);
  const guint count = gst_value_list_get_size(gst_structure_get_value(answer, "live-objects-list"));
  fmt::print("objects left alive: {}\n", count);
  g_autofree char* list = count > 0 ? gst_structure_to_string(answer) : nullptr;
  if (count > 0) throw InputError("objects leaked: {}", list);
}

// The lowest reading of each cycle, which leaves out most of the frames that were on their way.
struct Memory {
  std::vector<double> allocated;
  std::vector<double> resident;
};

Memory run(int cycles) {
  Soak live(true);
  Soak seeking(false);
  Memory memory{std::vector<double>(cycles, HUGE_VAL), std::vector<double>(cycles, HUGE_VAL)};
  for (int cycle = 0; cycle < cycles; ++cycle) {
    for (int step = 0; step < kChangesInCycle; ++step) {
      live.advance(step);
      seeking.advance(step);
      memory.allocated[cycle] = std::min(memory.allocated[cycle], allocated_mib());
      memory.resident[cycle] = std::min(memory.resident[cycle], resident_mib());
    }
    fmt::print(stderr, "cycle {} of {}: {:.2f} MiB allocated, {:.1f} MiB resident\n", cycle + 1,
               cycles, memory.allocated[cycle], memory.resident[cycle]);
  }
  live.finish();
  seeking.finish();
  return memory;
}

void check_memory(const Memory& memory) {
  // In MiB. Resident memory also creeps as the heap's free parts are spread over more pages.
  constexpr double kAllocatedMargin = 0.1;
  constexpr double kResidentMargin = 4;
  if (memory.allocated.size() < kFewestReadings) {
    fmt::print("memory: not judged in under {} minutes\n", kFewestReadings * kCycleMinutes);
    return;
  }
  if (keeps_growing(memory.allocated, kAllocatedMargin) ||
      keeps_growing(memory.resident, kResidentMargin))
    throw InputError("memory keeps growing");
  fmt::print("memory: flat\n");
}

}  // namespace

int main(int argc, char** argv) {
  try {
    g_setenv("GST_TRACERS", "leaks", TRUE);
    g_setenv("SVT_LOG", "1", FALSE);
    gst_init(nullptr, nullptr);
    const double minutes = argc > 1 ? saliency::parse_number(argv[1]).value_or(0) : 30;
    if (minutes <= 0 || minutes > 1e5) throw InputError("usage: soak [MINUTES]");
    const Memory memory = run(std::max(1, static_cast<int>(minutes / kCycleMinutes)));
    check_leaks();
    check_memory(memory);
    return 0;
  } catch (const std::exception& error) {
    g_printerr("soak: %s\n", error.what());
    return 1;
  }
}
