// SPDX-License-Identifier: LGPL-2.1-or-later

// libx264's parameters from the element's properties, with the meanings that x264enc gives them.
#pragma once

#include <gst/video/video.h>

#include <optional>
#include <string>

#include "x264/negotiation.h"

struct x264_param_t;

namespace saliency::gst {

/// The pixels along the side of an H.264 macroblock.
inline constexpr int kMacroblockSide = 16;

/// How many macroblocks it takes to cover a side of a frame.
constexpr int macroblocks(int pixels) {
  return (pixels + kMacroblockSide - 1) / kMacroblockSide;
}

/// The values of x264enc's `pass`.
enum class Pass : uint8_t {
  kCbr = 0,
  kQuant = 4,
  kQual = 5,
  kFirst = 17,
  kSecond = 18,
  kThird = 19
};

/// The settings that may change while playing.
struct RateSettings {
  int quantizer = 21;
  int bitrate = 2048;  ///< kbit/s.
  int buffer_ms = 600;

  bool operator==(const RateSettings&) const = default;
};

struct EncoderSettings {
  Pass pass = Pass::kCbr;
  RateSettings rate;
  int preset = 6;  ///< 0 for none; 1 is libx264's ultrafast, and higher is slower.
  std::string tunings;
  std::string options;
  std::optional<int> key_int_max;  ///< If unset or 0, it follows from the frame rate.
  // Unless the user has set these two, the preset and the options decide them.
  std::optional<int> bframes;
  std::optional<int> threads;
  /// Keeps a reopened encoder at the stream's level, even if the new rate implies another.
  std::optional<int> level_idc;
};

struct ImpliedCounts {
  int bframes;
  int threads;
};

/// The numbers of B-frames and threads that result from the preset, the tunings and the options.
/// Returns nothing if libx264 would refuse those.
std::optional<ImpliedCounts> implied_counts(const EncoderSettings& settings);

/// Throws Error for an unknown option, and for settings under which libx264 ignores quant_offsets.
void fill_parameters(const EncoderSettings& settings, const GstVideoInfo& info,
                     const StreamLimits& limits, x264_param_t& parameters);

/// Sets the bitrate or the quality, and the VBV buffer, within the limits of the level.
void apply_rate(const RateSettings& rate, const StreamLimits& limits, x264_param_t& parameters);

}  // namespace saliency::gst
