// SPDX-License-Identifier: LGPL-2.1-or-later

#include "train/media.h"

#include <glib.h>

#include <mutex>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>
#include <set>

#include "core/error.h"
#include "core/files.h"
#include "train/text.h"

namespace saliency {
namespace {

constexpr size_t kMaxImageBytes = size_t{1} << 30;

// OpenCV allocates a picture as soon as it has read the header, so this is where a small file that
// declares a huge one can be stopped.
class LimitedAllocator : public cv::MatAllocator {
 public:
  cv::UMatData* allocate(int dims, const int* sizes, int type, void* data, size_t* step,
                         cv::AccessFlag flags, cv::UMatUsageFlags usage) const override {
    if (dims == 2 && int64_t{sizes[0]} * sizes[1] > int64_t{kMaxFrameSide} * kMaxFrameSide)
      refuse_size(sizes[1], sizes[0]);
    return usual_->allocate(dims, sizes, type, data, step, flags, usage);
  }
  bool allocate(cv::UMatData* data, cv::AccessFlag flags, cv::UMatUsageFlags usage) const override {
    return usual_->allocate(data, flags, usage);
  }
  void deallocate(cv::UMatData* data) const override { usual_->deallocate(data); }

  [[noreturn]] static void refuse_size(int width, int height) {
    throw Error("the picture is {}x{}; the limit is {} pixels a side", width, height,
                kMaxFrameSide);
  }

 private:
  cv::MatAllocator* usual_ = cv::Mat::getStdAllocator();
};

bool is_jpeg(std::string_view bytes) {
  return bytes.starts_with("\xFF\xD8");
}

// libjpeg fills a cut-off picture with gray, and OpenCV does not pass its warning on. Thumbnails
// before the picture and data after it have markers of their own.
bool is_whole_jpeg(std::string_view bytes) {
  size_t at = 0;
  while (at + 4 <= bytes.size() && bytes.substr(at, 2) != "\xFF\xDA") {
    const auto byte = [&](size_t i) { return size_t{static_cast<uint8_t>(bytes[at + i])}; };
    const bool segment = byte(0) == 0xFF && byte(1) != 0xFF && byte(1) != 0xD8;
    at += segment ? 2 + (byte(2) << 8 | byte(3)) : 1;
  }
  return bytes.find("\xFF\xD9", at) != std::string_view::npos;
}

// Empty if the bytes cannot be decoded in this mode.
cv::Mat decode(std::string& bytes, int mode) {
  static LimitedAllocator allocator;
  static std::once_flag installed;
  std::call_once(installed, [] { cv::Mat::setDefaultAllocator(&allocator); });
  if (bytes.empty() || (is_jpeg(bytes) && !is_whole_jpeg(bytes))) return {};
  try {
    cv::Mat image =
        cv::imdecode(cv::Mat(1, static_cast<int>(bytes.size()), CV_8U, bytes.data()), mode);
    if (std::max(image.cols, image.rows) > kMaxFrameSide)
      LimitedAllocator::refuse_size(image.cols, image.rows);
    return image;
  } catch (const cv::Exception&) {
    return {};
  }
}

// Turns a picture with alpha as its opaque twin has been turned.
cv::Mat turned_like(const cv::Mat& stored, const cv::Mat& upright) {
  for (int way = 0; way < 8; ++way) {
    cv::Mat turned = way >= 4 ? stored.t() : stored.clone();
    if (way % 4 != 0) cv::flip(turned, turned, way % 4 - 2);
    cv::Mat opaque;
    cv::cvtColor(turned, opaque, cv::COLOR_BGRA2BGR);
    if (opaque.size() == upright.size() && opaque.type() == upright.type() &&
        cv::norm(opaque, upright) == 0)
      return turned;
  }
  return stored;
}

// Only one of OpenCV's modes keeps alpha and takes every depth, and only the other reads EXIF.
cv::Mat decode_upright(std::string& bytes) {
  if (bytes.starts_with("P7"))
    throw Error("PAM is not read, as OpenCV mixes up its channels; use PNG");
  cv::Mat image = decode(bytes, is_jpeg(bytes) ? cv::IMREAD_COLOR : cv::IMREAD_UNCHANGED);
  if (image.empty()) throw Error("this is not a picture, or it is cut short");
  if (bytes.find("eXIf") != std::string::npos && !is_jpeg(bytes)) {
    const cv::Mat upright = decode(bytes, cv::IMREAD_COLOR | cv::IMREAD_ANYDEPTH);
    if (!upright.empty()) image = image.channels() == 4 ? turned_like(image, upright) : upright;
  }
  return image;
}

// The level that stands for white.
double white_of(const cv::Mat& image, const std::string& bytes) {
  // Binary PGM and PPM state it after the width and the height, and OpenCV does not scale by it.
  static const GRegex* const netpbm =
      g_regex_new(R"(^P[56](?:(?:\s|#.*\n)+(\d+)){3})", G_REGEX_RAW, {}, nullptr);
  g_autoptr(GMatchInfo) match = nullptr;
  if (g_regex_match(netpbm, bytes.c_str(), {}, &match)) {
    g_autofree char* level = g_match_info_fetch(match, 1);
    return g_ascii_strtod(level, nullptr);
  }
  if (image.depth() == CV_8U) return 255;
  if (image.depth() == CV_16U) return 65535;
  if (image.depth() >= CV_32F && cv::mean(image)[0] <= 1) return 1;
  throw Error(
      "its levels have no known white; save it as 8-bit, 16-bit unsigned, or floats in 0..1");
}

}  // namespace

cv::Mat read_image(const std::filesystem::path& path) {
  std::string bytes = read_file(path, kMaxImageBytes);
  cv::Mat image = naming(path.string(), [&] {
    cv::Mat decoded = decode_upright(bytes);
    decoded.convertTo(decoded, CV_8U, 255 / white_of(decoded, bytes));
    return decoded;
  });
  // A 32-bit BMP may have zeros for padding where another has alpha.
  if (bytes.starts_with("BM") && image.channels() == 4 && cv::sum(image)[3] == 0)
    cv::cvtColor(image, image, cv::COLOR_BGRA2BGR);
  if (image.channels() == 1) cv::cvtColor(image, image, cv::COLOR_GRAY2BGR);
  return image;
}

cv::Mat read_marks(const std::filesystem::path& path) {
  std::string bytes = read_file(path, kMaxImageBytes);
  std::vector<cv::Mat> channels;
  cv::split(naming(path.string(), [&] { return decode_upright(bytes); }), channels);
  cv::Mat level = channels[0];
  if (channels.size() >= 3) level = cv::max(level, cv::max(channels[1], channels[2]));
  // JPEG leaves faint specks around each mark.
  return level > (is_jpeg(bytes) ? cv::norm(level, cv::NORM_INF) / 2 : 0);
}

void write_image(const std::filesystem::path& path, const cv::Mat& image) {
  std::vector<uint8_t> bytes;
  try {
    CV_Assert(cv::imencode(path.extension().string(), image, bytes));
  } catch (const cv::Exception&) {
    throw Error("cannot write {}: name it .png or .jpg", path.string());
  }
  write_file(path, {reinterpret_cast<const char*>(bytes.data()), bytes.size()});
}

std::vector<std::filesystem::path> list_images(const std::filesystem::path& folder) {
  static const std::set<std::string> extensions{".bmp", ".jpeg", ".jpg",  ".pgm", ".png",
                                                ".ppm", ".tif",  ".tiff", ".webp"};
  std::vector<std::filesystem::path> paths;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    const std::filesystem::path& path = entry.path();
    if (entry.is_directory() || path.filename().string().starts_with('.')) continue;
    if (extensions.contains(folded(path.extension().string())) ||
        cv::haveImageReader(path.string()))
      paths.push_back(path);
  }
  std::ranges::sort(paths);
  return paths;
}

Frame frame_of(const cv::Mat& image) {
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

Frame CompactImage::frame() const {
  const Size size{planes_.cols, planes_.rows * 2 / 3};
  uint8_t* chroma = planes_.data + size.area();
  return {{&PixelFormat::named("I420"), size, {.full_range = false}},
          {planes_.data, chroma, chroma + size.area() / 4},
          {size.width, size.width / 2, size.width / 2}};
}

}  // namespace saliency
