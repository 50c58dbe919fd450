// SPDX-License-Identifier: LGPL-2.1-or-later

// The codecs that the commands write, and the launch lines of their encoders.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace saliency {

enum class VideoCodec : uint8_t { kH264, kH265, kAv1, kVp9 };

struct CodecFacts {
  std::string_view name;  ///< On the command line.
  const char* encoder;
  const char* remedy;  ///< What to install if the encoder is missing.
  int usual_quality;   ///< Its library's own default, on its own scale.
  int worst_quality;
  int least_side;
  bool keeps_depth;  ///< Whether players take it in 10 bits and HDR.
  bool has_passes;   ///< Whether its encoder meets a bitrate in two passes.
};

const CodecFacts& facts_of(VideoCodec codec);

/// The names of the codecs that can be steered by attention, in the order of VideoCodec.
std::vector<std::string_view> steered_codecs();

/// x264's names for its speeds, the fastest first. They serve every codec.
inline constexpr std::array<std::string_view, 9> kSpeedPresets{
    "ultrafast", "superfast", "veryfast", "faster", "fast", "medium", "slow", "slower", "veryslow"};

struct Encoding {
  VideoCodec codec = VideoCodec::kH264;
  double quality = 21;  ///< The constant rate factor; for VP9, on x264's scale.
  int bitrate = 0;      ///< In kbit/s. It takes the place of the quality unless it is 0.
  std::string speed_preset = "medium";
  double strength = 0;

  bool has_two_passes() const { return bitrate > 0 && facts_of(codec).has_passes; }
};

/// The encoder, which is named "encoder", and whatever muxers need after it. With two passes,
/// `pass` is 1 or 2, and the file `statistics` joins them.
std::string encoder_launch(const Encoding& encoding, int pass, std::string_view statistics);

}  // namespace saliency
