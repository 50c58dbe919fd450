// SPDX-License-Identifier: LGPL-2.1-or-later

#include "media/clip_reader.h"

#include <opencv2/core.hpp>
#include <optional>

#include "core/error.h"
#include "media/timeline.h"

extern "C" {
#include <libavutil/pixdesc.h>
#include <libswscale/swscale.h>
}

namespace saliency {
namespace {

// Untagged video is BT.709 above standard definition, as in GStreamer.
const int* matrix_of(const AVFrame& frame) {
  if (frame.colorspace != AVCOL_SPC_UNSPECIFIED) return sws_getCoefficients(frame.colorspace);
  return sws_getCoefficients(frame.height > 576 ? SWS_CS_ITU709 : SWS_CS_ITU601);
}

}  // namespace

class ClipReader::Decoder {
 public:
  explicit Decoder(const std::filesystem::path& path)
      : file(path),
        cadence(measure_cadence(Demuxer(path))),
        size{file.stream().codecpar->width, file.stream().codecpar->height} {
    const AVCodecParameters* video = file.stream().codecpar;
    const AVCodec* kind = avcodec_find_decoder(video->codec_id);
    codec_.reset(avcodec_alloc_context3(kind));
    codec_->pkt_timebase = file.stream().time_base;
    if (avcodec_parameters_to_context(codec_.get(), video) < 0 ||
        avcodec_open2(codec_.get(), kind, nullptr) < 0)
      throw InputError("its codec, {}, cannot be decoded", avcodec_get_name(video->codec_id));
  }

  bool advance() {
    if (tick_ < 0 && !decode()) throw InputError("it has no frame that can be decoded");
    ++tick_;
    while (coming_tick_ && *coming_tick_ < tick_ + 0.5) {
      std::swap(shown_, coming_);
      decode();
    }
    return tick_ <= timeline_.latest() + 0.5;
  }

  cv::Mat convert() {
    const AVFrame& frame = *shown_;
    const std::array<int, 5> kind{frame.width, frame.height, frame.format, frame.colorspace,
                                  frame.color_range};
    if (kind != scaled_) make_scaler(frame);
    scaled_ = kind;
    // libswscale writes whole vectors.
    const cv::Mat padded(size.height, static_cast<int>(cv::alignSize(size.width, 64)), CV_8UC3);
    const std::array<uint8_t*, 4> planes{padded.data};
    const std::array<int, 4> strides{static_cast<int>(padded.step)};
    sws_scale(scaler_.get(), frame.data, frame.linesize, 0, frame.height, planes.data(),
              strides.data());
    return padded.colRange(0, size.width);
  }

  Demuxer file;
  Cadence cadence;
  Size size;  // As stored.

 private:
  void make_scaler(const AVFrame& frame) {
    const auto format = static_cast<AVPixelFormat>(frame.format);
    // Only the quick path for unscaled 4:2:0 keeps gray gray without these flags.
    const bool plain = format == AV_PIX_FMT_YUV420P && Size{frame.width, frame.height} == size &&
                       size.height % 2 == 0;
    const int flags = SWS_BICUBIC | (plain ? 0 : SWS_ACCURATE_RND | SWS_FULL_CHR_H_INT);
    scaler_.reset(sws_getContext(frame.width, frame.height, format, size.width, size.height,
                                 AV_PIX_FMT_BGR24, flags, nullptr, nullptr, nullptr));
    if (!scaler_) throw InputError("its pixel format cannot be converted");
    const bool full =
        frame.color_range == AVCOL_RANGE_JPEG || av_pix_fmt_desc_get(format)->nb_components < 3;
    constexpr int kOne = 1 << 16;
    sws_setColorspaceDetails(scaler_.get(), matrix_of(frame), full ? 1 : 0, matrix_of(frame), 1, 0,
                             kOne, kOne);
  }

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
    if (result < 0 || coming_->decode_error_flags != 0) {
      // A capture of a broadcast stops within one of its last frames.
      if (file.is_broadcast() && tick_ >= 0 && tick_ + 16 >= cadence.frames) return false;
      throw InputError("the video is damaged after {:.1f} s", std::max(tick_, 0) / cadence.rate);
    }
    coming_tick_ = timeline_.tick_of(coming_->best_effort_timestamp);
    return true;
  }

  AvOwned<AVCodecContext> codec_;
  std::unique_ptr<SwsContext, decltype(&sws_freeContext)> scaler_{nullptr, sws_freeContext};
  std::array<int, 5> scaled_{};  // The kind of frame that scaler_ is made for.
  Timeline timeline_{file, cadence.rate};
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

double ClipReader::pixel_aspect() const {
  const AVStream& stream = decoder_->file.stream();
  const AVRational ratio = stream.sample_aspect_ratio.num > 0
                               ? stream.sample_aspect_ratio
                               : stream.codecpar->sample_aspect_ratio;
  const double stored = ratio.num > 0 ? av_q2d(ratio) : 1;
  return decoder_->file.orientation().transpose ? 1 / stored : stored;
}

double ClipReader::rate() const {
  return decoder_->cadence.rate;
}

int ClipReader::frames() const {
  return decoder_->cadence.frames;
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
