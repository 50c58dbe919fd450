// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <filesystem>
#include <memory>

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
}

#include "saliency/frame.h"

namespace saliency {

struct ReleaseAv {
  void operator()(AVFormatContext* file) const { avformat_close_input(&file); }
  void operator()(AVCodecContext* codec) const { avcodec_free_context(&codec); }
  void operator()(AVPacket* packet) const { av_packet_free(&packet); }
  void operator()(AVFrame* frame) const { av_frame_free(&frame); }
};

template <typename T>
using AvOwned = std::unique_ptr<T, ReleaseAv>;

/// The packets of a file's video. Throws Error if the file is no video, or is cut short.
class Demuxer {
 public:
  explicit Demuxer(const std::filesystem::path& path);

  const AVStream& stream() const { return *stream_; }
  /// How the frames are turned for showing.
  Orientation orientation() const;
  /// Whether the container is one of broadcast, which may be cut and joined anywhere.
  bool is_broadcast() const { return (file_->iformat->flags & AVFMT_TS_DISCONT) != 0; }

  /// Null at the end. The packet lasts until the next call. Its times carry on across any join.
  const AVPacket* next();

 private:
  void check_length() const;
  void bridge_join();

  AvOwned<AVFormatContext> file_;
  AvOwned<AVPacket> packet_{av_packet_alloc()};
  AVStream* stream_ = nullptr;
  double reached_ = 0;  // The end of the latest packet of any stream, in seconds.
  int64_t packets_ = 0;
  int64_t due_ = 0;     // The next packet's decoding time.
  int64_t offset_ = 0;  // Added to the times of this part of the file.
};

}  // namespace saliency
