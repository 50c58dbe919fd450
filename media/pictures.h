// SPDX-License-Identifier: LGPL-2.1-or-later

// Pictures on disk.
#pragma once

#include <filesystem>
#include <opencv2/core/mat.hpp>

#include "core/planes.h"
#include "saliency/frame.h"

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
MutableFrame frame_of(const cv::Mat& image);
cv::Mat mat_of(const Planes& planes, int channel = 0);

/// Scales BGR to an even size, as BT.601 I420 of limited range.
cv::Mat to_i420(const cv::Mat& image, Size size);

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

}  // namespace saliency
