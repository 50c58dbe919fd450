// SPDX-License-Identifier: LGPL-2.1-or-later

#include <gst/video/video.h>

#include "check/encoding.h"
#include "core/plane_math.h"

namespace saliency::test {
namespace {

// These need x264enc and a decoder, which not every distribution of GStreamer has.
class X264WithPeers : public testing::Test {
 protected:
  void SetUp() override {
    for (const char* name : {"x264enc", "avdec_h264"}) {
      if (!has_element(name)) GTEST_SKIP() << "no " << name;
    }
  }
};

std::vector<GParamSpec*> properties_of(const Pipeline& element) {
  guint count = 0;
  g_autofree GParamSpec** specs =
      g_object_class_list_properties(G_OBJECT_GET_CLASS(element.raw()), &count);
  return {specs, specs + count};
}

TEST_F(X264WithPeers, HasEveryPropertyOfX264encWithItsDefault) {
  const Pipeline ours("saliencyx264enc");
  for (GParamSpec* theirs : properties_of(Pipeline("x264enc"))) {
    GParamSpec* spec = g_object_class_find_property(G_OBJECT_GET_CLASS(ours.raw()), theirs->name);
    ASSERT_NE(spec, nullptr) << theirs->name;
    if (theirs->owner_type == GST_TYPE_OBJECT) continue;
    g_autofree char* text = gst_value_serialize(g_param_spec_get_default_value(theirs));
    g_auto(GValue) value = G_VALUE_INIT;
    ASSERT_TRUE(gst_value_deserialize(g_value_init(&value, spec->value_type), text)) << spec->name;
    EXPECT_TRUE(g_param_value_defaults(spec, &value)) << spec->name;
  }
}

TEST_F(X264WithPeers, WithoutStrengthEncodesAsX264enc) {
  for (const std::string properties :
       {"",
        "pass=qual quantizer=30 bitrate=900",
        "pass=quant quantizer=28",
        "pass=qual quantizer=0",
        "speed-preset=veryfast bframes=1 key-int-max=20",
        "tune=zerolatency vbv-buf-capacity=200",
        "speed-preset=slow bframes=0 tune=fastdecode+stillimage",
        "speed-preset=None",
        "speed-preset=None tune=fastdecode",
        "speed-preset=ultrafast",
        "psy-tune=animation",
        "psy-tune=psnr tune=zerolatency sliced-threads=false",
        "aud=false sps-id=3 byte-stream=true",
        "analyse=i4x4+p4x4 me=umh subme=9 trellis=false",
        "b-adapt=false b-pyramid=true weightb=false",
        "cabac=false dct8x8=false ref=5 noise-reduction=300",
        "intra-refresh=true key-int-max=4",
        "ip-factor=1.9 pb-factor=1.1 mb-tree=false rc-lookahead=3 sync-lookahead=0",
        "qp-min=25 qp-max=30 qp-step=1",
        "frame-packing=top-bottom insert-vui=false interlaced=true",
        "option-string=ref=2:bframes=5:keyint=44:deblock=-1,-1",
        "option-string=bframes=5:keyint=44:threads=3:bitrate=77:vbv-maxrate=99 bframes=2 "
        "key-int-max=9",
        "pass=qual option-string=crf=30"}) {
    const std::string theirs = stream_of("x264enc threads=1 " + properties, 6);
    const std::string ours = stream_of("saliencyx264enc strength=0 threads=1 " + properties, 6);
    EXPECT_EQ(options_in(ours), options_in(theirs)) << properties;
    EXPECT_NEAR(ours.size(), theirs.size(), 10) << properties;
  }
}

TEST_F(X264WithPeers, TheHotBlockGetsTheBitsInEachModeAndPreset) {
  for (const char* rate : {"pass=qual quantizer=28", "pass=cbr bitrate=1200"}) {
    for (const char* preset :
         {"ultrafast", "ultrafast tune=zerolatency", "superfast", "veryfast tune=zerolatency",
          "faster", "fast", "medium", "medium option-string=aq-mode=0", "medium psy-tune=psnr",
          "slow", "slower", "veryslow", "placebo"}) {
      const Planes errors = coding_errors(
          fmt::format("saliencyx264enc threads=1 {} speed-preset={} ! avdec_h264 max-threads=1",
                      rate, preset),
          hot_spot({8, 2, 1, 1}));
      EXPECT_EQ(errors.at(8, 2), moments(errors).lowest) << rate << " " << preset;
    }
  }
}

TEST_F(X264WithPeers, TwoPassesMeetTheBitrateAndFollowTheMap) {
  const Scratch scratch;
  const auto launch = [&](const char* pass) {
    return fmt::format(
        "saliencyx264enc threads=1 bitrate=900 vbv-buf-capacity=0 pass={} multipass-cache-file={}",
        pass, (scratch / "a:b").string());
  };
  EXPECT_TRUE(mentions(refusal_of(launch("pass2")), "stats file"));
  const Density map = hot_spot({8, 2, 1, 1});
  stream_of(launch("pass1"), 60, map);
  stream_of(launch("pass3"), 60, map);
  EXPECT_NEAR(stream_of(launch("pass2"), 60, map).size(), 2 * 900e3 / 8, 9000);
  const Planes errors = coding_errors(launch("pass2") + " ! avdec_h264 max-threads=1", map);
  EXPECT_EQ(errors.at(8, 2), moments(errors).lowest);

  Harness harness(launch("pass1"), coded_caps());
  harness.push(buffer_of(coded_caps(), flat(0)));
  harness.set_caps(caps_of("I420", {64, 48}));
  EXPECT_TRUE(mentions(harness.complaints(GST_MESSAGE_ERROR).at(0), "several passes"));
}

TEST_F(X264WithPeers, TakesGray) {
  EXPECT_EQ(
      Pipeline("videotestsrc num-buffers=3 ! video/x-raw,format=GRAY8,width=131,height=77 ! "
               "lcksvdsaliency ! saliencyx264enc ! h264parse ! "
               "video/x-h264,profile=high,chroma-format=4:0:0,width=131 ! avdec_h264 ! fakesink")
          .run(),
      "");
}

TEST(X264, RefusesSettingsUnderWhichAttentionCannotCount) {
  for (const auto& [properties, reason] :
       {std::pair{"pass=quant", "constant quantiser"},
        {"option-string=qp=20", "constant quantiser"},
        {"qp-min=30 qp-max=30", "constant quantiser"},
        {"option-string=qpmin=30:qpmax=30", "constant quantiser"},
        {"pass=qual quantizer=0", "lossless"},
        {"option-string=nope=1", "nope"}})
    EXPECT_TRUE(mentions(refusal_of(fmt::format("saliencyx264enc {}", properties)), reason));
}

TEST(X264, GivesAByteStreamIfAskedToAndDownstreamTakesOne) {
  for (const auto& [launch, start] :
       {std::pair{"byte-stream=true ! capsfilter caps=video/x-h264", 1},
        {"byte-stream=false ! capsfilter caps=video/x-h264", 2},
        {"byte-stream=true ! capsfilter caps=video/x-h264,stream-format=avc", 2}}) {
    Harness harness(fmt::format("saliencyx264enc tune=zerolatency {}", launch), coded_caps());
    // The last byte of a start code, or of the length of the first unit, a delimiter.
    EXPECT_EQ(bytes_of(harness.run(flat(0)).get()).at(3), start) << launch;
  }
}

TEST_F(X264WithPeers, NegotiatesProfileLevelAndFormatAndCarriesColour) {
  for (const std::string wanted : {"profile=constrained-baseline,stream-format=avc",
                                   "profile=main,level=(string)3.1,stream-format=byte-stream",
                                   "profile=high-10", "profile=high-4:2:2-intra", "profile=high"}) {
    Pipeline pipeline(
        "videotestsrc num-buffers=3 ! video/x-raw,colorimetry=1:3:5:1,pixel-aspect-ratio=4/3 ! "
        "saliencyx264enc ! video/x-h264," +
        wanted +
        " ! h264parse ! avdec_h264 ! video/x-raw,colorimetry=1:3:5:1,pixel-aspect-ratio=4/3 ! "
        "fakesink");
    EXPECT_EQ(pipeline.run(), "") << wanted;
  }
  EXPECT_TRUE(mentions(
      Pipeline("videotestsrc ! saliencyx264enc ! video/x-h264,level=(string)1 ! fakesink").run(),
      "level 1 does not allow"));
  EXPECT_EQ(
      Pipeline("videotestsrc num-buffers=3 ! video/x-raw,height=112,interlace-mode=interleaved ! "
               "lcksvdsaliency ! saliencyx264enc ! fakesink")
          .run(),
      "");
}

TEST(X264, GivesASinkThatTakesAnythingAByteStreamWithItsCaptions) {
  Harness harness("saliencyx264enc tune=zerolatency", coded_caps());
  gst_harness_set_sink_caps_str(harness.raw(), "ANY");
  harness.set_caps(caps_of("NV12", kCodedSize));
  Owned<GstBuffer> frame = buffer_of(caps_of("NV12", kCodedSize), flat(0));
  gst_buffer_add_video_caption_meta(frame.get(), GST_VIDEO_CAPTION_TYPE_CEA708_RAW,
                                    std::array<guint8, 3>{0xFC, 'H', 'i'}.data(), 3);
  const std::string packet = bytes_of(harness.run(std::move(frame)).get());
  EXPECT_EQ(packet.substr(0, 4), std::string("\0\0\0\1", 4));
  EXPECT_NE(packet.find("GA94\x03\x41\xFF\xFCHi\xFF"), std::string::npos);
}

TEST_F(X264WithPeers, KeepsTheFieldOrderOfEachFrame) {
  const std::string caps =
      caps_of("I420", kCodedSize, ",framerate=30/1,interlace-mode=interleaved");
  for (const bool top_first : {false, true}) {
    Harness harness("saliencyx264enc tune=zerolatency ! avdec_h264 max-threads=1", caps);
    Owned<GstBuffer> frame = buffer_of(caps, grain(1));
    if (top_first) GST_BUFFER_FLAG_SET(frame.get(), GST_VIDEO_BUFFER_FLAG_TFF);
    harness.push(std::move(frame));
    harness.finish();
    EXPECT_EQ(GST_BUFFER_FLAG_IS_SET(harness.pull().get(), GST_VIDEO_BUFFER_FLAG_TFF), top_first);
  }
  EXPECT_EQ(Pipeline("videotestsrc num-buffers=2 ! " + caps +
                     " ! saliencyx264enc ! video/x-h264,profile=constrained-baseline ! fakesink")
                .run(),
            "");
}

TEST(X264, AChangeOfFieldOrderFallsOnItsOwnFrame) {
  const std::string caps =
      caps_of("I420", kCodedSize, ",framerate=30/1,interlace-mode=interleaved");
  const auto first_packets = [&](int top_first_frames) {
    Harness harness("saliencyx264enc pass=qual threads=1 bframes=0 option-string=mbtree=0", caps);
    for (int i = 0; i < 12; ++i) {
      Owned<GstBuffer> frame = buffer_of(caps, grain(i));
      if (i < top_first_frames) GST_BUFFER_FLAG_SET(frame.get(), GST_VIDEO_BUFFER_FLAG_TFF);
      harness.push(std::move(frame));
    }
    harness.finish();
    std::string stream;
    for (int i = 0; i < 8; ++i) stream += bytes_of(harness.pull().get());
    return stream;
  };
  EXPECT_TRUE(first_packets(8) == first_packets(12));
  EXPECT_FALSE(first_packets(7) == first_packets(12));
}

TEST(X264, KeepsItsHeadersWhenItStartsAgainAtAnotherRate) {
  Harness harness("saliencyx264enc pass=qual tune=zerolatency", coded_caps());
  harness.run(flat(0.5F));
  const Owned<GstCaps> before(gst_pad_get_current_caps(harness.raw()->sinkpad));
  harness.set("quantizer", "30");
  harness.set("bitrate", "90000");
  harness.set("vbv-buf-capacity", "0");
  EXPECT_TRUE(is_key(harness.run(flat(0.5F))));
  EXPECT_TRUE(gst_caps_is_equal(
      before.get(), Owned<GstCaps>(gst_pad_get_current_caps(harness.raw()->sinkpad)).get()));
  const auto size_at = [&](const char* quantizer) {
    harness.set("quantizer", quantizer);
    for (int i = 0; i < 5; ++i) harness.run(grain(i));
    return gst_buffer_get_size(harness.run(grain(5)).get());
  };
  const size_t coarse = size_at("30");
  EXPECT_GT(size_at("15"), 2 * coarse);
}

TEST(X264, SettingEachPropertyToItsOwnValueChangesNothing) {
  for (const std::string launch : {"saliencyx264enc", "saliencyx264enc speed-preset=veryslow",
                                   "saliencyx264enc option-string=bframes=5:threads=1"}) {
    const Pipeline source(launch);
    guint bframes = 0;
    guint threads = 0;
    g_object_get(source.raw(), "bframes", &bframes, "threads", &threads, nullptr);
    EXPECT_EQ(
        options_in(stream_of(fmt::format("{} bframes={} threads={}", launch, bframes, threads), 1)),
        options_in(stream_of(launch, 1)));
  }
}

TEST(X264, ASavedPresetHoldsOnlyWhatWasSet) {
  const Pipeline source("saliencyx264enc speed-preset=slow subme=3");
  ASSERT_TRUE(gst_preset_save_preset(GST_PRESET(source.raw()), "saved by a test"));
  const Pipeline copy("saliencyx264enc");
  ASSERT_TRUE(gst_preset_load_preset(GST_PRESET(copy.raw()), "saved by a test"));
  gst_preset_delete_preset(GST_PRESET(copy.raw()), "saved by a test");
  gst_util_set_object_arg(G_OBJECT(copy.raw()), "speed-preset", "ultrafast");
  guint subme = 0;
  guint references = 0;
  g_object_get(copy.raw(), "subme", &subme, "ref", &references, nullptr);
  EXPECT_EQ(subme, 3);
  EXPECT_EQ(references, 1);
}

TEST(X264, ARateThatCannotBeTakenLeavesTheOldOne) {
  Harness harness("saliencyx264enc pass=qual tune=zerolatency strength=0", coded_caps());
  harness.run(flat(0));
  harness.set("quantizer", "0");
  EXPECT_EQ(encode(harness, 3).size(), 3);
  const auto warnings = harness.complaints(GST_MESSAGE_WARNING);
  ASSERT_EQ(warnings.size(), 1);
  EXPECT_TRUE(mentions(warnings[0], "lossless"));
}

TEST_F(X264WithPeers, ReportsTheLatencyOfX264enc) {
  Harness ours("saliencyx264enc threads=1", coded_caps());
  Harness theirs("x264enc threads=1", coded_caps());
  for (Harness* harness : {&ours, &theirs}) {
    gst_harness_set_live(harness->raw(), TRUE);
    encode(*harness, 1);
  }
  EXPECT_EQ(gst_harness_query_latency(ours.raw()), gst_harness_query_latency(theirs.raw()));
}

}  // namespace
}  // namespace saliency::test
