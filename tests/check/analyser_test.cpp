// SPDX-License-Identifier: LGPL-2.1-or-later

#include <cfenv>
#include <clocale>

#include "check/harness.h"
#include "core/files.h"
#include "core/plane_math.h"
#include "model/presets.h"

namespace saliency::test {
namespace {

constexpr Size kSize{320, 180};

std::string usual_caps() {
  return caps_of("NV12", kSize);
}

GstClockTime timestamp_of(GstBuffer* buffer) {
  GstSaliencyMapInfo info;
  return gst_buffer_get_saliency_map(buffer, &info) != nullptr ? info.timestamp
                                                               : GST_CLOCK_TIME_NONE;
}

int features_metas(GstBuffer* buffer) {
  return static_cast<int>(
      gst_buffer_get_n_meta(buffer, g_type_from_name("GstSaliencyFeaturesMetaAPI")));
}

TEST(Analyser, NeitherCopiesNorWritesNorKeepsASharedFrame) {
  for (const char* launch :
       {"lcksvdsaliency", "manifoldsaliency", "saliencyfeatures ! lcksvdsaliency ! saliencyroi",
        "lcksvdsaliency async=always"}) {
    Harness harness(launch, usual_caps());
    const Owned<GstBuffer> in = buffer_of(usual_caps(), landscape(1));
    GstMemory* memory = gst_buffer_peek_memory(in.get(), 0);
    GST_MINI_OBJECT_FLAG_SET(memory, GST_MEMORY_FLAG_READONLY);
    EXPECT_EQ(gst_buffer_peek_memory(harness.run(gst::share(in.get())).get(), 0), memory) << launch;
    EXPECT_EQ(GST_MINI_OBJECT_REFCOUNT_VALUE(in.get()) + GST_MINI_OBJECT_REFCOUNT_VALUE(memory), 2)
        << launch;
    EXPECT_FALSE(harness.map_of(in.get()));
  }
}

TEST(Analyser, TakesEveryFormat) {
  const Density expected = Harness("lcksvdsaliency", caps_of("Y444", kSize)).analyse(landscape(1));
  for (const PixelFormat& format : PixelFormat::all()) {
    const Density density =
        Harness("lcksvdsaliency", caps_of(std::string(format.name), kSize)).analyse(landscape(1));
    EXPECT_GT(correlation(density, expected), format.component_count == 1 ? 0.6 : 0.98)
        << format.name;
  }
}

TEST(Analyser, MapOutputShowsTheDensityAtAnySize) {
  for (const auto& [wanted, size] : {std::pair{"", kSize},
                                     {",width=161", {161, 91}},
                                     {",format=GRAY16_LE,width=50,height=70", {50, 70}}}) {
    Harness harness(
        fmt::format("lcksvdsaliency output=map ! capsfilter caps=video/x-raw{}", wanted),
        usual_caps());
    const Owned<GstBuffer> out = harness.run(landscape(1));
    const GstVideoInfo info = harness.out_info();
    ASSERT_EQ((Size{info.width, info.height}), size);
    const Density density = harness.map_of(out.get()).value_or(bumps({}));
    Planes expected;
    DensitySampler().sample(density, size, expected);
    const gst::MappedFrame picture(out.get(), info, GST_MAP_READ);
    const float white = picture.frame().layout.range(0).span;
    for_each_cell(size, [&](int x, int y) {
      ASSERT_NEAR(picture.frame().read(0, x, y),
                  expected.at(x, y) / density.display_range() * white, 0.6);
    });
    EXPECT_GT(density.display_range(), 4);
  }
}

TEST(Analyser, OutputMayChangeWhilePlaying) {
  for (const char* format : {"NV12", "GRAY8"}) {
    Harness harness("lcksvdsaliency", caps_of(format, kSize));
    const std::string picture = bytes_of(harness.run(landscape(1)).get());
    harness.set("output", "map");
    EXPECT_NE(bytes_of(harness.run(landscape(1)).get()), picture);
    EXPECT_EQ(harness.out_info().finfo->format, GST_VIDEO_FORMAT_GRAY8);
    harness.set("output", "meta");
    EXPECT_EQ(bytes_of(harness.run(landscape(1)).get()), picture);
  }
}

TEST(Analyser, FramesBetweenAnalysesShareTheLatestMap) {
  Harness harness("lcksvdsaliency interval=3", usual_caps());
  for (GstClockTime frame = 0; frame < 7; ++frame)
    EXPECT_EQ(timestamp_of(harness.run(landscape(1)).get()), frame / 3 * 3 * GST_SECOND / 30);
}

TEST(Analyser, EachPropertyHasAnEffect) {
  const auto second_map = [](const std::string& properties) {
    Harness harness("lcksvdsaliency " + properties, usual_caps());
    harness.analyse(with_dot(landscape(1), {0.3, 0.3}));
    Owned<GstBuffer> next = buffer_of(usual_caps(), with_dot(landscape(1), {0.33, 0.3}));
    gst_buffer_add_video_region_of_interest_meta(next.get(), "face", 250, 120, 30, 30);
    return harness.analyse(std::move(next));
  };
  const Density usual = second_map("");
  for (const char* change : {"model=fast", "center-bias=0", "smoothing=0", "interval=2"}) {
    EXPECT_GT(largest_difference(second_map(change).values, usual.values), 0.1) << change;
  }
  EXPECT_LT(distance(peak_of(second_map("roi-boost=0.6 smoothing=0")), {0.83, 0.75}), 0.03);
}

TEST(Analyser, AModelThatCannotLoadIsAnErrorAtStartAndAWarningLater) {
  const Scratch scratch;
  const std::string path = scratch / "cut.safetensors";
  write_file(path, preset_file("lcksvd/fast.safetensors").value_or("").substr(0, 9000));
  EXPECT_TRUE(
      mentions(Pipeline("videotestsrc ! lcksvdsaliency model=" + path + " ! fakesink").run(),
               "cut.safetensors: the file is truncated"));
  EXPECT_TRUE(
      mentions(Pipeline("videotestsrc ! manifoldsaliency model=lcksvd/fast ! fakesink").run(),
               "kind lcksvd"));

  Harness harness("lcksvdsaliency", usual_caps());
  const Size usual = harness.analyse(landscape(1)).values.size();
  harness.set("model", path);
  EXPECT_EQ(harness.complaints(GST_MESSAGE_WARNING).size(), 1);
  EXPECT_EQ(harness.analyse(landscape(1)).values.size(), usual);
  harness.set("model", "fast");
  EXPECT_NE(harness.analyse(landscape(1)).values.size(), usual);
}

TEST(Analyser, ABufferThatIsTooSmallIsAnError) {
  for (const bool padded : {false, true}) {
    Harness harness("lcksvdsaliency", usual_caps());
    Owned<GstBuffer> buffer = buffer_of(usual_caps(), flat(0), padded);
    gst_buffer_set_size(buffer.get(),
                        static_cast<gssize>(gst_buffer_get_size(buffer.get()) * 3 / 4));
    EXPECT_EQ(harness.push(std::move(buffer)), GST_FLOW_ERROR);
    EXPECT_EQ(harness.complaints(GST_MESSAGE_ERROR).size(), 1);
  }
}

TEST(Analyser, InTheBackgroundFramesPassAtOnceWithTheNewestMap) {
  Harness harness("lcksvdsaliency async=always", usual_caps());
  harness.timed = false;
  GstClockTime pts = 0;
  const auto next_age = [&] {
    Owned<GstBuffer> buffer = buffer_of(usual_caps(), flat(0.5F));
    GST_BUFFER_PTS(buffer.get()) = ++pts;
    return timestamp_of(harness.run(std::move(buffer)).get());
  };
  // A worker may win the race now and then, but some frame leaves before its own map is done.
  GstClockTime source = GST_CLOCK_TIME_NONE;
  while (!GST_CLOCK_TIME_IS_VALID(source) || (source == pts && pts < 200)) source = next_age();
  EXPECT_LT(source, pts);
  const GstClockTime flushed_at = pts;
  harness.flush();
  for (source = next_age(); !GST_CLOCK_TIME_IS_VALID(source);) source = next_age();
  EXPECT_GT(source, flushed_at);
}

TEST(Analyser, UnrelatedStillsGetTheirOwnMapsEvenWhenAsynchronous) {
  Harness harness("lcksvdsaliency async=always", caps_of("NV12", kSize, ",framerate=0/1"));
  harness.timed = false;
  harness.run(flat(0));
  EXPECT_LT(distance(peak_of(harness.analyse(with_dot(flat(0), {0.2, 0.3}))), {0.2, 0.3}), 0.05);
}

TEST(PaperModel, AutoGoesToTheBackgroundOnlyForALiveSource) {
  for (const bool live : {false, true}) {
    // At this rate no machine keeps up with the paper's model.
    Harness harness("lcksvdsaliency model=paper");
    gst_harness_set_live(harness.raw(), live);
    harness.set_caps(caps_of("NV12", kSize, ",framerate=1000/1"));
    int own_maps = 0;
    for (int frame = 0; frame < 3; ++frame) {
      const Owned<GstBuffer> out = harness.run(flat(0.5F));
      own_maps += timestamp_of(out.get()) == GST_BUFFER_PTS(out.get()) ? 1 : 0;
    }
    EXPECT_EQ(own_maps == 3, !live);
  }
}

TEST(Analyser, LeavesTheProcessAsItWas) {
  const auto threads = [] {
    return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
  };
  const auto before = threads();
  const std::string locale = std::setlocale(LC_ALL, nullptr);
  Harness harness(
      "saliencyfeatures ! lcksvdsaliency ! manifoldsaliency ! saliencyoverlay ! saliencyroi ! "
      "saliencycrop",
      usual_caps());
  harness.analyse(landscape(1));
  EXPECT_LE(threads(), before);
  EXPECT_EQ(std::setlocale(LC_ALL, nullptr), locale);
  EXPECT_EQ(std::fegetround(), FE_TONEAREST);
  const volatile float smallest = std::numeric_limits<float>::min();
  EXPECT_GT(smallest / 2, 0);  // Denormals are not flushed.
}

TEST(PaperModel, AndTheOthersGiveTheSameMapWithSharedFeatures) {
  for (const char* model : {"default", "fast", "paper"}) {
    Harness alone(fmt::format("lcksvdsaliency model={}", model), usual_caps());
    Harness shared(fmt::format("saliencyfeatures ! lcksvdsaliency model={}", model), usual_caps());
    for (const double x : {0.3, 0.32}) {
      const Painting painting = boxed(with_dot(landscape(2), {x, 0.5}), {0, 0.1, 1, 0.9});
      EXPECT_EQ(largest_difference(shared.analyse(painting).values, alone.analyse(painting).values),
                0)
          << model;
    }
  }
}

TEST(Features, AreUsedInPlaceOfThePixels) {
  Harness features("saliencyfeatures", usual_caps());
  Owned<GstBuffer> blanked = features.run(landscape(2));
  gst_buffer_memset(blanked.get(), 0, 128, gst_buffer_get_size(blanked.get()));
  const Density from_features =
      Harness("lcksvdsaliency", usual_caps()).analyse(gst::share(blanked.get()));
  EXPECT_EQ(
      largest_difference(from_features.values,
                         Harness("lcksvdsaliency", usual_caps()).analyse(landscape(2)).values),
      0);
  // Another model finds features that it does not need, and computes its own.
  EXPECT_LT(moments(Harness("lcksvdsaliency model=fast center-bias=0", usual_caps())
                        .analyse(std::move(blanked))
                        .values)
                .highest,
            1.01);
}

TEST(Features, FollowWhatTheAnalysersAskFor) {
  Harness harness("saliencyfeatures ! lcksvdsaliency ! lcksvdsaliency model=fast", usual_caps());
  EXPECT_EQ(features_metas(harness.run(landscape(1)).get()), 2);
  harness.set("model", "default");
  harness.run(landscape(1));
  EXPECT_EQ(features_metas(harness.run(landscape(1)).get()), 1);
}

TEST(Features, ShowTheChosenChannelAndScale) {
  const Painting red_dot = with_dot(flat(0.4F), {0.75, 0.25}, 0.03, {0.9F, 0.15F, 0.15F});
  std::set<std::string> pictures;
  for (const char* properties : {"channel=red-green-surround-2 scale=3",
                                 "channel=red-green-surround-2 scale=5", "channel=hog-texture-0"}) {
    Harness harness(std::string("saliencyfeatures output=map ") + properties, usual_caps());
    const std::string picture = bytes_of(harness.run(red_dot).get());
    EXPECT_GT(static_cast<uint8_t>(picture[45 * 320 + 234]),
              3 * static_cast<uint8_t>(picture[135 * 320 + 80]) + 10)
        << properties;
    pictures.insert(picture);
  }
  EXPECT_EQ(pictures.size(), 3);
}

}  // namespace
}  // namespace saliency::test
