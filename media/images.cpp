// SPDX-License-Identifier: LGPL-2.1-or-later

#include "media/images.h"

#include <turbojpeg.h>

#include <memory>
#include <opencv2/imgproc.hpp>

#include "core/error.h"
#include "image/scaler.h"

namespace saliency {
namespace {

// TurboJPEG codes planes as they are, with no conversion of colours or range.
using Codec = std::unique_ptr<void, decltype(&tjDestroy)>;

std::vector<uint8_t> compress(const cv::Mat& planes, Size size, int subsampling, int quality) {
  const Codec codec(tjInitCompress(), tjDestroy);
  std::vector<uint8_t> jpeg(tjBufSize(size.width, size.height, subsampling));
  uint8_t* start = jpeg.data();
  auto length = tjBufSize(size.width, size.height, subsampling);
  if (tjCompressFromYUV(codec.get(), planes.data, size.width, 1, size.height, subsampling, &start,
                        &length, quality, TJFLAG_NOREALLOC | TJFLAG_ACCURATEDCT) != 0)
    throw InputError("cannot write a JPEG: {}", tjGetErrorStr2(codec.get()));
  jpeg.resize(length);
  return jpeg;
}

cv::Mat decompress(std::span<const uint8_t> jpeg, int subsampling) {
  const Codec codec(tjInitDecompress(), tjDestroy);
  Size size;
  int found = 0;
  int colours = 0;
  if (tjDecompressHeader3(codec.get(), jpeg.data(), jpeg.size(), &size.width, &size.height, &found,
                          &colours) != 0 ||
      found != subsampling ||
      (found == TJSAMP_420 && (size.width % 2 != 0 || size.height % 2 != 0)))
    throw InputError("the JPEG is damaged");
  cv::Mat planes(subsampling == TJSAMP_420 ? size.height * 3 / 2 : size.height, size.width, CV_8U);
  if (tjDecompressToYUV2(codec.get(), jpeg.data(), jpeg.size(), planes.data, size.width, 1,
                         size.height, TJFLAG_ACCURATEDCT) != 0)
    throw InputError("the JPEG is damaged: {}", tjGetErrorStr2(codec.get()));
  return planes;
}

}  // namespace

Size upright_size(const Frame& frame) {
  return frame.layout.orientation.apply(frame.visible().size());
}

double upright_pixel_aspect(const Frame& frame) {
  return frame.layout.orientation.transpose ? 1 / frame.layout.pixel_aspect
                                            : frame.layout.pixel_aspect;
}

cv::Mat upright_image(const Frame& frame, Size size) {
  // A grid of single pixels, on a frame whose pixels are shaped so that the grid comes out as
  // `size`.
  const Size stored = frame.layout.orientation.apply(size);
  const Rect visible = frame.visible();
  Frame shaped = frame;
  shaped.layout.pixel_aspect = 1.0 * stored.width / stored.height * visible.height / visible.width;
  Picture picture;
  Scaler().scale(shaped, visible, {static_cast<int>(size.area()), 1, 1}, picture);
  std::vector<cv::Mat> channels(3);
  for (int c = 0; c < 3; ++c) mat_of(picture.rgb, 2 - c).convertTo(channels[c], CV_8U, 255);
  cv::Mat image;
  cv::merge(channels, image);
  return image;
}

MutableFrame frame_of(const cv::Mat& image) {
  return {{&PixelFormat::named(image.channels() == 4 ? "BGRA" : "BGR"), {image.cols, image.rows}},
          {image.data},
          {static_cast<ptrdiff_t>(image.step)}};
}

cv::Mat mat_of(const Planes& planes, int channel) {
  return {planes.height(), planes.width(), CV_32F, const_cast<float*>(planes.row(0, channel)),
          planes.stride() * sizeof(float)};
}

cv::Mat to_i420(const cv::Mat& image, Size size) {
  cv::Mat scaled;
  cv::Mat planes;
  cv::resize(image, scaled, {size.width, size.height}, 0, 0, cv::INTER_AREA);
  cv::cvtColor(scaled, planes, cv::COLOR_BGR2YUV_I420);
  // That takes the colour of each 2x2 block from its first pixel, where the mean is wanted.
  cv::Mat blocks;
  cv::resize(scaled, blocks, scaled.size() / 2, 0, 0, cv::INTER_AREA);
  cv::resize(blocks, scaled, scaled.size(), 0, 0, cv::INTER_NEAREST);
  cv::cvtColor(scaled, blocks, cv::COLOR_BGR2YUV_I420);
  blocks.rowRange(size.height, blocks.rows).copyTo(planes.rowRange(size.height, planes.rows));
  return planes;
}

CompactImage::CompactImage(const cv::Mat& image, double most_pixels) {
  cv::Mat opaque = image;
  if (image.channels() == 4) {
    opaque = cv::Mat(image.size(), CV_8UC3);
    for_each_cell({image.cols, image.rows}, [&](int x, int y) {
      const auto& pixel = image.at<cv::Vec4b>(y, x);
      for (int c = 0; c < 3; ++c)
        opaque.at<cv::Vec3b>(y, x)[c] = 128 + (pixel[c] - 128) * pixel[3] / 255;
    });
  }
  const double shrink = std::min(1.0, std::sqrt(most_pixels / static_cast<double>(image.total())));
  const auto even = [shrink](int side) { return 2 * std::max(1, cvRound(side * shrink / 2)); };
  planes_ = to_i420(opaque, {even(image.cols), even(image.rows)});
}

CompactImage::CompactImage(std::span<const uint8_t> jpeg) : planes_(decompress(jpeg, TJSAMP_420)) {}

std::vector<uint8_t> CompactImage::to_jpeg(int quality) const {
  return compress(planes_, frame().layout.size, TJSAMP_420, quality);
}

cv::Mat through_jpeg(const cv::Mat& gray, int quality) {
  return decompress(compress(gray.clone(), {gray.cols, gray.rows}, TJSAMP_GRAY, quality),
                    TJSAMP_GRAY);
}

Frame CompactImage::frame() const {
  const Size size{planes_.cols, planes_.rows * 2 / 3};
  uint8_t* chroma = planes_.data + size.area();
  return {{&PixelFormat::named("I420"), size, {.full_range = false}},
          {planes_.data, chroma, chroma + size.area() / 4},
          {size.width, size.width / 2, size.width / 2}};
}

}  // namespace saliency
