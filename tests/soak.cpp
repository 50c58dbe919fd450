// SPDX-License-Identifier: LGPL-2.1-or-later

// Runs a live pipeline of every element while its caps and models keep changing, and checks that no
// frame is lost, nothing leaks and memory stays flat. Usage: soak [MINUTES]
#include <fmt/core.h>
#include <malloc.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <fstream>
#include <numeric>
#include <span>
#include <vector>

#include "core/error.h"
#include "core/settings.h"
#include "video/owned.h"

namespace {

using saliency::Error;
using saliency::InputError;
using saliency::gst::Owned;

const char* const kLaunch =
    "videotestsrc name=source is-live=true pattern=ball ! capsfilter name=caps ! tee name=t "
    "t. ! queue ! saliencyfeatures ! lcksvdsaliency name=lcksvd ! saliencyroi location=/dev/null ! "
    "saliencyoverlay ! "
    "saliencycrop look-ahead=100000000 ! saliencyx264enc tune=zerolatency speed-preset=veryfast "
    "threads=1 ! fakesink name=coded "
    "t. ! queue ! manifoldsaliency name=manifold output=map interval=3 ! "
    "video/x-raw,width=160,height=90 ! queue ! attach.map "
    "t. ! queue ! saliencyattach name=attach latency=100000000 ! saliencyoverlay mode=contour ! "
    "fakesink name=drawn";

// Every change comes round again within this many, so that all cycles are alike.
constexpr int kChangesInCycle = 12;
constexpr GstClockTime kChangeEvery = 2500 * GST_MSECOND;

double resident_mib() {
  malloc_trim(0);
  double pages = 0;
  std::ifstream("/proc/self/statm") >> pages >> pages;
  return pages * static_cast<double>(sysconf(_SC_PAGESIZE)) / (1 << 20);
}

class Soak {
 public:
  Soak()
      : pipeline_(gst_parse_launch_full(kLaunch, nullptr, GST_PARSE_FLAG_FATAL_ERRORS, nullptr)) {
    if (!pipeline_) throw InputError("an element is missing");
    count("source", "src", frames_[0]);
    count("coded", "sink", frames_[1]);
    count("drawn", "sink", frames_[2]);
  }
  ~Soak() { gst_element_set_state(pipeline_.get(), GST_STATE_NULL); }
  Soak(const Soak&) = delete;
  Soak& operator=(const Soak&) = delete;

  // Returns the mean resident memory of each cycle.
  std::vector<double> run(int cycles) {
    std::vector<double> memory(cycles);
    for (int step = 0; step < cycles * kChangesInCycle; ++step) {
      change(step % kChangesInCycle);
      gst_element_set_state(pipeline_.get(), GST_STATE_PLAYING);
      watch(kChangeEvery);
      const int cycle = step / kChangesInCycle;
      memory[cycle] += resident_mib() / kChangesInCycle;
      if ((step + 1) % kChangesInCycle != 0) continue;
      const struct mallinfo2 heap = mallinfo2();
      fmt::print(stderr, "cycle {} of {}: {:.1f} MiB resident, {:.2f} MiB allocated\n", cycle + 1,
                 cycles, memory[cycle],
                 static_cast<double>(heap.uordblks + heap.hblkhd) / (1 << 20));
    }
    gst_element_send_event(pipeline_.get(), gst_event_new_eos());
    if (!watch(60 * GST_SECOND)) throw InputError("the pipeline does not end");
    fmt::print("frames: {} made, {} encoded, {} drawn\n", frames_[0].load(), frames_[1].load(),
               frames_[2].load());
    if (frames_[1] != frames_[0] || frames_[2] != frames_[0]) throw InputError("frames were lost");
    return memory;
  }

 private:
  Owned<GstElement> child(const char* name) const {
    return Owned<GstElement>(gst_bin_get_by_name(GST_BIN(pipeline_.get()), name));
  }

  void count(const char* element, const char* pad, std::atomic<int>& total) const {
    gst_pad_add_probe(
        Owned<GstPad>(gst_element_get_static_pad(child(element).get(), pad)).get(),
        GST_PAD_PROBE_TYPE_BUFFER,
        [](GstPad*, GstPadProbeInfo*, gpointer counter) {
          ++*static_cast<std::atomic<int>*>(counter);
          return GST_PAD_PROBE_OK;
        },
        &total, nullptr);
  }

  void change(int step) const {
    constexpr std::array kCaps{"format=I420,width=640,height=360",
                               "format=NV12,width=320,height=240",
                               "format=Y444,width=480,height=270"};
    constexpr std::array kModels{"default", "fast", "default", "paper", "fast", "default"};
    const auto set = [this](const char* element, const char* property, const std::string& value) {
      gst_util_set_object_arg(G_OBJECT(child(element).get()), property, value.c_str());
    };
    // In its delayed mode capsfilter hoards its old caps, until it is given some in the other.
    set("caps", "caps-change-mode", step % 2 == 0 ? "delayed" : "immediate");
    set("caps", "caps",
        fmt::format("video/x-raw,framerate=30/1,{}", kCaps[step / 2 % kCaps.size()]));
    if (step % 2 == 1) {
      set("lcksvd", "model", kModels[step / 2]);
      set("manifold", "model", step == 3 ? "paper" : "default");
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

  std::array<std::atomic<int>, 3> frames_{};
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

void check_memory(std::span<const double> cycles) {
  const size_t fifth = (cycles.size() + 4) / 5;
  const auto mean = [fifth](std::span<const double> part) {
    return std::reduce(part.begin(), part.end()) / static_cast<double>(fifth);
  };
  if (cycles.size() < 3) return;
  const double early = mean(cycles.subspan(fifth, fifth));
  const double late = mean(cycles.last(fifth));
  fmt::print("memory: {:.1f} MiB after warm-up, {:.1f} MiB at the end ({:+.1f}%)\n", early, late,
             100 * (late / early - 1));
  if (late > 1.02 * early) throw InputError("memory grew by more than 2%");
}

}  // namespace

int main(int argc, char** argv) {
  try {
    g_setenv("GST_TRACERS", "leaks", TRUE);
    gst_init(nullptr, nullptr);
    const double minutes = argc > 1 ? saliency::parse_number(argv[1]).value_or(0) : 30;
    if (minutes <= 0 || minutes > 1e5) throw InputError("usage: soak [MINUTES]");
    const std::vector<double> memory = Soak().run(
        std::max(1, static_cast<int>(minutes * 60 * GST_SECOND / kChangeEvery / kChangesInCycle)));
    check_leaks();
    check_memory(memory);
    return 0;
  } catch (const std::exception& error) {
    g_printerr("soak: %s\n", error.what());
    return 1;
  }
}
