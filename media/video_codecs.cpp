// SPDX-License-Identifier: LGPL-2.1-or-later

#include "media/video_codecs.h"

#include <fmt/format.h>
#include <glib.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace saliency {
namespace {

constexpr std::array<CodecFacts, 4> kCodecs{
    {{"h264", "saliencyx264enc", "the plugin saliencyx264", 23, 50, 16, false, true},
     {"h265", "saliencyx265enc", "the plugin saliencyx265", 28, 51, 16, true, true},
     {"av1", "saliencysvtav1enc", "the plugin saliencysvtav1, which needs SVT-AV1 1.6 or later", 35,
      63, 64, true, false},
     {"vp9", "vp9enc", "GStreamer's good plugins", 21, 50, 16, false, false}}};

// SVT-AV1's preset for each of kSpeedPresets.
constexpr std::array kAv1Presets{12, 11, 10, 9, 9, 8, 6, 4, 2};

std::string x264_properties(const Encoding& encoding, int pass, std::string_view statistics) {
  const std::string rate =
      encoding.bitrate > 0 ? fmt::format("pass=pass{} bitrate={} multipass-cache-file={}", pass,
                                         encoding.bitrate, statistics)
                           : fmt::format("pass=qual quantizer={}", std::lround(encoding.quality));
  return fmt::format("{} vbv-buf-capacity=0 speed-preset={}", rate, encoding.speed_preset);
}

std::string x265_properties(const Encoding& encoding, int pass, std::string_view statistics) {
  const std::string rate = encoding.bitrate > 0 ? fmt::format("pass={}:bitrate={}:stats={}", pass,
                                                              encoding.bitrate, statistics)
                                                : fmt::format("crf={}", encoding.quality);
  // The element's own tuning is for a score, not for the eye. hvc1 is the form that Apple's players
  // take.
  return fmt::format(
      "option-string={} tune=0 speed-preset={} ! h265parse ! "
      "video/x-h265,stream-format={{hvc1,byte-stream}}",
      rate, encoding.speed_preset);
}

std::string av1_properties(const Encoding& encoding) {
  const auto speed =
      std::ranges::find(kSpeedPresets, encoding.speed_preset) - kSpeedPresets.begin();
  // SVT-AV1 takes no map at a target bitrate, so a high quality is held down to the rate.
  constexpr long kQualityUnderCeiling = 15;
  // By default it would go up to half as much again over that ceiling.
  const std::string rate =
      encoding.bitrate > 0
          ? fmt::format("crf={} max-bitrate={} parameters-string=mbr-overshoot-pct=10",
                        kQualityUnderCeiling, encoding.bitrate)
          : fmt::format("crf={}", std::lround(encoding.quality));
  return fmt::format("{} preset={}", rate, kAv1Presets.at(speed));
}

std::string vp9_properties(const Encoding& encoding) {
  // x264's scale of quality is stretched over VP9's, which ends at 63. The rate is only a ceiling.
  // vp9enc loses the frames that it has looked ahead at when the stream ends.
  constexpr guint kMostThreads = 16;
  constexpr double kVp9Scale = 1.25;
  return fmt::format(
      "lag-in-frames=0 end-usage=cq cq-level={} target-bitrate=200000000 deadline=1000000 "
      "cpu-used=4 row-mt=true threads={}",
      std::lround(kVp9Scale * encoding.quality), std::min(g_get_num_processors(), kMostThreads));
}

}  // namespace

const CodecFacts& facts_of(VideoCodec codec) {
  return kCodecs.at(std::to_underlying(codec));
}

std::vector<std::string_view> steered_codecs() {
  return {facts_of(VideoCodec::kH264).name, facts_of(VideoCodec::kH265).name,
          facts_of(VideoCodec::kAv1).name};
}

std::string encoder_launch(const Encoding& encoding, int pass, std::string_view statistics) {
  const VideoCodec codec = encoding.codec;
  const std::string element = fmt::format("{} name=encoder", facts_of(codec).encoder);
  if (codec == VideoCodec::kVp9) return fmt::format("{} {}", element, vp9_properties(encoding));
  return fmt::format("{} strength={} {}", element, encoding.strength,
                     codec == VideoCodec::kH264   ? x264_properties(encoding, pass, statistics)
                     : codec == VideoCodec::kH265 ? x265_properties(encoding, pass, statistics)
                                                  : av1_properties(encoding));
}

}  // namespace saliency
