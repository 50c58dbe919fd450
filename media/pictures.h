// SPDX-License-Identifier: LGPL-2.1-or-later

// Pictures on disk, all through libvips.
#pragma once

#include <filesystem>
#include <functional>
#include <opencv2/core/mat.hpp>
#include <vector>

#include "saliency/geometry.h"

namespace saliency {

/// Reads any picture as 8-bit BGR, or BGRA if it has alpha. An EXIF rotation is
/// applied. Throws Error, naming the file.
cv::Mat read_image(const std::filesystem::path& path);

struct Photograph {
  cv::Mat image;
  std::string profile;  ///< Its ICC profile, if it has one for RGB.
};

/// As read_image(). `least_scale` says, for a picture's upright size, how far it may be shrunk. A
/// JPEG is then decoded at a half, a quarter or an eighth of its size, which is much quicker.
Photograph read_photograph(const std::filesystem::path& path,
                           const std::function<double(Size)>& least_scale);

/// Reads the brightest of each pixel's colours, as floats in the file's own levels.
cv::Mat read_levels(const std::filesystem::path& path);

/// Reads a picture that is black but for some marks, as a mask of the marks.
cv::Mat read_marks(const std::filesystem::path& path);

/// Writes gray, BGR or BGRA atomically, in the format that the file's extension names.
void write_image(const std::filesystem::path& path, const cv::Mat& image);
/// `quality` is that of JPEG and WebP, from 1 to 100.
void write_photograph(const std::filesystem::path& path, const Photograph& photograph,
                      int quality = 95);

/// Whether a file has a picture's extension, or starts as a picture does.
bool is_image(const std::filesystem::path& path);

/// The pictures in a folder and those below it, in order of name.
std::vector<std::filesystem::path> list_images(const std::filesystem::path& folder);

}  // namespace saliency
