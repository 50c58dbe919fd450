#include "train/media.h"

#include <opencv2/imgcodecs.hpp>
#include <opencv2/imgproc.hpp>
#include <set>

#include "core/error.h"
#include "core/files.h"
#include "train/text.h"

namespace saliency {
namespace {

constexpr size_t kMaxImageBytes = size_t{1} << 30;

cv::Mat decode(std::string& bytes) {
  const cv::Mat encoded(1, static_cast<int>(bytes.size()), CV_8U, bytes.data());
  if (bytes.starts_with("\xFF\xD8")) {
    // libjpeg fills a cut-off picture with gray, and OpenCV does not pass its warning on.
    if (bytes.find("\xFF\xD9", bytes.rfind("\xFF\xDA")) == std::string::npos) return {};
  } else if (cv::Mat image = cv::imdecode(encoded, cv::IMREAD_UNCHANGED);
             image.empty() || image.channels() == 4) {
    return image;  // Only this mode keeps alpha, and only the other one reads EXIF.
  }
  return cv::imdecode(encoded, cv::IMREAD_COLOR | cv::IMREAD_ANYDEPTH);
}

}  // namespace

cv::Mat read_image(const std::filesystem::path& path) {
  std::string bytes = read_file(path, kMaxImageBytes);
  cv::Mat image;
  try {
    if (!bytes.empty()) image = decode(bytes);
  } catch (const cv::Exception& error) {
    throw Error("{}: the picture cannot be decoded: {}", path.string(), error.err);
  }
  if (image.empty()) throw Error("{}: this is not a picture, or it is cut short", path.string());
  if (std::max(image.cols, image.rows) > kMaxFrameSide) {
    throw Error("{}: the picture is {}x{}; the limit is {} pixels a side", path.string(),
                image.cols, image.rows, kMaxFrameSide);
  }
  if (image.depth() != CV_8U)
    image.convertTo(image, CV_8U, image.depth() == CV_16U ? 1.0 / 257 : 255);
  return image;
}

void write_image(const std::filesystem::path& path, const cv::Mat& image) {
  if (!cv::haveImageWriter(path.string()))
    throw Error("cannot write {}: name it .png or .jpg", path.string());
  std::vector<uint8_t> bytes;
  cv::imencode(path.extension().string(), image, bytes);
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
  cv::Mat small;
  cv::resize(opaque, small, {even(image.cols), even(image.rows)}, 0, 0, cv::INTER_AREA);
  cv::cvtColor(small, planes_, cv::COLOR_BGR2YUV_I420);
}

Frame CompactImage::frame() const {
  const Size size{planes_.cols, planes_.rows * 2 / 3};
  uint8_t* chroma = planes_.data + size.area();
  return {{&PixelFormat::named("I420"), size, {.full_range = false}},
          {planes_.data, chroma, chroma + size.area() / 4},
          {size.width, size.width / 2, size.width / 2}};
}

ClipReader::ClipReader(const std::filesystem::path& path)
    : capture_(absolute(path).string(), cv::CAP_FFMPEG), rate_(capture_.get(cv::CAP_PROP_FPS)) {
  if (!capture_.isOpened() || !(rate_ > 0))
    throw Error("{}: this is not a video that can be read", path.string());
}

Size ClipReader::size() const {
  return {cvRound(capture_.get(cv::CAP_PROP_FRAME_WIDTH)),
          cvRound(capture_.get(cv::CAP_PROP_FRAME_HEIGHT))};
}

int ClipReader::frames() const {
  return cvRound(capture_.get(cv::CAP_PROP_FRAME_COUNT));
}

cv::Mat ClipReader::image() {
  cv::Mat image;
  capture_.retrieve(image);
  return image;
}

}  // namespace saliency
