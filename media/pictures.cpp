// SPDX-License-Identifier: LGPL-2.1-or-later

#include "media/pictures.h"

#include <cstring>
#include <mutex>
#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>
#include <set>
#include <vips/vips8>

#include "core/error.h"
#include "core/files.h"
#include "core/text.h"

namespace saliency {
namespace {

constexpr size_t kMaxImageBytes = size_t{1} << 30;

void start_libvips() {
  if (VIPS_INIT("gst-saliency") != 0)
    throw InputError("libvips cannot start: {}", vips_error_buffer());
  vips_concurrency_set(1);  // Callers share out whole pictures among their own threads.
  vips_cache_set_max(0);
  g_log_set_handler(
      "VIPS", G_LOG_LEVEL_WARNING, [](const char*, GLogLevelFlags, const char*, gpointer) {},
      nullptr);
}

// The first of the messages that libvips has collected, which is the cause of the others.
std::string libvips_reason() {
  g_autofree char* messages = vips_error_buffer_copy();
  const std::string reason(messages, std::strcspn(messages, "\n"));
  return reason.empty() ? "libvips gives no reason" : reason;
}

int depth_of(const vips::VImage& image) {
  if (image.format() == VIPS_FORMAT_UCHAR) return CV_8U;
  if (image.format() == VIPS_FORMAT_USHORT) return CV_16U;
  return CV_32F;
}

// An upright picture in its file's own levels: gray or RGB, and then any alpha.
struct Decoded {
  cv::Mat levels;
  double white = 0;  // 0 if the file does not settle it.
  bool jpeg;

  // libvips reads the pictures, since OpenCV loses the alpha or the rotation of several formats,
  // and fills up a JPEG that is cut short.
  explicit Decoded(const std::filesystem::path& path) {
    static std::once_flag started;
    std::call_once(started, start_libvips);
    const std::string bytes = read_file(path, kMaxImageBytes);
    jpeg = bytes.starts_with("\xFF\xD8");
    try {
      naming(path.string(), [&] { decode(bytes); });
    } catch (const vips::VError&) {
      throw InputError("{}: the picture cannot be read: {}", path.string(), libvips_reason());
    }
  }

  void decode(const std::string& bytes) {
    if (bytes.empty() || vips_foreign_find_load_buffer(bytes.data(), bytes.size()) == nullptr) {
      vips_error_clear();
      throw InputError("this is not a picture");
    }
    vips::VImage image = vips::VImage::new_from_buffer(
        bytes, "", vips::VImage::option()->set("fail_on", VIPS_FAIL_ON_ERROR));
    // Only the header has been read so far.
    if (std::max(image.width(), image.height()) > kMaxFrameSide) {
      throw InputError("the picture is {}x{}; the limit is {} pixels a side", image.width(),
                       image.height(), kMaxFrameSide);
    }
    if (image.coding() == VIPS_CODING_RAD) image = image.rad2float();
    const auto space = image.guess_interpretation();
    if (space == VIPS_INTERPRETATION_CMYK || space == VIPS_INTERPRETATION_LABQ ||
        space == VIPS_INTERPRETATION_LABS)
      image = image.colourspace(VIPS_INTERPRETATION_sRGB);
    if (image.bands() > 4) throw InputError("the picture has {} channels", image.bands());

    const int depth = depth_of(image);
    const bool floats = vips_band_format_isfloat(image.format()) != FALSE;
    image = (depth == CV_32F ? image.cast(VIPS_FORMAT_FLOAT) : image).autorot();
    levels.create(image.height(), image.width(), CV_MAKETYPE(depth, image.bands()));
    image.write(vips::VImage::new_from_memory(levels.data, levels.total() * levels.elemSize(),
                                              image.width(), image.height(), image.bands(),
                                              image.format()));
    if (depth == CV_32F) {
      white = floats && cv::norm(cv::mean(levels), cv::NORM_INF) <= 1 ? 1 : 0;
    } else if (image.get_typeof("ppm-max-value") != 0) {
      // One of libvips's two PPM loaders does not scale.
      white = image.get_double("ppm-max-value");
    } else {
      white = depth == CV_8U ? 255 : 65535;
    }
  }
};

}  // namespace

cv::Mat read_image(const std::filesystem::path& path) {
  Decoded file(path);
  if (file.white == 0) {
    throw InputError(
        "{}: its levels have no known white; save it as 8-bit, 16-bit unsigned, or floats in 0..1",
        path.string());
  }
  file.levels.convertTo(file.levels, CV_8U, 255 / file.white);
  const int channels = file.levels.channels();
  cv::Mat image;
  if (channels == 2) {
    image.create(file.levels.size(), CV_8UC4);
    cv::mixChannels(file.levels, image, {0, 0, 0, 1, 0, 2, 1, 3});
  } else if (channels == 1) {
    cv::cvtColor(file.levels, image, cv::COLOR_GRAY2BGR);
  } else {
    cv::cvtColor(file.levels, image, channels == 3 ? cv::COLOR_RGB2BGR : cv::COLOR_RGBA2BGRA);
  }
  return image;
}

cv::Mat read_marks(const std::filesystem::path& path) {
  const Decoded file(path);
  std::vector<cv::Mat> channels;
  cv::split(file.levels, channels);
  cv::Mat level = channels[0];
  if (channels.size() >= 3) level = cv::max(level, cv::max(channels[1], channels[2]));
  // JPEG leaves faint specks around each mark.
  return level > (file.jpeg ? cv::norm(level, cv::NORM_INF) / 2 : 0);
}

void write_image(const std::filesystem::path& path, const cv::Mat& image) {
  std::vector<uint8_t> bytes;
  if (!cv::haveImageWriter(path.string()))
    throw InputError("cannot write {}: name it .png or .jpg", path.string());
  CV_Assert(cv::imencode(path.extension().string(), image, bytes));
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

Frame CompactImage::frame() const {
  const Size size{planes_.cols, planes_.rows * 2 / 3};
  uint8_t* chroma = planes_.data + size.area();
  return {{&PixelFormat::named("I420"), size, {.full_range = false}},
          {planes_.data, chroma, chroma + size.area() / 4},
          {size.width, size.width / 2, size.width / 2}};
}

}  // namespace saliency
