// SPDX-License-Identifier: LGPL-2.1-or-later

#include "x264/negotiation.h"

#include <gst/pbutils/codec-utils.h>

#include <algorithm>
#include <array>
#include <vector>

#include "core/error.h"

namespace saliency::gst {
namespace {

constexpr int kHighProfileIdc = 100;

constexpr std::array kRawFormats{GST_VIDEO_FORMAT_I420,      GST_VIDEO_FORMAT_YV12,
                                 GST_VIDEO_FORMAT_NV12,      GST_VIDEO_FORMAT_NV21,
                                 GST_VIDEO_FORMAT_Y42B,      GST_VIDEO_FORMAT_Y444,
                                 GST_VIDEO_FORMAT_I420_10LE, GST_VIDEO_FORMAT_I422_10LE,
                                 GST_VIDEO_FORMAT_Y444_10LE, GST_VIDEO_FORMAT_GRAY8};

// The most capable first, since a profile takes tools away, and the costly intra profiles last.
constexpr std::array<Profile, 10> kProfiles{
    {{"high-4:4:4", "high444", 10, Chroma::k444, Chroma::kNone},
     {"high-4:2:2", "high422", 10, Chroma::k422, Chroma::kNone},
     {"high-10", "high10", 10, Chroma::k420, Chroma::kNone},
     {"high", "high", 8, Chroma::k420, Chroma::kNone},
     {"main", "main"},
     {"baseline", "baseline"},
     {"constrained-baseline", "baseline"},
     {"high-4:4:4-intra", "high444", 10, Chroma::k444, Chroma::kNone},
     {"high-4:2:2-intra", "high422", 10, Chroma::k422, Chroma::kNone},
     {"high-10-intra", "high10", 10, Chroma::k420, Chroma::kNone}}};

constexpr std::array kLevels{"6.2", "6.1", "6",   "5.2", "5.1", "5",   "4.2", "4.1", "4",  "3.2",
                             "3.1", "3",   "2.2", "2.1", "2",   "1.3", "1.2", "1.1", "1b", "1"};

// ISO/IEC 14496-15's AVCDecoderConfigurationRecord, for NAL units with four-byte lengths.
// Its reserved bits are ones. Bytes 1 to 3 of the SPS are the profile, its constraints and the
// level.
Owned<GstBuffer> codec_data(std::span<const uint8_t> sps, std::span<const uint8_t> pps,
                            const GstVideoFormatInfo& format) {
  std::vector<uint8_t> record{1, sps[1], sps[2], sps[3], 0xFF};
  const auto add = [&](uint8_t count, std::span<const uint8_t> set) {
    for (const size_t byte : {size_t{count}, set.size() >> 8, set.size() & 0xFF})
      record.push_back(byte);
    std::ranges::copy(set, std::back_inserter(record));
  };
  add(0xE1, sps);
  add(1, pps);
  if (sps[1] >= kHighProfileIdc) {
    const guint extra_bits = format.depth[0] - 8;
    for (const guint byte :
         {0xFC | static_cast<guint>(chroma_of(format)), 0xF8 | extra_bits, 0xF8 | extra_bits, 0U})
      record.push_back(byte);
  }
  return Owned<GstBuffer>(gst_buffer_new_memdup(record.data(), record.size()));
}

}  // namespace

const CodecFormats& h264_formats() {
  static constexpr CodecFormats kFormats{
      "video/x-h264, stream-format = (string) { avc, byte-stream }, alignment = (string) au",
      kProfiles, kRawFormats};
  return kFormats;
}

StreamLimits choose_limits(const CodecSetup& setup) {
  const Choice& choice = setup.choice;
  const Owned<GstStructure> preferred(gst_structure_copy(choice.wanted));
  if (setup.sink_takes_anything || setup.settings.integer("byte-stream") != 0) {
    gst_structure_fixate_field_string(preferred.get(), "stream-format", "byte-stream");
  } else {
    gst_structure_fixate_field(preferred.get(), "stream-format");
  }
  StreamLimits limits;
  limits.byte_stream = !Choice{choice.profile, preferred.get()}.allows("stream-format", "avc");
  if (gst_structure_has_field(choice.wanted, "level")) {
    const auto* level = std::ranges::find_if(
        kLevels, [&](const char* name) { return choice.allows("level", name); });
    if (level == kLevels.end())
      throw InputError("downstream asks for a level that H.264 does not have");
    limits.level = *level;
    limits.level_idc = gst_codec_utils_h264_get_level_idc(*level);
  }
  return limits;
}

Owned<GstCaps> output_caps(const CodecSetup& setup, bool byte_stream, std::span<const uint8_t> sps,
                           std::span<const uint8_t> pps) {
  Owned<GstCaps> caps(gst_caps_new_simple("video/x-h264", "stream-format", G_TYPE_STRING,
                                          byte_stream ? "byte-stream" : "avc", "alignment",
                                          G_TYPE_STRING, "au", nullptr));
  gst_codec_utils_h264_caps_set_level_and_profile(caps.get(), &sps[1], 3);
  setup.choice.label(caps.get());
  if (!byte_stream) {
    gst_caps_set_simple(caps.get(), "codec_data", GST_TYPE_BUFFER,
                        codec_data(sps, pps, *setup.input.info.finfo).get(), nullptr);
  }
  return caps;
}

}  // namespace saliency::gst
