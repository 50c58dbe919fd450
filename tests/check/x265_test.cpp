// SPDX-License-Identifier: LGPL-2.1-or-later

#include "check/encoding.h"
#include "core/plane_math.h"

namespace saliency::test {
namespace {

// These need x265enc and a decoder, which not every distribution of GStreamer has.
class X265EncoderWithPeers : public testing::Test {
 protected:
  void SetUp() override {
    for (const char* name : {"x265enc", "avdec_h265"}) {
      if (!has_element(name)) GTEST_SKIP() << "no " << name;
    }
  }
};

TEST_F(X265EncoderWithPeers, WithoutStrengthEncodesAsX265enc) {
  for (const std::string properties :
       {"", "bitrate=300 speed-preset=veryfast key-int-max=3", "qp=30 tune=psnr",
        "speed-preset=ultrafast tune=zerolatency",
        "option-string=crf=24:aq-mode=1:bframes=0 tune=grain",
        "option-string=keyint=2 key-int-max=9 speed-preset=superfast"}) {
    const std::string theirs = stream_of("x265enc " + properties, 6);
    const std::string ours = stream_of("saliencyx265enc strength=0 " + properties, 6);
    EXPECT_EQ(options_in(ours), options_in(theirs)) << properties;
    EXPECT_NEAR(ours.size(), theirs.size(), 0.005 * static_cast<double>(theirs.size()))
        << properties;
  }
}

TEST_F(X265EncoderWithPeers, TheHotGroupGetsTheBitsInEachLayoutOfGroups) {
  for (const char* options : {" speed-preset=ultrafast", " speed-preset=ultrafast tune=zerolatency",
                              " tune=psnr", " speed-preset=slow", ":qg-size=8", ":qg-size=16",
                              ":min-cu-size=32", ":aq-mode=0:cutree=0"}) {
    const Planes errors =
        coding_errors(fmt::format("saliencyx265enc option-string=crf=22{} ! avdec_h265", options),
                      hot_spot({8, 2, 2, 2}));
    EXPECT_EQ(std::min({errors.at(8, 2), errors.at(9, 2), errors.at(8, 3), errors.at(9, 3)}),
              moments(errors).lowest)
        << options;
  }
}

TEST_F(X265EncoderWithPeers, NegotiatesProfilesAndTakesSmallFrames) {
  for (const auto& [raw, profile] : {std::pair{"I420,width=16,height=16", "main"},
                                     {"I420,width=62,height=34", "main-10"},
                                     {"Y42B", "main-422-10"},
                                     {"Y444_12LE", "main-444-12"},
                                     {"I420", "main-intra"}}) {
    EXPECT_EQ(
        Pipeline(
            fmt::format("videotestsrc num-buffers=2 ! video/x-raw,format={} ! saliencyx265enc "
                        "speed-preset=veryfast ! video/x-h265,profile={} ! avdec_h265 ! fakesink",
                        raw, profile))
            .run(),
        "")
        << raw;
  }
}

TEST(X265Encoder, RefusesSettingsUnderWhichAttentionCannotCount) {
  for (const auto& [properties, reason] : {std::pair{"qp=30", "constant quantiser"},
                                           {"option-string=qp=20", "constant quantiser"},
                                           {"option-string=lossless=1", "lossless"},
                                           {"option-string=hevc-aq=1", "hevc-aq"},
                                           {"option-string=nope=1", "nope"}})
    EXPECT_TRUE(mentions(refusal_of(fmt::format("saliencyx265enc {}", properties)), reason));
}

TEST(X265Encoder, AKeyFrameThatIsAskedForHasTheParameterSets) {
  Harness harness("saliencyx265enc tune=zerolatency", coded_caps());
  const std::string video_parameter_set("\0\0\1\x40\1", 5);
  harness.run(flat(0));
  EXPECT_EQ(bytes_of(harness.run(flat(0)).get()).find(video_parameter_set), std::string::npos);
  gst_harness_push_upstream_event(
      harness.raw(), gst_video_event_new_upstream_force_key_unit(GST_CLOCK_TIME_NONE, TRUE, 1));
  EXPECT_EQ(bytes_of(harness.run(flat(0)).get()).find(video_parameter_set), 1);
}

TEST(X265Encoder, PutsHdrMetadataInTheStreamAndTheCaps) {
  const std::string caps = caps_of(
      "I420_10LE", kCodedSize,
      ",framerate=30/1,colorimetry=bt2100-pq,content-light-level=(string)1000:400,"
      "mastering-display-info=(string)35400:14600:8500:39850:6550:2300:15635:16450:10000000:50");
  Harness harness("saliencyx265enc tune=zerolatency", caps);
  const std::string packet = bytes_of(harness.run(flat(0)).get());
  // Each SEI message has its type and its length. The primaries start with green, then blue.
  EXPECT_NE(packet.find("\x89\x18\x21\x34\x9B\xAA\x19\x96"), std::string::npos);
  EXPECT_NE(packet.find("\x90\x04\x03\xE8\x01\x90"), std::string::npos);
  const Owned<GstCaps> coded(gst_pad_get_current_caps(harness.raw()->sinkpad));
  EXPECT_STREQ(
      gst_structure_get_string(gst_caps_get_structure(coded.get(), 0), "content-light-level"),
      "1000:400");
}

}  // namespace
}  // namespace saliency::test
