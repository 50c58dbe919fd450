// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <gst/gst.h>

#include <atomic>
#include <filesystem>
#include <functional>
#include <memory>

#include "media/decoder_watch.h"
#include "media/mp4_index.h"
#include "video/owned.h"

namespace saliency {

/// The media type of the first structure of some caps, or nothing.
std::string_view media_type(const GstCaps* caps);

/// Builds elements from a launch line, in a bin whose unlinked pads are its own. Throws Error.
gst::Owned<GstElement> parse_bin(const std::string& launch);

/// An element's pad that is always there.
gst::Owned<GstPad> pad_of(const gst::Owned<GstElement>& element, const char* name);

/// Counts the buffers that pass a pad. `count` must outlive their flow.
void count_buffers(GstPad* pad, std::atomic<int64_t>& count);

/// A pipeline that takes a local file apart, and feeds its first video stream to other elements.
class Decoding {
 public:
  struct Options {
    /// The elements, as a launch line. The video goes to the one that is named "video".
    std::string launch;
    bool decodes_video = true;
    /// Of the video's decoder; 0 takes one for each processor. With more than one,
    /// DecoderFindings::concealed stays false, since it cannot tell whose threads they are.
    int threads = 1;
    /// Whether a broadcast goes on past frames that cannot be decoded.
    bool forgives_broadcasts = false;
    /// Whether a sound track of these caps is decoded. If this is not set, none is even parsed.
    std::function<bool(const GstCaps*)> decodes_sound{};
    /// Sees each stream as it appears, on one of the pipeline's threads, and may link any but the
    /// video. Those that it leaves are thrown away. It may throw Error.
    std::function<void(GstPad*, bool is_the_video)> take_stream{};
  };

  /// Throws Error if an element is missing.
  Decoding(const std::filesystem::path& path, Options options);
  ~Decoding();
  Decoding(const Decoding&) = delete;
  Decoding& operator=(const Decoding&) = delete;

  void play();
  GstElement* pipeline() const { return pipeline_.get(); }
  /// The file's source is named "file".
  gst::Owned<GstElement> child(const char* name) const;

  /// Waits this long for the pipeline's end or an error, and says whether one has come.
  bool await_end(GstClockTime patience);
  /// The error's text, or nothing.
  const std::string& failure() const { return failure_; }

  /// The seconds that the file says that it lasts, if it says so; else an estimate, or 0.
  double duration() const;
  const DecoderFindings& findings() const { return *findings_; }
  // These are known once a stream has appeared.
  std::string container() const;
  bool is_matroska() const;
  bool is_avi() const { return container() == "video/x-msvideo"; }
  /// Whether the container is one of broadcast, which may be cut and joined anywhere.
  bool is_broadcast() const { return container().starts_with("video/mpeg"); }

 private:
  void connect_signals();
  int select_element(const GstCaps* caps, GstElementFactory* factory) const;
  void take_pad(GstPad* pad);
  void watch_decoder(GstElement* decoder);
  void fail(const std::string& reason) const;

  Options options_;
  Mp4Index index_;
  gst::Owned<GstElement> pipeline_;
  std::string failure_;
  // The pipeline's threads write these.
  std::atomic<bool> has_video_ = false;
  std::shared_ptr<DecoderFindings> findings_ = std::make_shared<DecoderFindings>();
};

}  // namespace saliency
