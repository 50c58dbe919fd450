// SPDX-License-Identifier: LGPL-2.1-or-later

#include "x264/negotiation.h"

#include <gst/pbutils/codec-utils.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

// x264.h needs the fixed-width integers first.
#include <x264.h>

#include "core/error.h"
#include "saliency/frame.h"

namespace saliency::gst {
namespace {

// H.264's profile_idc values.
constexpr int kBaseline = 66;
constexpr int kMain = 77;
constexpr int kHigh = 100;
constexpr int kHigh10 = 110;
constexpr int kHigh422 = 122;
constexpr int kHigh444 = 244;

constexpr int kHighDepth = X264_CSP_HIGH_DEPTH;
constexpr std::array<InputFormat, 9> kFormats{
    {{GST_VIDEO_FORMAT_I420, X264_CSP_I420, 8, kBaseline},
     {GST_VIDEO_FORMAT_YV12, X264_CSP_YV12, 8, kBaseline},
     {GST_VIDEO_FORMAT_NV12, X264_CSP_NV12, 8, kBaseline},
     {GST_VIDEO_FORMAT_NV21, X264_CSP_NV21, 8, kBaseline},
     {GST_VIDEO_FORMAT_Y42B, X264_CSP_I422, 8, kHigh422},
     {GST_VIDEO_FORMAT_Y444, X264_CSP_I444, 8, kHigh444},
     {GST_VIDEO_FORMAT_I420_10LE, X264_CSP_I420 | kHighDepth, 10, kHigh10},
     {GST_VIDEO_FORMAT_I422_10LE, X264_CSP_I422 | kHighDepth, 10, kHigh422},
     {GST_VIDEO_FORMAT_Y444_10LE, X264_CSP_I444 | kHighDepth, 10, kHigh444}}};

struct Profile {
  const char* name;
  const char* x264_name;
  int idc;
};

// In order of preference: the most capable first, and the costly intra profiles last.
constexpr std::array<Profile, 10> kProfiles{{{"high-4:4:4", "high444", kHigh444},
                                             {"high-4:2:2", "high422", kHigh422},
                                             {"high-10", "high10", kHigh10},
                                             {"high", "high", kHigh},
                                             {"main", "main", kMain},
                                             {"baseline", "baseline", kBaseline},
                                             {"constrained-baseline", "baseline", kBaseline},
                                             {"high-4:4:4-intra", "high444", kHigh444},
                                             {"high-4:2:2-intra", "high422", kHigh422},
                                             {"high-10-intra", "high10", kHigh10}}};

constexpr std::array kLevels{"6.2", "6.1", "6",   "5.2", "5.1", "5",   "4.2", "4.1", "4",  "3.2",
                             "3.1", "3",   "2.2", "2.1", "2",   "1.3", "1.2", "1.1", "1b", "1"};

bool allows(const GstStructure* option, const char* field, const char* value) {
  const Owned<GstStructure> asked(
      gst_structure_new("video/x-h264", field, G_TYPE_STRING, value, nullptr));
  return gst_structure_can_intersect(option, asked.get());
}

const Profile* profile_for(const GstStructure* option, const InputFormat& format) {
  const auto* found = std::ranges::find_if(kProfiles, [&](const Profile& profile) {
    return profile.idc >= format.least_profile && allows(option, "profile", profile.name);
  });
  return found != kProfiles.end() ? found : nullptr;
}

// The first of downstream's options that can carry the format.
const GstStructure* option_for(const GstCaps* allowed, const InputFormat& format) {
  for (guint i = 0; i < gst_caps_get_size(allowed); ++i) {
    if (const GstStructure* option = gst_caps_get_structure(allowed, i);
        profile_for(option, format) != nullptr)
      return option;
  }
  return nullptr;
}

// ISO/IEC 14496-15's AVCDecoderConfigurationRecord, for NAL units with four-byte lengths.
// Its reserved bits are ones. Bytes 1 to 3 of the SPS are the profile, its constraints and the
// level.
Owned<GstBuffer> codec_data(std::span<const uint8_t> sps, std::span<const uint8_t> pps,
                            const InputFormat& format) {
  std::vector<uint8_t> record{1, sps[1], sps[2], sps[3], 0xFF};
  const auto add = [&](uint8_t count, std::span<const uint8_t> set) {
    for (const size_t byte : {size_t{count}, set.size() >> 8, set.size() & 0xFF})
      record.push_back(byte);
    std::ranges::copy(set, std::back_inserter(record));
  };
  add(0xE1, sps);
  add(1, pps);
  if (sps[1] >= kHigh) {
    const int colourspace = format.colourspace & X264_CSP_MASK;
    const int chroma =
        1 + (colourspace >= X264_CSP_I422 ? 1 : 0) + (colourspace >= X264_CSP_I444 ? 1 : 0);
    for (const int byte : {0xFC | chroma, 0xF8 | (format.depth - 8), 0xF8 | (format.depth - 8), 0})
      record.push_back(byte);
  }
  return Owned<GstBuffer>(gst_buffer_new_memdup(record.data(), record.size()));
}

}  // namespace

const InputFormat& input_format(GstVideoFormat format) {
  const auto* found = std::ranges::find(kFormats, format, &InputFormat::format);
  if (found == kFormats.end())
    throw InputError("the format {} cannot be encoded", gst_video_format_to_string(format));
  return *found;
}

std::string h264_caps() {
  std::string names;
  for (const Profile& profile : kProfiles)
    names += fmt::format("{}\"{}\"", names.empty() ? "" : ", ", profile.name);
  return fmt::format(
      "video/x-h264, width = (int) [ 1, {0} ], height = (int) [ 1, {0} ], framerate = (fraction) [ "
      "0, max ], "
      "stream-format = (string) {{ avc, byte-stream }}, alignment = (string) au, profile = "
      "(string) {{ {1} }}",
      kMaxFrameSide, names);
}

Owned<GstCaps> input_caps(const GstCaps* allowed) {
  Owned<GstCaps> caps(gst_caps_new_empty());
  for (const InputFormat& format : kFormats) {
    if (allowed != nullptr && option_for(allowed, format) == nullptr) continue;
    // Subsampled sides must be even.
    const GstVideoFormatInfo* info = gst_video_format_get_info(format.format);
    const std::string text = fmt::format(
        "video/x-raw, format = (string) {0}, width = (int) [ {1}, {3}, {1} ], height = (int) [ "
        "{2}, {3}, {2} ], "
        "framerate = (fraction) [ 0, max ]",
        info->name, 1 << info->w_sub[1], 1 << info->h_sub[1], kMaxFrameSide);
    gst_caps_append(caps.get(), gst_caps_from_string(text.c_str()));
  }
  return caps;
}

StreamLimits choose_limits(const GstCaps* allowed, GstVideoFormat format) {
  const GstStructure* option = option_for(allowed, input_format(format));
  if (option == nullptr)
    throw InputError("no profile that downstream takes can carry {}",
                     gst_video_format_to_string(format));
  const Profile& profile = *profile_for(option, input_format(format));
  StreamLimits limits{profile.name, profile.x264_name,
                      std::string_view(profile.name).ends_with("-intra")};
  const Owned<GstStructure> preferred(gst_structure_copy(option));
  gst_structure_fixate_field(preferred.get(), "stream-format");
  limits.byte_stream = !allows(preferred.get(), "stream-format", "avc");
  if (gst_structure_has_field(option, "level")) {
    const auto* level = std::ranges::find_if(
        kLevels, [&](const char* name) { return allows(option, "level", name); });
    if (level == kLevels.end())
      throw InputError("downstream asks for a level that H.264 does not have");
    limits.level = *level;
    limits.level_idc = gst_codec_utils_h264_get_level_idc(*level);
  }
  return limits;
}

Owned<GstCaps> output_caps(const StreamLimits& limits, const GstCaps* allowed,
                           std::span<const uint8_t> sps, std::span<const uint8_t> pps,
                           const GstVideoInfo& info) {
  const InputFormat& format = input_format(GST_VIDEO_INFO_FORMAT(&info));
  Owned<GstCaps> caps(gst_caps_new_simple("video/x-h264", "stream-format", G_TYPE_STRING,
                                          limits.byte_stream ? "byte-stream" : "avc", "alignment",
                                          G_TYPE_STRING, "au", nullptr));
  gst_codec_utils_h264_caps_set_level_and_profile(caps.get(), &sps[1], 3);
  const char* own = gst_codec_utils_h264_get_profile(&sps[1], 3);
  if (own == nullptr || !allows(option_for(allowed, format), "profile", own)) {
    gst_caps_set_simple(caps.get(), "profile", G_TYPE_STRING, limits.profile.c_str(), nullptr);
  }
  if (!limits.byte_stream)
    gst_caps_set_simple(caps.get(), "codec_data", GST_TYPE_BUFFER,
                        codec_data(sps, pps, format).get(), nullptr);
  return caps;
}

}  // namespace saliency::gst
