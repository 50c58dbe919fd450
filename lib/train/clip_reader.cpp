// SPDX-License-Identifier: LGPL-2.1-or-later

#include "train/clip_reader.h"

#include <opencv2/core.hpp>
#include <optional>
#include <utility>

#include "core/error.h"
#include "train/demuxer.h"

extern "C" {
#include <libavutil/pixdesc.h>
#include <libswscale/swscale.h>
}

namespace saliency {
namespace {

constexpr double kLongestSeconds = 24 * 3600;

// Turns a stream's timestamps into ticks of its rate, from 0. Where one is missing, or the clock
// starts afresh, the frame follows on from the latest.
class Timeline {
 public:
  explicit Timeline(const Demuxer& file)
      : rate_(file.rate()),
        scale_(rate_ * av_q2d(file.stream().time_base)),
        jumps_(file.may_jump()) {}

  double tick_of(int64_t timestamp) {
    if (timestamp == AV_NOPTS_VALUE) return ++latest_;
    const double raw = static_cast<double>(timestamp) * scale_;
    // Packets come out of order, but by no more than a codec's 16 reference frames.
    const double step = raw - origin_ - latest_;
    if (!std::exchange(started_, true) || (jumps_ && (step < -16 || step > 10 * rate_)))
      origin_ = raw - (latest_ + 1);
    const double tick = raw - origin_;
    if (tick > kLongestSeconds * rate_) throw Error("the video is over the limit of 24 hours");
    latest_ = std::max(latest_, tick);
    return tick;
  }

  double latest() const { return latest_; }

 private:
  double rate_;
  double scale_;
  bool jumps_;
  bool started_ = false;
  double origin_ = 0;
  double latest_ = -1;
};

// Untagged video is BT.709 above standard definition, as in GStreamer.
const int* matrix_of(const AVFrame& frame) {
  if (frame.colorspace != AVCOL_SPC_UNSPECIFIED) return sws_getCoefficients(frame.colorspace);
  return sws_getCoefficients(frame.height > 576 ? SWS_CS_ITU709 : SWS_CS_ITU601);
}

}  // namespace

class ClipReader::Decoder {
 public:
  explicit Decoder(const std::filesystem::path& path)
      : file(path), size{file.stream().codecpar->width, file.stream().codecpar->height} {
    const AVCodecParameters* video = file.stream().codecpar;
    const AVCodec* kind = avcodec_find_decoder(video->codec_id);
    codec_.reset(avcodec_alloc_context3(kind));
    codec_->pkt_timebase = file.stream().time_base;
    if (avcodec_parameters_to_context(codec_.get(), video) < 0 ||
        avcodec_open2(codec_.get(), kind, nullptr) < 0)
      throw Error("its codec, {}, cannot be decoded", avcodec_get_name(video->codec_id));
  }

  bool advance() {
    if (tick_ < 0 && !decode()) throw Error("it has no frame that can be decoded");
    ++tick_;
    while (coming_tick_ && *coming_tick_ < tick_ + 0.5) {
      std::swap(shown_, coming_);
      decode();
    }
    return tick_ <= timeline_.latest() + 0.5;
  }

  cv::Mat convert() {
    const AVFrame& frame = *shown_;
    const auto format = static_cast<AVPixelFormat>(frame.format);
    scaler_.reset(sws_getCachedContext(scaler_.release(), frame.width, frame.height, format,
                                       size.width, size.height, AV_PIX_FMT_BGR24, SWS_BICUBIC,
                                       nullptr, nullptr, nullptr));
    if (!scaler_) throw Error("its pixel format cannot be converted");
    const bool full =
        frame.color_range == AVCOL_RANGE_JPEG || av_pix_fmt_desc_get(format)->nb_components < 3;
    constexpr int kOne = 1 << 16;
    sws_setColorspaceDetails(scaler_.get(), matrix_of(frame), full ? 1 : 0, matrix_of(frame), 1, 0,
                             kOne, kOne);
    // libswscale writes whole vectors.
    const cv::Mat padded(size.height, static_cast<int>(cv::alignSize(size.width, 64)), CV_8UC3);
    const std::array<uint8_t*, 4> planes{padded.data};
    const std::array<int, 4> strides{static_cast<int>(padded.step)};
    sws_scale(scaler_.get(), frame.data, frame.linesize, 0, frame.height, planes.data(),
              strides.data());
    return padded.colRange(0, size.width);
  }

  Demuxer file;
  Size size;  // As stored.

 private:
  // Fills coming_, unless the clip has ended.
  bool decode() {
    int result = 0;
    while ((result = avcodec_receive_frame(codec_.get(), coming_.get())) == AVERROR(EAGAIN)) {
      result = avcodec_send_packet(codec_.get(), file.next());
      // A recording may start between two key frames.
      if (result < 0 && (tick_ >= 0 || result == AVERROR_EOF)) break;
    }
    coming_tick_.reset();
    if (result == AVERROR_EOF) return false;
    if (result < 0 || coming_->decode_error_flags != 0)
      throw Error("the video is damaged after {:.1f} s", std::max(tick_, 0) / file.rate());
    coming_tick_ = timeline_.tick_of(coming_->best_effort_timestamp);
    return true;
  }

  AvOwned<AVCodecContext> codec_;
  std::unique_ptr<SwsContext, decltype(&sws_freeContext)> scaler_{nullptr, sws_freeContext};
  Timeline timeline_{file};
  AvOwned<AVFrame> shown_{av_frame_alloc()};
  AvOwned<AVFrame> coming_{av_frame_alloc()};
  std::optional<double> coming_tick_;
  int tick_ = -1;
};

ClipReader::ClipReader(const std::filesystem::path& path)
    : path_(path),
      decoder_(naming(path.string(), [&] { return std::make_unique<Decoder>(path); })) {}

ClipReader::~ClipReader() = default;

Size ClipReader::size() const {
  const Size stored = decoder_->size;
  return decoder_->file.orientation().transpose ? Size{stored.height, stored.width} : stored;
}

double ClipReader::rate() const {
  return decoder_->file.rate();
}

int ClipReader::count_frames() const {
  return naming(path_.string(), [&] {
    Demuxer file(path_);
    Timeline timeline(file);
    double first = 0;
    while (const AVPacket* packet = file.next()) {
      if ((packet->flags & AV_PKT_FLAG_DISCARD) != 0) continue;
      first = std::min(first,
                       timeline.tick_of(packet->pts != AV_NOPTS_VALUE ? packet->pts : packet->dts));
    }
    return cvRound(timeline.latest() - first) + 1;
  });
}

bool ClipReader::advance() {
  return naming(path_.string(), [&] { return decoder_->advance(); });
}

cv::Mat ClipReader::image() {
  cv::Mat image = naming(path_.string(), [&] { return decoder_->convert(); });
  const auto [transpose, flip_x, flip_y] = decoder_->file.orientation();
  if (transpose) image = cv::Mat(image.t());
  if (flip_x) cv::flip(image, image, 1);
  if (flip_y) cv::flip(image, image, 0);
  return image;
}

}  // namespace saliency
