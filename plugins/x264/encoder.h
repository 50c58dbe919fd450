// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <memory>
#include <mutex>
#include <vector>

#include "x264/parameters.h"

namespace saliency::gst {

/// An open libx264 encoder.
class X264Codec : public Codec {
 public:
  /// What the stream's headers depend on beside the settings. A codec that resumes a stream starts
  /// from these, so that its headers are the same.
  struct Origin {
    int quantizer = 0;
    int level_idc = 0;
  };

  /// Fills `origin` unless the setup is a resumed one. libx264's messages go to `log`.
  X264Codec(const CodecSetup& setup, Origin& origin, GstDebugCategory* log);

  void encode(const Picture& given, const Output& output) override;
  void finish(const Output& output) override;
  bool change_rate(const Settings& settings) override;

 private:
  static void on_log(void* self, int level, const char* format, va_list arguments);
  std::string last_error();
  Owned<GstCaps> stream_caps(const CodecSetup& setup);
  void run(x264_picture_t* picture, const Output& output);

  GstDebugCategory* log_;
  std::mutex error_mutex_;  // Guards error_; libx264 logs from its own threads.
  std::string error_;
  StreamLimits limits_;
  RateSettings rate_;
  X264Parameters parameters_;
  std::unique_ptr<x264_t, decltype(&x264_encoder_close)> handle_{nullptr, x264_encoder_close};
  std::vector<float> offsets_;
};

}  // namespace saliency::gst
