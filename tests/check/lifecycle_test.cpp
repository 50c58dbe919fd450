// SPDX-License-Identifier: LGPL-2.1-or-later

// Properties, states and models that change at any moment. These also run under ThreadSanitizer.
#include <atomic>
#include <cstring>
#include <thread>

#include "check/harness.h"

namespace saliency::test {
namespace {

std::vector<std::string> element_names() {
  std::vector<std::string> names{"saliencyfeatures", "lcksvdsaliency", "manifoldsaliency",
                                 "saliencyoverlay",  "saliencyroi",    "saliencycrop",
                                 "saliencyattach"};
  for (const char* encoder : {"saliencyx264enc", "saliencyx265enc", "saliencysvtav1enc"}) {
    if (Owned<GstElementFactory>(gst_element_factory_find(encoder))) names.emplace_back(encoder);
  }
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

// Values that a property can take, as a launch line would give them.
std::vector<std::string> values_for(GParamSpec* spec) {
  std::vector<std::string> values;
  if (G_IS_PARAM_SPEC_DOUBLE(spec)) {
    values = {fmt::format("{}", G_PARAM_SPEC_DOUBLE(spec)->maximum * 0.75)};
  } else if (G_IS_PARAM_SPEC_UINT(spec)) {
    values = {fmt::to_string(std::max(G_PARAM_SPEC_UINT(spec)->minimum + 1, 5U))};
  } else if (G_IS_PARAM_SPEC_INT(spec) || G_IS_PARAM_SPEC_UINT64(spec)) {
    values = {"5", "6"};
  } else if (G_IS_PARAM_SPEC_FLOAT(spec)) {
    values = {"1.5"};
  } else if (G_IS_PARAM_SPEC_BOOLEAN(spec)) {
    values = {"false", "true"};
  } else if (G_IS_PARAM_SPEC_ENUM(spec)) {
    const GEnumClass* choices = G_PARAM_SPEC_ENUM(spec)->enum_class;
    for (guint i = 0; i < choices->n_values; ++i)
      values.emplace_back(choices->values[i].value_nick);
  } else if (G_IS_PARAM_SPEC_FLAGS(spec)) {
    values = {"3", "2"};
  } else if (GST_IS_PARAM_SPEC_FRACTION(spec)) {
    values = {"4/5", "3/1"};
  } else {
    values = {"paper"};  // A model's name, and any text for the rest.
  }
  return values;
}

void expect_holds(GstElement* element, GParamSpec* spec, const GValue* wanted) {
  g_object_set_property(G_OBJECT(element), spec->name, wanted);
  g_auto(GValue) found = G_VALUE_INIT;
  g_object_get_property(G_OBJECT(element), spec->name, &found);
  EXPECT_EQ(g_param_values_cmp(spec, wanted, &found), 0)
      << GST_OBJECT_NAME(element) << " " << spec->name;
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
        if ((spec->flags & G_PARAM_WRITABLE) == 0) continue;
        for (const std::string& text : values_for(spec)) {
          g_auto(GValue) value = G_VALUE_INIT;
          ASSERT_TRUE(gst_value_deserialize(g_value_init(&value, spec->value_type), text.c_str()));
          expect_holds(element.get(), spec, &value);
        }
        expect_holds(element.get(), spec, g_param_spec_get_default_value(spec));
      }
    }
  }
}

TEST(Lifecycle, EveryPropertyStartsAtItsDefault) {
  for (const std::string& name : element_names()) {
    const Owned<GstElement> element(gst_element_factory_make(name.c_str(), nullptr));
    for (GParamSpec* spec : own_properties(element.get())) {
      if ((spec->flags & G_PARAM_WRITABLE) == 0) continue;
      // Many of this encoder's properties read as what its speed preset decides, unless it has
      // none.
      if (name == "saliencyx264enc") {
        gst_util_set_object_arg(G_OBJECT(element.get()), "speed-preset",
                                g_str_equal(spec->name, "speed-preset") ? "medium" : "None");
        if (g_str_equal(spec->name, "analyse")) continue;  // At 0 it is libx264's own choice.
      }
      g_auto(GValue) value = G_VALUE_INIT;
      g_object_get_property(G_OBJECT(element.get()), spec->name, &value);
      EXPECT_TRUE(g_param_value_defaults(spec, &value)) << name << " " << spec->name;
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
      {"crop", "height", {"0", "160"}},
      {"crop", "layout", {"crop", "auto", "fit", "stack"}},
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
  // The source is as fast as it can be, and the sink takes 2 ms over each frame.
  Pipeline pipeline(
      "videotestsrc name=in num-buffers=200 ! video/x-raw,format=GRAY8,width=64,height=36 ! "
      "identity drop-allocation=true ! saliencyfeatures ! lcksvdsaliency async=always ! "
      "saliencyroi "
      "! saliencyoverlay ! saliencycrop look-ahead=100000000 ! identity sleep-time=2000 ! "
      "fakesink");
  struct Count {
    std::atomic<int> alive = 0;
    int most = 0;
  } count;
  gst_pad_add_probe(
      Owned<GstPad>(gst_element_get_static_pad(pipeline.element("in").get(), "src")).get(),
      GST_PAD_PROBE_TYPE_BUFFER,
      [](GstPad*, GstPadProbeInfo* info, gpointer data) {
        // A copy belongs to no pool, so it ends when the last element lets it go.
        const Owned<GstBuffer> pooled(gst_pad_probe_info_get_buffer(info));
        info->data = gst_buffer_copy_deep(pooled.get());
        gst_mini_object_weak_ref(
            GST_MINI_OBJECT(info->data),
            [](gpointer seen, GstMiniObject*) { --static_cast<Count*>(seen)->alive; }, data);
        auto& seen = *static_cast<Count*>(data);
        seen.most = std::max(seen.most, ++seen.alive);
        return GST_PAD_PROBE_OK;
      },
      &count, nullptr);
  EXPECT_EQ(pipeline.run(), "");
  // The three frames of the look-ahead, and the one that is arriving.
  EXPECT_EQ(count.most, 4);
  EXPECT_EQ(count.alive, 0);
}

}  // namespace
}  // namespace saliency::test
