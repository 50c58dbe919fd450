// SPDX-License-Identifier: LGPL-2.1-or-later

// Properties, states and models that change at any moment. These also run under ThreadSanitizer.
#include <atomic>
#include <thread>

#include "check/harness.h"

namespace saliency::test {
namespace {

std::vector<std::string> element_names() {
  std::vector<std::string> names{"saliencyfeatures", "lcksvdsaliency", "manifoldsaliency",
                                 "saliencyoverlay",  "saliencyroi",    "saliencycrop",
                                 "saliencyattach"};
  if (Owned<GstElementFactory>(gst_element_factory_find("saliencyx264enc")))
    names.emplace_back("saliencyx264enc");
  return names;
}

std::vector<GParamSpec*> own_properties(GstElement* element) {
  guint count = 0;
  g_autofree GParamSpec** specs =
      g_object_class_list_properties(G_OBJECT_GET_CLASS(element), &count);
  std::vector<GParamSpec*> own(specs, specs + count);
  std::erase_if(own, [](GParamSpec* spec) {
    return !std::string_view(g_type_name(spec->owner_type)).starts_with("GstSaliency");
  });
  return own;
}

TEST(Lifecycle, EveryPropertyIsExplainedAndHoldsItsValueInEveryState) {
  for (const std::string& name : element_names()) {
    const Owned<GstElement> unstarted(gst_element_factory_make(name.c_str(), nullptr));
    const Owned<GstElement> element(gst_element_factory_make(name.c_str(), nullptr));
    ASSERT_FALSE(own_properties(element.get()).empty());
    for (const GstState state :
         {GST_STATE_NULL, GST_STATE_READY, GST_STATE_PAUSED, GST_STATE_PLAYING, GST_STATE_NULL}) {
      ASSERT_EQ(gst_element_set_state(element.get(), state), GST_STATE_CHANGE_SUCCESS) << name;
      for (GParamSpec* spec : own_properties(element.get())) {
        EXPECT_GT(std::strlen(g_param_spec_get_blurb(spec)), 15) << spec->name;
        g_object_set_property(G_OBJECT(element.get()), spec->name,
                              g_param_spec_get_default_value(spec));
        GValue value = G_VALUE_INIT;
        g_object_get_property(G_OBJECT(element.get()), spec->name, &value);
        EXPECT_TRUE(g_param_value_defaults(spec, &value)) << name << " " << spec->name;
        g_value_unset(&value);
      }
    }
  }
}

TEST(Lifecycle, PropertiesStatesAndModelsMayChangeWhilePlaying) {
  Pipeline pipeline(
      "videotestsrc pattern=ball ! video/x-raw,width=160,height=120 ! tee name=t ! queue ! "
      "saliencyattach name=attach ! saliencyfeatures ! "
      "queue ! lcksvdsaliency name=lcksvd ! saliencyroi name=roi ! saliencyoverlay name=overlay ! "
      "saliencycrop name=crop ! "
      "fakesink name=out signal-handoffs=true t. ! queue ! manifoldsaliency name=manifold "
      "output=map ! attach.map");
  std::atomic<int> frames = 0;
  g_signal_connect(
      pipeline.element("out").get(), "handoff",
      G_CALLBACK(+[](GstElement*, GstBuffer*, GstPad*, std::atomic<int>* count) { ++*count; }),
      &frames);
  const std::vector<std::tuple<const char*, const char*, std::vector<const char*>>> changes{
      {"lcksvd", "model", {"fast", "default", "missing"}},
      {"lcksvd", "async", {"always", "never"}},
      {"lcksvd", "n-threads", {"1", "3"}},
      {"lcksvd", "interval", {"1", "2"}},
      {"lcksvd", "center-bias", {"0", "1"}},
      {"manifold", "async", {"always", "auto"}},
      {"roi", "max-regions", {"1", "8"}},
      {"overlay", "mode", {"heatmap", "contour", "regions"}},
      {"crop", "aspect-ratio", {"9/16", "3/1"}},
      {"crop", "look-ahead", {"0", "100000000"}},
      {"attach", "max-age", {"0", "1000000000"}}};
  const std::jthread meddler([&](const std::stop_token& stop) {
    for (Dice dice; !stop.stop_requested(); g_usleep(1000)) {
      const auto& [element, property, values] =
          changes[dice.integer(0, static_cast<int>(changes.size()) - 1)];
      gst_util_set_object_arg(G_OBJECT(pipeline.element(element).get()), property,
                              values[dice.integer(0, static_cast<int>(values.size()) - 1)]);
    }
  });
  const Owned<GstBus> bus(gst_element_get_bus(pipeline.raw()));
  for (int round = 0; round < 8; ++round) {
    // A start with the missing model fails, as it should.
    while (gst_element_set_state(pipeline.raw(), GST_STATE_PLAYING) == GST_STATE_CHANGE_FAILURE) {
      gst_element_set_state(pipeline.raw(), GST_STATE_NULL);
    }
    for (const int goal = frames + 25; frames < goal;) {
      ASSERT_FALSE(
          Owned<GstMessage>(gst_bus_timed_pop_filtered(bus.get(), GST_MSECOND, GST_MESSAGE_ERROR)));
    }
    if (round % 2 == 0) {
      gst_element_seek_simple(pipeline.raw(), GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                              round * GST_SECOND);
    } else {
      gst_element_set_state(pipeline.raw(), round % 4 == 1 ? GST_STATE_PAUSED : GST_STATE_NULL);
    }
  }
  gst_element_set_state(pipeline.raw(), GST_STATE_NULL);
}

TEST(Lifecycle, ASlowSinkBuildsUpNothing) {
  Harness harness(
      "saliencyfeatures ! lcksvdsaliency async=always ! saliencyroi ! saliencyoverlay ! "
      "saliencycrop look-ahead=100000000",
      caps_of("GRAY8", {64, 36}));
  std::atomic<int> alive = 0;
  for (int frame = 0; frame < 200; ++frame) {
    Owned<GstBuffer> buffer = buffer_of(caps_of("GRAY8", {64, 36}), flat(0.5F));
    ++alive;
    gst_mini_object_weak_ref(
        GST_MINI_OBJECT(buffer.get()),
        [](gpointer count, GstMiniObject*) { --*static_cast<std::atomic<int>*>(count); }, &alive);
    harness.run(std::move(buffer));
    EXPECT_LE(alive, 3);
  }
  harness.finish();
  EXPECT_EQ(alive, 0);
}

}  // namespace
}  // namespace saliency::test
