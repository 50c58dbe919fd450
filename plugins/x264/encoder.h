// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <gst/video/video.h>

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

// x264.h needs the fixed-width integers first.
#include <x264.h>

#include "video/owned.h"
#include "x264/parameters.h"

namespace saliency::gst {

/// An open libx264 encoder.
class Encoder {
 public:
  struct Packet {
    Owned<GstBuffer> data;
    int frame_number;
    int64_t dts;
    bool keyframe;
  };

  /// Throws Error for settings that libx264 refuses, or under which it would ignore the offsets.
  Encoder(const EncoderSettings& settings, const GstVideoInfo& info, const StreamLimits& limits);

  /// The sequence and picture parameter sets, without their lengths or start codes.
  std::pair<std::vector<uint8_t>, std::vector<uint8_t>> parameter_sets();
  int level_idc() const;
  int most_delayed_frames() const { return x264_encoder_maximum_delayed_frames(handle_.get()); }

  const RateSettings& rate() const { return rate_; }
  /// Applies a change of the bitrate, the buffer or the quantizer. Throws Error if it cannot.
  void change_rate(const RateSettings& rate);

  /// `offsets` has one value for each 16x16 block. Returns an earlier frame's packet, if one is
  /// ready.
  std::optional<Packet> encode(const GstVideoFrame& frame, int frame_number, int64_t pts,
                               bool keyframe, std::span<const float> offsets);
  /// The next of the delayed packets, if there is one.
  std::optional<Packet> flush();

 private:
  static void on_log(void* self, int level, const char* format, va_list arguments);
  std::optional<Packet> run(x264_picture_t* picture);
  std::string last_error();

  std::mutex error_mutex_;  // Guards error_; libx264 logs from its own threads.
  std::string error_;
  StreamLimits limits_;
  RateSettings rate_;
  x264_param_t parameters_{};
  std::unique_ptr<x264_param_t, decltype(&x264_param_cleanup)> cleanup_{&parameters_,
                                                                        x264_param_cleanup};
  std::unique_ptr<x264_t, decltype(&x264_encoder_close)> handle_{nullptr, x264_encoder_close};
  std::vector<float> offsets_;
};

}  // namespace saliency::gst
