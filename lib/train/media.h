// SPDX-License-Identifier: LGPL-2.1-or-later

// Pictures and clips on disk, by way of OpenCV.
#pragma once

#include <filesystem>
#include <opencv2/core/mat.hpp>
#include <opencv2/videoio.hpp>

#include "core/planes.h"
#include "image/frame.h"

namespace saliency {

/// Reads any picture as 8-bit BGR, or BGRA if it has alpha. An EXIF rotation is
/// applied. Throws Error, naming the file.
cv::Mat read_image(const std::filesystem::path& path);

/// Reads a picture that is black but for some marks, as a mask of the marks.
cv::Mat read_marks(const std::filesystem::path& path);

/// Writes a picture atomically, in the format that the file's extension names.
void write_image(const std::filesystem::path& path, const cv::Mat& image);

/// The pictures in a folder and those below it, in order of name.
std::vector<std::filesystem::path> list_images(const std::filesystem::path& folder);

/// Views of each other's memory.
Frame frame_of(const cv::Mat& image);
cv::Mat mat_of(const Planes& planes, int channel = 0);

/// An 8-bit I420 image of even size, half the memory of the BGR or BGRA that it is made from.
class CompactImage {
 public:
  CompactImage() = default;
  /// Shrinks the image to about `most_pixels`.
  CompactImage(const cv::Mat& image, double most_pixels);
  Frame frame() const;
  bool empty() const { return planes_.empty(); }

 private:
  cv::Mat planes_;
};

class ClipReader {
 public:
  /// Throws Error, naming the file.
  explicit ClipReader(const std::filesystem::path& path);

  Size size() const;
  double rate() const { return rate_; }
  /// As the container states it, or else by reading to the end.
  int count_frames();

  /// Moves to the next frame; false at the end.
  bool advance() { return capture_.grab(); }
  /// The current frame as BGR.
  cv::Mat image();

 private:
  cv::VideoCapture capture_;
  double rate_;
};

}  // namespace saliency
