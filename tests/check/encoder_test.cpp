// SPDX-License-Identifier: LGPL-2.1-or-later

// What holds for every encoder. Each is tested if it has been built.
#include <gst/video/video.h>

#include <cmath>

#include "check/encoding.h"

namespace saliency::test {
namespace {

// An encoder, and its properties for each kind of work.
struct Kind {
  const char* element;
  const char* decoder;
  const char* quality;                // Constant quality, with B-frames and look-ahead.
  const char* live;                   // With no delay and no key frames of its own.
  const char* constant;               // The same at 600 kbit/s.
  std::vector<const char*> bitrates;  // The properties that change that rate.
  const char* variable;               // A mean of 600 kbit/s.
  const char* unsteerable;            // A mode in which its library ignores offsets.
  bool steers_at_a_bitrate = true;
};

std::ostream& operator<<(std::ostream& out, const Kind& kind) {
  return out << kind.element;
}

class Encoder : public testing::TestWithParam<Kind> {
 protected:
  void SetUp() override {
    if (!has_element(GetParam().element)) GTEST_SKIP() << "it is not built";
  }
  static std::string with(const char* properties) {
    return fmt::format("{} {}", GetParam().element, properties);
  }
  static std::string steady() { return with(GetParam().quality); }
  static std::string live() { return with(GetParam().live); }
  static void set_bitrate(Harness& harness, int bitrate) {
    for (const char* name : GetParam().bitrates) harness.set(name, std::to_string(bitrate));
  }
};

// The decoders are not in every distribution of GStreamer.
class DecodedEncoder : public Encoder {
 protected:
  void SetUp() override {
    Encoder::SetUp();
    if (!has_element(GetParam().decoder)) GTEST_SKIP() << "no " << GetParam().decoder;
  }
  static std::string decoded(const std::string& launch) {
    return fmt::format("{} ! {}", launch, GetParam().decoder);
  }
};

auto kinds() {
  return testing::Values(
      Kind{"saliencyx264enc",
           "avdec_h264",
           "pass=qual quantizer=22 bitrate=90000 threads=1",
           "pass=qual tune=zerolatency speed-preset=ultrafast",
           "tune=zerolatency speed-preset=veryfast bitrate=600 option-string=scenecut=0",
           {"bitrate"},
           "bitrate=600 vbv-buf-capacity=0 threads=1 speed-preset=veryfast",
           "pass=quant"},
      Kind{"saliencyx265enc",
           "avdec_h265",
           "option-string=crf=22 speed-preset=veryfast tune=0",
           "option-string=crf=22 tune=zerolatency speed-preset=ultrafast",
           "tune=zerolatency speed-preset=ultrafast bitrate=600",
           {"bitrate"},
           "bitrate=600 speed-preset=ultrafast",
           "qp=30"},
      Kind{"saliencysvtav1enc",
           "av1dec",
           "crf=25 parameters-string=enable-tf=0",
           "parameters-string=pred-struct=1",
           "strength=0 target-bitrate=600 max-bitrate=600 intra-period-length=-1",
           {"target-bitrate", "max-bitrate"},
           "strength=0 target-bitrate=600",
           "target-bitrate=600",
           false});
}

INSTANTIATE_TEST_SUITE_P(Each, Encoder, kinds(), testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Each, DecodedEncoder, kinds(), testing::PrintToStringParamName());

// Whole blocks of AV1, in blocks of 16 pixels.
constexpr Rect kHot{8, 0, 4, 4};
constexpr Rect kCold{0, 4, 4, 4};

// By how many decibels the error in some blocks is above the plain encoder's.
double loss_in(const Rect& blocks, const Planes& errors, const Planes& plain) {
  double ours = 0;
  double theirs = 0;
  for_each_cell(blocks.size(), [&](int x, int y) {
    ours += errors.at(blocks.x + x, blocks.y + y);
    theirs += plain.at(blocks.x + x, blocks.y + y);
  });
  return 10 * std::log10(ours / theirs);
}

Owned<GstCaps> caps_from(const Harness& harness) {
  return Owned<GstCaps>(gst_pad_get_current_caps(harness.raw()->sinkpad));
}

void start_segment(const Harness& harness, GstClockTime start, GstClockTime base) {
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  segment.start = start;
  segment.base = base;
  gst_harness_push_event(harness.raw(), gst_event_new_segment(&segment));
}

void ask_for_key(const Harness& harness) {
  gst_harness_push_upstream_event(
      harness.raw(), gst_video_event_new_upstream_force_key_unit(GST_CLOCK_TIME_NONE, TRUE, 1));
}

TEST_P(Encoder, AFlatMapOrNoStrengthChangesNothing) {
  const std::string plain = stream_of(steady() + " strength=0", 6);
  EXPECT_TRUE(stream_of(steady(), 6, bumps({})) == plain);
  EXPECT_TRUE(stream_of(steady() + " strength=0", 6, hot_spot(kHot)) == plain);
}

TEST_P(DecodedEncoder, KeepsTheQualityWherePeopleLookInFewerBits) {
  const Planes plain = coding_errors(decoded(steady() + " strength=0"), {});
  const Planes errors = coding_errors(decoded(steady()), hot_spot(kHot));
  EXPECT_NEAR(loss_in(kHot, errors, plain), 0, 1);
  EXPECT_GT(loss_in(kCold, errors, plain), 2);
  EXPECT_LT(stream_of(steady(), 4, hot_spot(kHot)).size(), 0.75 * stream_of(steady(), 4).size());
}

TEST_P(DecodedEncoder, AtABitrateMovesTheBitsToWherePeopleLook) {
  if (!GetParam().steers_at_a_bitrate) GTEST_SKIP() << "its library cannot";
  for (const std::string& launch : {with(GetParam().constant), with(GetParam().variable)}) {
    const Planes plain = coding_errors(decoded(launch + " strength=0"), {});
    const Planes errors = coding_errors(decoded(launch), hot_spot(kHot));
    EXPECT_LT(loss_in(kHot, errors, plain), loss_in(kCold, errors, plain) - 1) << launch;
  }
}

TEST_P(DecodedEncoder, CodesTextAndFacesNoWorseThanThePlainEncoder) {
  constexpr Rect kLine{1, 5, 2, 1};
  const Planes plain = coding_errors(decoded(steady() + " strength=0"), {});
  for (const Label label : {kFaces, kText}) {
    Density map = hot_spot(kHot);
    Planes& chances = map.labels[label] = map.values;
    chances.fill(0);
    for (int x = 0; x < kLine.width; ++x) chances.at(kLine.x + x, kLine.y) = 1;
    EXPECT_LT(loss_in(kLine, coding_errors(decoded(steady() + " strength=2"), map), plain), 1);
  }
}

TEST_P(DecodedEncoder, CarriesColourDepthAndSizesThatFillNoBlock) {
  for (const char* format : {"I420", "I420_10LE"}) {
    const std::string caps =
        fmt::format("video/x-raw,format={},width=202,height=74,colorimetry=1:3:5:1", format);
    EXPECT_EQ(
        Pipeline(
            fmt::format("videotestsrc num-buffers=3 ! {0} ! lcksvdsaliency ! {1} ! {0} ! fakesink",
                        caps, decoded(steady())))
            .run(),
        "")
        << format;
  }
}

TEST_P(Encoder, StrengthMayRiseFromZeroWhilePlaying) {
  const auto last_packet = [&](const Density& map) {
    Harness other(live() + " strength=0", coded_caps());
    other.run(grain(0));
    other.set("strength", "1");
    return bytes_of(encode(other, 3, map).back().get());
  };
  EXPECT_FALSE(last_packet(hot_spot(kHot)) == last_packet(hot_spot(kCold)));
}

TEST_P(Encoder, GivesEachFramesPixelsBackAtOnceAndPassesItsMetasOn) {
  Harness harness(steady(), coded_caps());
  const Owned<GstBuffer> frame = buffer_of(coded_caps(), grain(0));
  Owned<GstBuffer> sent = gst::shallow_copy(frame.get());
  const Owned<GstCaps> clock(gst_caps_new_empty_simple("timestamp/x-ntp"));
  gst_buffer_add_reference_timestamp_meta(sent.get(), clock.get(), 7, GST_CLOCK_TIME_NONE);
  harness.push(std::move(sent));
  EXPECT_EQ(GST_MINI_OBJECT_REFCOUNT_VALUE(gst_buffer_peek_memory(frame.get(), 0)), 1);
  EXPECT_NE(gst_buffer_get_reference_timestamp_meta(encode(harness, 0).at(0).get(), nullptr),
            nullptr);
}

TEST_P(Encoder, EndsASegmentBeforeTheNextAndKeepsItsHeaders) {
  Harness harness(steady(), coded_caps());
  for (int i = 0; i < 6; ++i) harness.push(buffer_of(coded_caps(), flat(0.5F)));
  start_segment(harness, 10 * GST_SECOND, GST_SECOND / 5);
  EXPECT_EQ(gst_harness_buffers_in_queue(harness.raw()), 6);
  const Owned<GstCaps> before = caps_from(harness);
  harness.frames = 300;
  EXPECT_EQ(encode(harness, 6).size(), 12);
  EXPECT_TRUE(gst_caps_is_equal(before.get(), caps_from(harness).get()));
}

TEST_P(Encoder, GoesOnThroughASegmentThatOnlyStartsALittleEarlier) {
  Harness harness(steady(), coded_caps());
  harness.frames = 1;
  start_segment(harness, GST_SECOND / 30, 0);
  harness.push(buffer_of(coded_caps(), flat(0.5F)));
  start_segment(harness, 0, 0);
  const auto packets = encode(harness, 9);
  ASSERT_EQ(packets.size(), 10);
  for (size_t i = 1; i < packets.size(); ++i)
    EXPECT_GT(GST_BUFFER_DTS(packets[i].get()), GST_BUFFER_DTS(packets[i - 1].get()));
}

TEST_P(Encoder, JitterAndMissingTimestampsCostNoKeyFrames) {
  Harness harness(steady(), coded_caps());
  harness.timed = false;
  for (int i = 0; i < 30; ++i) {
    Owned<GstBuffer> frame = buffer_of(coded_caps(), flat(0.5F));
    if (i % 4 != 3)
      GST_BUFFER_PTS(frame.get()) = i * GST_SECOND / 30 - (i % 4 == 2 ? 40 * GST_MSECOND : 0);
    ASSERT_EQ(harness.push(std::move(frame)), GST_FLOW_OK);
  }
  const auto packets = encode(harness, 0);
  EXPECT_EQ(packets.size(), 30);
  EXPECT_EQ(std::ranges::count_if(packets, is_key), 1);
}

TEST_P(Encoder, ReportsALatencyThatItKeepsAndOrdersTimestamps) {
  Harness harness(steady(), coded_caps());
  gst_harness_set_live(harness.raw(), TRUE);
  harness.push(buffer_of(coded_caps(), flat(0.5F)));
  const auto delay = static_cast<int>(gst_harness_query_latency(harness.raw()) * 30 / GST_SECOND);
  EXPECT_GT(delay, 10);
  // An encoder with threads of its own hands over what they have done at the next frame.
  constexpr int kFramesOfGrace = 1;
  for (int i = 0; i < delay + kFramesOfGrace; ++i) {
    if (i >= delay) g_usleep(G_USEC_PER_SEC / 2);
    harness.push(buffer_of(coded_caps(), flat(0.5F)));
  }
  EXPECT_GT(gst_harness_buffers_in_queue(harness.raw()), 0);
  const auto packets = encode(harness, 0);
  ASSERT_EQ(packets.size(), 1 + delay + kFramesOfGrace);
  for (size_t i = 1; i < packets.size(); ++i) {
    EXPECT_GT(GST_BUFFER_DTS(packets[i].get()), GST_BUFFER_DTS(packets[i - 1].get()));
    EXPECT_LE(GST_BUFFER_DTS(packets[i].get()), GST_BUFFER_PTS(packets[i].get()));
  }
}

TEST_P(Encoder, FollowsAChangeOfBitrateWithTheSameHeaders) {
  Harness harness(with(GetParam().constant), coded_caps());
  const Density density = bumps({{{0.3, 0.3}, 1}});
  const auto kilobits_a_second = [&] {
    double bits = 0;
    for (int i = 0; i < 120; ++i) {
      const Owned<GstBuffer> packet =
          harness.run(with_map(buffer_of(coded_caps(), grain(i)), density, kCodedSize));
      bits += i < 60 ? 0 : 8.0 * static_cast<double>(gst_buffer_get_size(packet.get()));
    }
    return bits / 2000;
  };
  EXPECT_NEAR(kilobits_a_second(), 600, 120);
  const Owned<GstCaps> caps = caps_from(harness);
  for (const int bitrate : {300, 1000}) {
    set_bitrate(harness, bitrate);
    EXPECT_NEAR(kilobits_a_second(), bitrate, 0.2 * bitrate);
    // Muxers such as matroskamux stop at new headers.
    EXPECT_TRUE(gst_caps_is_equal(caps.get(), caps_from(harness).get()));
  }
}

TEST_P(Encoder, DecodingTimesRiseThroughQuickChangesOfRate) {
  Harness harness(with(GetParam().variable), coded_caps());
  for (int i = 0; i < 12; ++i) {
    if (i == 5 || i == 6) harness.set(GetParam().bitrates[0], std::to_string(200 * i));
    harness.push(buffer_of(coded_caps(), flat(0.5F)));
  }
  const auto packets = encode(harness, 0);
  ASSERT_EQ(packets.size(), 12);
  for (size_t i = 1; i < packets.size(); ++i) {
    EXPECT_GT(GST_BUFFER_DTS(packets[i].get()), GST_BUFFER_DTS(packets[i - 1].get()));
    EXPECT_LE(GST_BUFFER_DTS(packets[i].get()), GST_BUFFER_PTS(packets[i].get()));
  }
}

TEST_P(Encoder, AStrengthThatCannotBeTakenWhilePlayingIsOnlyWarnedOf) {
  Harness harness(with(GetParam().unsteerable) + " strength=0", coded_caps());
  harness.push(buffer_of(coded_caps(), flat(0.5F)));
  harness.set("strength", "1");
  EXPECT_EQ(encode(harness, 3, hot_spot(kHot)).size(), 4);
  const auto warnings = harness.complaints(GST_MESSAGE_WARNING);
  ASSERT_EQ(warnings.size(), 1);
  EXPECT_TRUE(mentions(warnings[0], "by attention"));
}

TEST_P(Encoder, PutsAKeyFrameWhereItIsAskedForInEachMode) {
  for (const std::string& launch :
       {steady(), live(), with(GetParam().constant), with(GetParam().variable)}) {
    Harness harness(launch, coded_caps());
    for (int i = 0; i < 12; ++i) {
      if (i == 7) ask_for_key(harness);
      harness.push(buffer_of(coded_caps(), flat(0.5F)));
    }
    std::vector<uint64_t> keys;
    const auto packets = encode(harness, 0);
    for (const auto& packet : packets) {
      const GstClockTime since = GST_BUFFER_PTS(packet.get()) - GST_BUFFER_PTS(packets[0].get());
      if (is_key(packet)) keys.push_back(gst_util_uint64_scale_round(since, 30, GST_SECOND));
    }
    EXPECT_EQ(packets.size(), 12) << launch;
    EXPECT_EQ(keys, (std::vector<uint64_t>{0, 7})) << launch;
  }
}

TEST_P(Encoder, StartsAgainAtNewCapsAndAtAFlush) {
  Harness harness(live(), coded_caps());
  const auto next_is_key = [&] { return is_key(harness.run(flat(0.5F))); };
  EXPECT_TRUE(next_is_key());
  EXPECT_FALSE(next_is_key());
  harness.set_caps(caps_of("I420_10LE", {96, 64}));
  EXPECT_TRUE(next_is_key());
  EXPECT_EQ(field(gst_caps_get_structure(caps_from(harness).get(), 0), "width"), 96);
  harness.flush();
  harness.frames = 0;
  EXPECT_TRUE(next_is_key());
  EXPECT_FALSE(next_is_key());
}

TEST_P(Encoder, DropsWhatItHoldsAtAFlushAndDrainsItAtNewCaps) {
  Harness harness(steady(), coded_caps());
  for (int i = 0; i < 5; ++i) harness.push(buffer_of(coded_caps(), grain(i)));
  harness.flush();
  harness.frames = 0;
  for (int i = 0; i < 3; ++i) harness.push(buffer_of(coded_caps(), grain(i)));
  harness.set_caps(caps_of("I420", {96, 64}));
  EXPECT_EQ(gst_harness_buffers_in_queue(harness.raw()), 3);
}

}  // namespace
}  // namespace saliency::test
