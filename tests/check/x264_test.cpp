// SPDX-License-Identifier: LGPL-2.1-or-later

#include <gst/video/video.h>

#include <cmath>

#include "check/harness.h"

namespace saliency::test {
namespace {

constexpr Size kSize{192, 128};

std::string usual_caps() {
  return caps_of("I420", kSize);
}

Painting grain(int seed) {
  return [dice = Dice(seed)](double, double) mutable { return flat(dice.real(0.3F, 0.7F))(0, 0); };
}

// Encodes grain, with a map on each frame if one is given.
std::vector<Owned<GstBuffer>> encode(Harness& harness, int frames,
                                     const std::optional<Density>& density = {}) {
  for (int i = 0; i < frames; ++i) {
    Owned<GstBuffer> frame = buffer_of(usual_caps(), grain(i));
    EXPECT_EQ(
        harness.push(density ? with_map(std::move(frame), *density, kSize) : std::move(frame)),
        GST_FLOW_OK);
  }
  harness.finish();
  std::vector<Owned<GstBuffer>> packets;
  while (Owned<GstBuffer> packet = harness.pull()) packets.push_back(std::move(packet));
  return packets;
}

std::string stream_of(const std::string& encoder, int frames,
                      const std::optional<Density>& density = {}) {
  Harness harness(encoder + " ! capsfilter caps=video/x-h264,stream-format=byte-stream",
                  usual_caps());
  std::string stream;
  for (const auto& packet : encode(harness, frames, density)) stream += bytes_of(packet.get());
  return stream;
}

std::string options_in(const std::string& stream) {
  const size_t start = stream.find("options: ");
  return start == std::string::npos ? "none"
                                    : stream.substr(start, stream.find('\0', start) - start);
}

// These need x264enc and a decoder, which not every distribution of GStreamer has.
class X264WithPeers : public testing::Test {
 protected:
  void SetUp() override {
    for (const char* name : {"x264enc", "avdec_h264"}) {
      if (!Owned<GstElementFactory>(gst_element_factory_find(name))) GTEST_SKIP() << "no " << name;
    }
  }
};

TEST_F(X264WithPeers, WritesTheSameOptionsAsX264enc) {
  for (const std::string properties :
       {"", "pass=qual quantizer=30 bitrate=900",
        "speed-preset=veryfast bframes=1 key-int-max=20 threads=2",
        "tune=zerolatency vbv-buf-capacity=200",
        "speed-preset=slow bframes=0 tune=fastdecode+stillimage", "speed-preset=None",
        "option-string=ref=2:bframes=5:keyint=44:deblock=-1,-1",
        "option-string=bframes=5:keyint=44:threads=3:bitrate=77:vbv-maxrate=99 bframes=2 "
        "key-int-max=9",
        "pass=qual option-string=crf=30"}) {
    EXPECT_EQ(options_in(stream_of("saliencyx264enc " + properties, 1)),
              options_in(stream_of("x264enc " + properties, 1)))
        << properties;
  }
  std::string theirs = options_in(stream_of("x264enc speed-preset=ultrafast", 1));
  EXPECT_EQ(options_in(stream_of("saliencyx264enc speed-preset=ultrafast", 1)),
            theirs.replace(theirs.find("aq=0"), 4, "aq=1:0.00"));
}

TEST_F(X264WithPeers, EncodesAsX264encWithoutStrengthOrWithAFlatMap) {
  const std::string properties = " pass=qual threads=1 speed-preset=veryfast";
  const auto theirs = static_cast<double>(stream_of("x264enc" + properties, 8).size());
  EXPECT_NEAR(
      stream_of("saliencyx264enc strength=0" + properties, 8, bumps({{{0.3, 0.3}, 1}})).size(),
      theirs, 20);
  EXPECT_NEAR(stream_of("saliencyx264enc" + properties, 8, bumps({})).size(), theirs, 20);
}

TEST_F(X264WithPeers, TheHotBlockGetsTheBitsInEachModeAndPreset) {
  Density hot{Planes({12, 8})};
  hot.values.fill(0.5F);
  hot.values.at(8, 2) = 48.5F;
  for (const char* rate : {"pass=qual quantizer=32", "pass=cbr bitrate=1200"}) {
    for (const char* preset :
         {"ultrafast", "ultrafast tune=zerolatency", "superfast", "veryfast tune=zerolatency",
          "faster", "fast", "medium", "medium option-string=aq-mode=0", "slow", "slower",
          "veryslow", "placebo"}) {
      Harness harness(
          fmt::format("saliencyx264enc threads=1 {} speed-preset={} ! avdec_h264 max-threads=1",
                      rate, preset),
          usual_caps());
      const auto decoded = encode(harness, 4, hot);
      ASSERT_EQ(decoded.size(), 4);
      std::array<double, 96> errors{};
      for (int i = 0; i < 4; ++i) {
        const std::string original = bytes_of(buffer_of(usual_caps(), grain(i)).get());
        const gst::MappedFrame back(decoded[i].get(), harness.out_info(), GST_MAP_READ);
        for_each_cell(kSize, [&](int x, int y) {
          errors[y / 16 * 12 + x / 16] += std::pow(
              back.frame().read(0, x, y) - static_cast<uint8_t>(original[y * kSize.width + x]), 2);
        });
      }
      EXPECT_EQ(std::ranges::min_element(errors) - errors.begin(), 2 * 12 + 8)
          << rate << " " << preset;
    }
  }
}

TEST(X264, RefusesSettingsUnderWhichAttentionCannotCount) {
  for (const auto& [properties, reason] : {std::pair{"pass=quant", "constant quantiser"},
                                           {"option-string=qp=20", "constant quantiser"},
                                           {"pass=qual quantizer=0", "lossless"},
                                           {"pass=pass1", "several passes"},
                                           {"option-string=nope=1", "nope"}}) {
    EXPECT_TRUE(mentions(
        Pipeline(fmt::format("videotestsrc ! saliencyx264enc {} ! fakesink", properties)).run(),
        reason));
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
  Harness harness("saliencyx264enc tune=zerolatency", usual_caps());
  gst_harness_set_sink_caps_str(harness.raw(), "ANY");
  harness.set_caps(caps_of("NV12", kSize));
  Owned<GstBuffer> frame = buffer_of(caps_of("NV12", kSize), flat(0));
  gst_buffer_add_video_caption_meta(frame.get(), GST_VIDEO_CAPTION_TYPE_CEA708_RAW,
                                    std::array<guint8, 3>{0xFC, 'H', 'i'}.data(), 3);
  const std::string packet = bytes_of(harness.run(std::move(frame)).get());
  EXPECT_EQ(packet.substr(0, 4), std::string("\0\0\0\1", 4));
  EXPECT_NE(packet.find("GA94\x03\x41\xFF\xFCHi\xFF"), std::string::npos);
}

TEST(X264, AsksUpstreamForTheBuffersThatItHolds) {
  const auto least_buffers = [](const char* encoder) {
    const Harness harness(encoder, usual_caps());
    const Owned<GstQuery> query(gst_query_new_allocation(
        Owned<GstCaps>(gst_caps_from_string(usual_caps().c_str())).get(), TRUE));
    guint least = 0;
    if (gst_pad_peer_query(harness.raw()->srcpad, query.get()))
      gst_query_parse_nth_allocation_pool(query.get(), 0, nullptr, nullptr, &least, nullptr);
    return least;
  };
  EXPECT_GT(least_buffers("saliencyx264enc"), 40);
  EXPECT_GT(least_buffers("saliencycrop look-ahead=1000000000"), 30);
}

TEST_F(X264WithPeers, KeepsTheFieldOrderOfEachFrame) {
  const std::string caps = caps_of("I420", kSize, ",framerate=30/1,interlace-mode=interleaved");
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
  const std::string caps = caps_of("I420", kSize, ",framerate=30/1,interlace-mode=interleaved");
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

void start_segment(const Harness& harness, GstClockTime start, GstClockTime base) {
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  segment.start = start;
  segment.base = base;
  gst_harness_push_event(harness.raw(), gst_event_new_segment(&segment));
}

TEST(X264, EndsASegmentBeforeTheNextAndKeepsItsHeaders) {
  Harness harness("saliencyx264enc pass=qual threads=1", usual_caps());
  for (int i = 0; i < 6; ++i) harness.push(buffer_of(usual_caps(), flat(0.5F)));
  harness.set("quantizer", "30");
  harness.set("bitrate", "90000");
  start_segment(harness, 10 * GST_SECOND, GST_SECOND / 5);
  EXPECT_EQ(gst_harness_buffers_in_queue(harness.raw()), 6);
  const Owned<GstCaps> before(gst_pad_get_current_caps(harness.raw()->sinkpad));
  harness.frames = 300;
  EXPECT_EQ(encode(harness, 6).size(), 12);
  EXPECT_TRUE(gst_caps_is_equal(
      before.get(), Owned<GstCaps>(gst_pad_get_current_caps(harness.raw()->sinkpad)).get()));
}

TEST(X264, GoesOnThroughASegmentThatOnlyStartsALittleEarlier) {
  Harness harness("saliencyx264enc threads=1", usual_caps());
  harness.frames = 1;
  start_segment(harness, GST_SECOND / 30, 0);
  harness.push(buffer_of(usual_caps(), flat(0.5F)));
  start_segment(harness, 0, 0);
  const auto packets = encode(harness, 9);
  ASSERT_EQ(packets.size(), 10);
  for (size_t i = 1; i < packets.size(); ++i)
    EXPECT_GT(GST_BUFFER_DTS(packets[i].get()), GST_BUFFER_DTS(packets[i - 1].get()));
}

TEST(X264, JitterAndMissingTimestampsCostNoKeyFrames) {
  Harness harness("saliencyx264enc threads=1", usual_caps());
  harness.timed = false;
  for (int i = 0; i < 30; ++i) {
    Owned<GstBuffer> frame = buffer_of(usual_caps(), flat(0.5F));
    if (i % 4 != 3)
      GST_BUFFER_PTS(frame.get()) = i * GST_SECOND / 30 - (i % 4 == 2 ? 40 * GST_MSECOND : 0);
    ASSERT_EQ(harness.push(std::move(frame)), GST_FLOW_OK);
  }
  const auto packets = encode(harness, 0);
  EXPECT_EQ(packets.size(), 30);
  EXPECT_EQ(std::ranges::count_if(packets,
                                  [](const auto& packet) {
                                    return !GST_BUFFER_FLAG_IS_SET(packet.get(),
                                                                   GST_BUFFER_FLAG_DELTA_UNIT);
                                  }),
            1);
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

TEST(X264, ARateThatCannotBeTakenLeavesTheOldOne) {
  Harness harness("saliencyx264enc pass=qual tune=zerolatency strength=0", usual_caps());
  harness.run(flat(0));
  harness.set("quantizer", "0");
  EXPECT_EQ(encode(harness, 3).size(), 3);
  const auto warnings = harness.complaints(GST_MESSAGE_WARNING);
  ASSERT_EQ(warnings.size(), 1);
  EXPECT_TRUE(mentions(warnings[0], "lossless"));
}

TEST_F(X264WithPeers, ReportsLatencyAndOrdersTimestamps) {
  Harness ours("saliencyx264enc threads=1", usual_caps());
  Harness theirs("x264enc threads=1", usual_caps());
  for (const Harness* harness : {&ours, &theirs}) gst_harness_set_live(harness->raw(), TRUE);
  const auto packets = encode(ours, 12);
  encode(theirs, 1);
  EXPECT_EQ(gst_harness_query_latency(ours.raw()), gst_harness_query_latency(theirs.raw()));
  EXPECT_GT(gst_harness_query_latency(ours.raw()), GST_SECOND);
  ASSERT_EQ(packets.size(), 12);
  for (size_t i = 1; i < packets.size(); ++i) {
    EXPECT_GT(GST_BUFFER_DTS(packets[i].get()), GST_BUFFER_DTS(packets[i - 1].get()));
    EXPECT_LE(GST_BUFFER_DTS(packets[i].get()), GST_BUFFER_PTS(packets[i].get()));
  }
}

TEST(X264, TakesKeyUnitRequestsBitrateChangesNewCapsAndFlushes) {
  Harness harness(
      "saliencyx264enc tune=zerolatency speed-preset=veryfast bitrate=600 option-string=scenecut=0",
      usual_caps());
  const Density density = bumps({{{0.3, 0.3}, 1}});
  const auto kilobits_a_second = [&] {
    double bits = 0;
    for (int i = 0; i < 90; ++i) {
      const Owned<GstBuffer> packet =
          harness.run(with_map(buffer_of(usual_caps(), grain(i)), density, kSize));
      bits += i < 30 ? 0 : 8.0 * static_cast<double>(gst_buffer_get_size(packet.get()));
    }
    return bits / 2000;
  };
  EXPECT_NEAR(kilobits_a_second(), 600, 60);
  harness.set("bitrate", "300");
  EXPECT_NEAR(kilobits_a_second(), 300, 30);
  const Owned<GstCaps> caps(gst_pad_get_current_caps(harness.raw()->sinkpad));
  harness.set("vbv-buf-capacity", "0");
  for (const int bitrate : {1500, 450}) {
    harness.set("bitrate", std::to_string(bitrate));
    EXPECT_NEAR(kilobits_a_second(), bitrate, 0.2 * bitrate);
    // Muxers such as matroskamux stop at new headers.
    EXPECT_TRUE(gst_caps_is_equal(
        caps.get(), Owned<GstCaps>(gst_pad_get_current_caps(harness.raw()->sinkpad)).get()));
  }

  const auto next_is_key = [&] {
    return !GST_BUFFER_FLAG_IS_SET(harness.run(flat(0.5F)).get(), GST_BUFFER_FLAG_DELTA_UNIT);
  };
  EXPECT_FALSE(next_is_key());
  gst_harness_push_upstream_event(
      harness.raw(), gst_video_event_new_upstream_force_key_unit(GST_CLOCK_TIME_NONE, TRUE, 1));
  EXPECT_TRUE(next_is_key());
  harness.set_caps(caps_of("NV12", {64, 48}));
  EXPECT_TRUE(next_is_key());
  harness.flush();
  harness.frames = 0;
  EXPECT_TRUE(next_is_key());
  EXPECT_FALSE(next_is_key());
}

}  // namespace
}  // namespace saliency::test
