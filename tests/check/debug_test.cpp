// SPDX-License-Identifier: LGPL-2.1-or-later

// What the elements tell someone who is looking for a fault.
#include <mutex>

#include "check/harness.h"
#include "support/footage.h"

namespace saliency::test {
namespace {

constexpr Size kSize{320, 180};

// Collects the elements' debug logs in place of the terminal.
class Log {
 public:
  Log() {
    gst_debug_remove_log_function(gst_debug_log_default);
    gst_debug_add_log_function(collect, this, nullptr);
    gst_debug_set_threshold_for_name("*saliency*", GST_LEVEL_LOG);
  }
  ~Log() {
    gst_debug_unset_threshold_for_name("*saliency*");
    gst_debug_remove_log_function_by_data(this);
  }
  Log(const Log&) = delete;
  Log& operator=(const Log&) = delete;

  std::string of(const std::string& category) {
    const std::lock_guard lock(mutex_);
    return lines_[category];
  }

 private:
  static void collect(GstDebugCategory* category, GstDebugLevel /*level*/, const char* /*file*/,
                      const char* /*function*/, int /*line*/, GObject* /*object*/,
                      GstDebugMessage* message, gpointer data) {
    auto& log = *static_cast<Log*>(data);
    const std::lock_guard lock(log.mutex_);
    log.lines_[gst_debug_category_get_name(category)] +=
        gst_debug_message_get(message) + std::string("\n");
  }

  std::mutex mutex_;
  std::map<std::string, std::string> lines_;
};

void play_two_shots(Harness& harness) {
  for (int frame = 0; frame < 8; ++frame)
    harness.run(boxed(panned(patchwork(1 + frame / 4), 0.003 * frame), {0, 0.2, 1, 0.8}));
}

TEST(Debug, EachElementLogsWhatItDecides) {
  Log log;
  Harness harness(
      "saliencyfeatures ! lcksvdsaliency ! saliencyroi ! saliencyoverlay ! saliencycrop",
      caps_of("NV12", kSize));
  play_two_shots(harness);
  harness.set("async", "always");
  harness.run(flat(0));
  for (const char* element :
       {"saliencyfeatures", "lcksvdsaliency", "saliencyroi", "saliencyoverlay", "saliencycrop"}) {
    EXPECT_TRUE(mentions(log.of(element), "negotiated video/x-raw, format=(string)NV12"));
    EXPECT_TRUE(mentions(log.of(element), "the frame at 0:00:00.100000000 took"));
  }
  for (const char* words :
       {"loaded the model \"default\"", "the picture is 320x108 at 0,36",
        "cut at 0:00:00.133333333 (the edges changed suddenly)", "in the background"}) {
    EXPECT_TRUE(mentions(log.of("lcksvdsaliency"), words));
  }
  EXPECT_TRUE(mentions(log.of("saliencycrop"), "at 0:00:00.133333333 the window jumps"));
  EXPECT_TRUE(mentions(log.of("saliencycrop"), "a new shot"));
}

TEST(Debug, StatsCountFramesAnalysesAndCuts) {
  Harness harness("lcksvdsaliency interval=2", caps_of("NV12", kSize));
  play_two_shots(harness);
  GstStructure* given = nullptr;
  g_object_get(Owned<GstElement>(gst_harness_find_element(harness.raw(), "lcksvdsaliency")).get(),
               "stats", &given, nullptr);
  const Owned<GstStructure> stats(given);
  const auto count = [&](const char* name) {
    guint64 value = 0;
    EXPECT_TRUE(gst_structure_get_uint64(stats.get(), name, &value)) << name;
    return value;
  };
  EXPECT_EQ(count("frames"), 8);
  EXPECT_EQ(count("analysed"), 4);
  EXPECT_EQ(count("cuts"), 1);
  EXPECT_GT(count("mean-time"), 0);
  EXPECT_GE(count("worst-time"), count("mean-time"));
}

TEST(Debug, AnErrorNamesTheLineThatFoundItAndADetail) {
  for (const auto& [launch, file, detail] :
       {std::tuple{"videotestsrc ! lcksvdsaliency model=nowhere ! fakesink", "/registry.cpp(",
                   "model=nowhere"},
        {"fakesrc sizetype=fixed sizemax=10 ! "
         "video/x-raw,format=GRAY8,width=64,height=48,framerate=1/1 "
         "! lcksvdsaliency ! fakesink",
         "/video.cpp(", "sink: video/x-raw, format=(string)GRAY8"},
        {"videotestsrc ! saliencyroi location=/dev/full ! fakesink", "/roi.cpp(", "at frame 0"}}) {
    const Pipeline pipeline(launch);
    gst_element_set_state(pipeline.raw(), GST_STATE_PLAYING);
    const Owned<GstMessage> error(
        gst_bus_timed_pop_filtered(Owned<GstBus>(gst_element_get_bus(pipeline.raw())).get(),
                                   60 * GST_SECOND, GST_MESSAGE_ERROR));
    ASSERT_TRUE(error);
    g_autofree char* debug = nullptr;
    gst_message_parse_error(error.get(), nullptr, &debug);
    EXPECT_TRUE(mentions(debug, file));
    EXPECT_TRUE(mentions(debug, detail));
  }
}

}  // namespace
}  // namespace saliency::test
