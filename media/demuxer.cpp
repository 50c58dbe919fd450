// SPDX-License-Identifier: LGPL-2.1-or-later

#include "media/demuxer.h"

#include <algorithm>
#include <cstring>
#include <mutex>

#include "core/error.h"

namespace saliency {
namespace {

const int32_t* display_matrix(const AVStream& stream) {
#if LIBAVFORMAT_VERSION_INT >= AV_VERSION_INT(60, 15, 100)
  const AVPacketSideData* found =
      av_packet_side_data_get(stream.codecpar->coded_side_data, stream.codecpar->nb_coded_side_data,
                              AV_PKT_DATA_DISPLAYMATRIX);
  const uint8_t* bytes = found != nullptr ? found->data : nullptr;
#else
  const uint8_t* bytes = av_stream_get_side_data(&stream, AV_PKT_DATA_DISPLAYMATRIX, nullptr);
#endif
  return reinterpret_cast<const int32_t*>(bytes);
}

}  // namespace

Demuxer::Demuxer(const std::filesystem::path& path) {
  static std::once_flag hushed;
  std::call_once(hushed, av_log_set_level, AV_LOG_FATAL);
  // With the prefix, no name is taken for a URL, and a playlist can name only local files.
  AVFormatContext* opened = nullptr;
  avformat_open_input(&opened, ("file:" + path.string()).c_str(), nullptr, nullptr);
  file_.reset(opened);
  const int index = file_ && avformat_find_stream_info(opened, nullptr) >= 0
                        ? av_find_best_stream(opened, AVMEDIA_TYPE_VIDEO, -1, -1, nullptr, 0)
                        : -1;
  if (index < 0) throw InputError("this is not a video that can be read");
  stream_ = file_->streams[index];
  const AVCodecParameters& video = *stream_->codecpar;
  if (std::min(video.width, video.height) < 1 ||
      std::max(video.width, video.height) > kMaxFrameSide)
    throw InputError("the video is {}x{}; the limit is {} pixels a side", video.width, video.height,
                     kMaxFrameSide);
}

// The matrix (a b; c d) shows the stored point (x, y) at (ax + cy, bx + dy).
Orientation Demuxer::orientation() const {
  const int32_t* matrix = display_matrix(*stream_);
  if (matrix == nullptr) return {};
  const int64_t a = matrix[0];
  const int64_t b = matrix[1];
  const int64_t c = matrix[3];
  const int64_t d = matrix[4];
  return std::abs(b) > std::abs(a) ? Orientation{true, c < 0, b < 0}
                                   : Orientation{false, a < 0, d < 0};
}

// Demuxers end quietly where a file was cut off, so the header's length has to be checked.
void Demuxer::check_length() const {
  if (file_->duration_estimation_method != AVFMT_DURATION_FROM_STREAM) return;
  double stated = static_cast<double>(file_->duration) / AV_TIME_BASE;
  // For AVI, the duration has been scaled to the file's size.
  if (std::strcmp(file_->iformat->name, "avi") == 0)
    stated = static_cast<double>(stream_->nb_frames) * av_q2d(stream_->time_base);
  const double four_frames = 4 * reached_ / static_cast<double>(packets_ + 1);
  if (packets_ != stream_->nb_frames && reached_ + std::max(0.5, four_frames) < stated)
    throw InputError("the video is cut short: it ends after {:.1f} of {:.1f} s", reached_, stated);
}

void Demuxer::bridge_join() {
  AVPacket& packet = *packet_;
  if (packet.dts != AV_NOPTS_VALUE) {
    const double jump =
        static_cast<double>(packet.dts + offset_ - due_) * av_q2d(stream_->time_base);
    if (jump < -0.1 || jump > 10) offset_ = due_ - packet.dts;
    due_ = packet.dts += offset_;
  }
  if (packet.pts != AV_NOPTS_VALUE) packet.pts += offset_;
  due_ += packet.duration;
}

const AVPacket* Demuxer::next() {
  while (true) {
    av_packet_unref(packet_.get());
    const int result = av_read_frame(file_.get(), packet_.get());
    if (result < 0) {
      check_length();
      if (result != AVERROR_EOF) throw InputError("the video is damaged after {:.1f} s", reached_);
      return nullptr;
    }
    const AVStream* owner = file_->streams[packet_->stream_index];
    const int64_t start = std::max(packet_->pts, packet_->dts);
    if (start != AV_NOPTS_VALUE) {
      reached_ =
          std::max(reached_, (static_cast<double>(start) + static_cast<double>(packet_->duration)) *
                                 av_q2d(owner->time_base));
    }
    if (owner != stream_) continue;
    if (is_broadcast()) bridge_join();
    ++packets_;
    return packet_.get();
  }
}

}  // namespace saliency
