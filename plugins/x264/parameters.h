// SPDX-License-Identifier: LGPL-2.1-or-later

// libx264's parameters from the element's properties, with the meanings that x264enc gives them.
#pragma once

#include <gst/video/video.h>

#include <optional>
#include <string>

#include "x264/negotiation.h"

struct x264_param_t;

namespace saliency::gst {

/// The values of x264enc's `pass`.
enum class Pass : uint8_t {
  kCbr = 0,
  kQuant = 4,
  kQual = 5,
  kFirst = 17,
  kSecond = 18,
  kThird = 19
};

/// What may change while playing.
struct RateSettings {
  int quantizer = 21;
  int bitrate = 2048;  ///< kbit/s.
  int buffer_ms = 600;

  bool operator==(const RateSettings&) const = default;
};

struct EncoderSettings {
  Pass pass = Pass::kCbr;
  RateSettings rate;
  int preset = 6;  ///< 0 for none, then from ultrafast on.
  std::string tunings;
  std::string options;
  // The preset and the options rule these, unless the user has set them.
  std::optional<int> key_int_max;
  std::optional<int> bframes;
  std::optional<int> threads;
  /// The level that the stream has had so far, whatever the rate now calls for.
  std::optional<int> level_idc;
};

struct ImpliedCounts {
  int bframes;
  int threads;
};

/// What the settings come to; nothing if they would be refused.
std::optional<ImpliedCounts> implied_counts(const EncoderSettings& settings);

/// Throws Error for an unknown option, and for settings under which libx264 ignores quant_offsets.
void fill_parameters(const EncoderSettings& settings, const GstVideoInfo& info,
                     const StreamLimits& limits, x264_param_t& parameters);

void apply_rate(const RateSettings& rate, const StreamLimits& limits, x264_param_t& parameters);

}  // namespace saliency::gst
