// SPDX-License-Identifier: LGPL-2.1-or-later

#include "media/clip_reader.h"

#include <set>

#include "core/error.h"
#include "core/files.h"
#include "core/text.h"
#include "media/clip_source.h"
#include "video/video.h"

namespace saliency {

class ClipReader::Decoder {
 public:
  Decoder(const std::filesystem::path& path, const Cadence& cadence) : cadence_(cadence) {
    start(path);
  }

  bool advance() {
    ++tick_;
    while (coming_ && coming_tick_ < tick_ + 0.5) {
      mapped_.reset();
      shown_ = std::move(coming_);
      decode();
    }
    if (!mapped_) {
      mapped_.emplace(gst_sample_get_buffer(shown_.get()), info_of(shown_.get()), GST_MAP_READ,
                      orientation_);
    }
    return tick_ <= coming_tick_ + 0.5;
  }

  const Frame& frame() const { return mapped_->frame(); }

 private:
  // A capture of a broadcast stops within one of its last frames, or those that they refer to.
  static constexpr int kRaggedEnd = 16;

  // On one thread, gst-libav loses the key frame at which an open GOP of H.264 was cut, and with it
  // every frame up to the next key frame. On two, version 1.22 does not.
  static constexpr int kThreadsForOpenGop = 2;

  void start(const std::filesystem::path& path) {
    coming_ = source_.emplace(path, ClipSource::Output::kFrames).pull();
    if (source_->findings().skipped_frames)
      coming_ = source_.emplace(path, ClipSource::Output::kFrames, kThreadsForOpenGop).pull();
    source_->findings().require_start();
    if (!coming_) source_->refuse_as_frameless();
    orientation_ = source_->orientation();
    timeline_.emplace(1 / cadence_.rate, source_->is_broadcast());
    time_coming_frame();
  }

  void time_coming_frame() {
    const GstClockTime pts = GST_BUFFER_PTS(gst_sample_get_buffer(coming_.get()));
    coming_tick_ = cadence_.rate *
                   timeline_->time_of(GST_CLOCK_TIME_IS_VALID(pts)
                                          ? std::optional(static_cast<double>(pts) / GST_SECOND)
                                          : std::nullopt);
  }

  // Fills coming_, unless the clip has ended.
  void decode() {
    coming_ = source_->pull();
    const bool corrupt = coming_ && GST_BUFFER_FLAG_IS_SET(gst_sample_get_buffer(coming_.get()),
                                                           GST_BUFFER_FLAG_CORRUPTED);
    if (corrupt || source_->findings().concealed || !source_->failure().empty()) {
      if (!source_->is_broadcast() || tick_ + kRaggedEnd < cadence_.frames)
        throw InputError("the video is damaged after {:.1f} s", tick_ / cadence_.rate);
    }
    if (coming_) time_coming_frame();
  }

  Cadence cadence_;
  std::optional<ClipSource> source_;
  Orientation orientation_;
  std::optional<Timeline> timeline_;
  gst::Owned<GstSample> shown_;
  std::optional<gst::MappedFrame> mapped_;
  gst::Owned<GstSample> coming_;
  double coming_tick_ = 0;  // Once the clip has ended, that of its last frame.
  int tick_ = -1;
};

ClipReader::ClipReader(const std::filesystem::path& path, const Cadence& cadence)
    : path_(path),
      decoder_(naming(path.string(), [&] { return std::make_unique<Decoder>(path, cadence); })) {}

ClipReader::~ClipReader() = default;

bool ClipReader::advance() {
  return naming(path_.string(), [&] { return decoder_->advance(); });
}

const Frame& ClipReader::frame() const {
  return decoder_->frame();
}

bool is_clip(const std::filesystem::path& path) {
  static const std::set<std::string> extensions{".3gp", ".avi", ".flv",  ".m2ts", ".m4v", ".mkv",
                                                ".mov", ".mp4", ".mpeg", ".mpg",  ".mts", ".mxf",
                                                ".ogv", ".ts",  ".webm", ".wmv",  ".y4m"};
  return extensions.contains(folded(path.extension().string()));
}

std::vector<std::filesystem::path> list_clips(const std::filesystem::path& folder) {
  return list_files(folder, is_clip);
}

}  // namespace saliency
