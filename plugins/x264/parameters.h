// SPDX-License-Identifier: LGPL-2.1-or-later

// libx264's parameters for a stream: its picture, its rate and its limits, as x264enc sets them.
#pragma once

#include "x264/library.h"
#include "x264/negotiation.h"

namespace saliency::gst {

/// The pixels along the side of an H.264 macroblock.
inline constexpr int kMacroblockSide = 16;

/// The settings that may change while playing.
struct RateSettings {
  int quantizer = 0;
  int bitrate = 0;  ///< kbit/s.
  int buffer_ms = 0;

  static RateSettings of(const Settings& settings) {
    return {settings.integer("quantizer"), settings.integer("bitrate"),
            settings.integer("vbv-buf-capacity")};
  }
  bool operator==(const RateSettings&) const = default;
};

/// Throws Error for what libx264 would refuse, and if it would ignore the offsets of a steered
/// setup.
void fill_parameters(const CodecSetup& setup, const StreamLimits& limits, const RateSettings& rate,
                     x264_param_t& parameters);

/// Sets the bitrate or the quality, and the VBV buffer, within the limits of the level.
void apply_rate(const RateSettings& rate, const StreamLimits& limits, x264_param_t& parameters);

/// Why libx264 would ignore quant_offsets even with adaptive quantisation on; null if it would not.
const char* obstacle_to_offsets(const x264_param_t& parameters);

}  // namespace saliency::gst
