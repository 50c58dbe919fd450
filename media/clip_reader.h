// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <filesystem>
#include <memory>
#include <opencv2/core/mat.hpp>

#include "saliency/geometry.h"

namespace saliency {

/// Reads a video file as its viewers saw it: upright, in the colours that the elements would take
/// from it, at one size, and at a steady rate from its first frame on. Where the file's own rate
/// varies, frames are repeated or left out. Every method throws Error, naming the file, if it finds
/// the clip damaged or cut short.
///
/// It uses FFmpeg's libraries, since OpenCV's VideoCapture promises none of this.
class ClipReader {
 public:
  explicit ClipReader(const std::filesystem::path& path);
  ~ClipReader();
  ClipReader(const ClipReader&) = delete;
  ClipReader& operator=(const ClipReader&) = delete;

  Size size() const;
  /// The width of a pixel over its height.
  double pixel_aspect() const;
  double rate() const;
  /// By the packets; a few at either end may turn out not to be decodable.
  int frames() const;

  /// Moves to the next frame; false at the end.
  bool advance();
  /// The current frame as BGR.
  cv::Mat image();

 private:
  class Decoder;

  std::filesystem::path path_;
  std::unique_ptr<Decoder> decoder_;
};

}  // namespace saliency
