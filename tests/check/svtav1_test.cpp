// SPDX-License-Identifier: LGPL-2.1-or-later

#include "check/encoding.h"

namespace saliency::test {
namespace {

TEST(Av1Encoder, NamesWhatItRefuses) {
  for (const auto& [properties, reason] :
       {std::pair{"parameters-string=nope=1", "nope"},
        {"target-bitrate=500", "by attention"},
        {"parameters-string=rc=1", "by attention"},
        {"max-bitrate=500 parameters-string=pred-struct=1", "would ignore max-bitrate"},
        {"target-bitrate=500 max-bitrate=900", "no ceiling"}})
    EXPECT_TRUE(mentions(refusal_of(fmt::format("saliencysvtav1enc {}", properties)), reason));
}

TEST(Av1Encoder, EachWayToSetTheQualityHasItsEffect) {
  const auto size = [](const char* properties) {
    return stream_of(fmt::format("saliencysvtav1enc {}", properties), 4, hot_spot({0, 0, 4, 4}))
        .size();
  };
  EXPECT_GT(size("crf=20"), 2 * size("crf=55"));
  EXPECT_GT(size("cqp=20"), 2 * size("cqp=55"));
  EXPECT_EQ(size("parameters-string=crf=55"), size("crf=55"));
}

TEST(Av1Encoder, FollowsAChangeOfQualityWhilePlaying) {
  Harness harness("saliencysvtav1enc crf=55 parameters-string=pred-struct=1", coded_caps());
  const auto size_of_next = [&] { return gst_buffer_get_size(harness.run(grain(0)).get()); };
  const size_t coarse = size_of_next();
  harness.set("crf", "15");
  EXPECT_GT(size_of_next(), 1.5 * static_cast<double>(coarse));
}

TEST(Av1Encoder, TheCapsHoldTheStreamsOwnSequenceHeader) {
  Harness harness("saliencysvtav1enc parameters-string=level=51", caps_of("I420_10LE", kCodedSize));
  harness.push(buffer_of(caps_of("I420_10LE", kCodedSize), flat(0.5F)));
  const std::string packet = bytes_of(encode(harness, 0).at(0).get());
  const Owned<GstCaps> caps(gst_pad_get_current_caps(harness.raw()->sinkpad));
  const std::string record = bytes_of(gst_value_get_buffer(
      gst_structure_get_value(gst_caps_get_structure(caps.get(), 0), "codec_data")));
  // Version 1; level 5.1 is number 13; the main tier, 10 bits and 4:2:0.
  EXPECT_EQ(record.substr(0, 3), "\x81\x0D\x4C");
  EXPECT_NE(packet.find(record.substr(4)), std::string::npos);
}

}  // namespace
}  // namespace saliency::test
