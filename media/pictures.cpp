// SPDX-License-Identifier: LGPL-2.1-or-later

#include "media/pictures.h"

#include <bit>
#include <cstring>
#include <mutex>
#include <opencv2/imgproc.hpp>
#include <set>
#include <vips/vips8>

#include "core/error.h"
#include "core/files.h"
#include "core/text.h"
#include "saliency/frame.h"

namespace saliency {
namespace {

constexpr size_t kMaxImageBytes = size_t{1} << 30;

void set_up_libvips() {
  if (VIPS_INIT("gst-saliency") != 0)
    throw InputError("libvips cannot start: {}", vips_error_buffer());
  vips_concurrency_set(1);  // Callers share out whole pictures among their own threads.
  vips_cache_set_max(0);
  g_log_set_handler(
      "VIPS", G_LOG_LEVEL_WARNING, [](const char*, GLogLevelFlags, const char*, gpointer) {},
      nullptr);
}

void start_libvips() {
  static std::once_flag started;
  std::call_once(started, set_up_libvips);
}

// A view of an image whose rows follow one another.
vips::VImage view_of(const cv::Mat& image) {
  const bool words = image.depth() == CV_16U;
  vips::VImage view = vips::VImage::new_from_memory(image.data, image.total() * image.elemSize(),
                                                    image.cols, image.rows, image.channels(),
                                                    words ? VIPS_FORMAT_USHORT : VIPS_FORMAT_UCHAR);
  const auto gray = words ? VIPS_INTERPRETATION_GREY16 : VIPS_INTERPRETATION_B_W;
  return view.copy(vips::VImage::option()->set(
      "interpretation", image.channels() == 1 ? gray : VIPS_INTERPRETATION_sRGB));
}

// `format` is a file's extension, with any options in brackets.
std::string encode(const cv::Mat& image, const std::string& profile, const std::string& format) {
  vips::VImage view = view_of(image);
  if (!profile.empty())
    vips_image_set_blob_copy(view.get_image(), VIPS_META_ICC_NAME, profile.data(), profile.size());
  g_autofree void* bytes = nullptr;
  size_t size = 0;
  view.write_to_buffer(format.c_str(), &bytes, &size);
  return {static_cast<const char*>(bytes), size};
}

// The first of the messages that libvips has collected, which is the cause of the others.
std::string libvips_reason() {
  g_autofree char* messages = vips_error_buffer_copy();
  const std::string reason(messages, std::strcspn(messages, "\n"));
  return reason.empty() ? "libvips gives no reason" : reason;
}

// For a file whose name does not say. Some of libvips's loaders would take a table or a clip too.
bool is_picture(const std::filesystem::path& path) {
  start_libvips();
  const char* loader = vips_foreign_find_load(path.c_str());
  vips_error_clear();
  return loader != nullptr &&
         g_regex_match_simple("Jpeg|Jp2k|Png|Ppm|Rad|Tiff|Webp", loader, G_REGEX_CASELESS, {});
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
  std::string profile;

  // libvips reads the pictures, since OpenCV loses the alpha or the rotation of several formats,
  // and fills up a JPEG that is cut short.
  explicit Decoded(const std::filesystem::path& path,
                   const std::function<double(Size)>& least_scale = {}) {
    start_libvips();
    const std::string bytes = read_file(path, kMaxImageBytes);
    jpeg = bytes.starts_with("\xFF\xD8");
    try {
      naming(path.string(), [&] { decode(open(bytes, least_scale)); });
    } catch (const vips::VError&) {
      throw InputError("{}: the picture cannot be read: {}", path.string(), libvips_reason());
    }
  }

  cv::Mat brightest() const {
    std::vector<cv::Mat> channels;
    cv::split(levels, channels);
    if (channels.size() >= 3) channels[0] = cv::max(channels[0], cv::max(channels[1], channels[2]));
    return channels[0];
  }

  vips::VImage open(const std::string& bytes,
                    const std::function<double(Size)>& least_scale) const {
    if (bytes.empty() || vips_foreign_find_load_buffer(bytes.data(), bytes.size()) == nullptr) {
      vips_error_clear();
      throw InputError("this is not a picture");
    }
    const auto strict = [] { return vips::VImage::option()->set("fail_on", VIPS_FAIL_ON_ERROR); };
    vips::VImage image = vips::VImage::new_from_buffer(bytes, "", strict());
    // Only the header has been read so far.
    if (std::max(image.width(), image.height()) > kMaxFrameSide) {
      throw InputError("the picture is {}x{}; the limit is {} pixels a side", image.width(),
                       image.height(), kMaxFrameSide);
    }
    if (!jpeg || !least_scale) return image;
    const bool turned = vips_image_get_orientation_swap(image.get_image()) != FALSE;
    const double most =
        1 / least_scale(Orientation{turned}.apply(Size{image.width(), image.height()}));
    const auto shrink =
        static_cast<int>(std::bit_floor(static_cast<unsigned>(std::clamp(most, 1.0, 8.0))));
    return shrink > 1 ? vips::VImage::new_from_buffer(bytes, "", strict()->set("shrink", shrink))
                      : image;
  }

  void decode(vips::VImage image) {
    if (image.coding() == VIPS_CODING_RAD) image = image.rad2float();
    const auto space = image.guess_interpretation();
    if (space == VIPS_INTERPRETATION_CMYK || space == VIPS_INTERPRETATION_LABQ ||
        space == VIPS_INTERPRETATION_LABS)
      image = image.colourspace(VIPS_INTERPRETATION_sRGB);
    if (space != VIPS_INTERPRETATION_CMYK && image.bands() >= 3 &&
        image.get_typeof(VIPS_META_ICC_NAME) != 0) {
      size_t length = 0;
      const auto* start = static_cast<const char*>(image.get_blob(VIPS_META_ICC_NAME, &length));
      profile.assign(start, length);
    }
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
  return read_photograph(path, {}).image;
}

Photograph read_photograph(const std::filesystem::path& path,
                           const std::function<double(Size)>& least_scale) {
  Decoded file(path, least_scale);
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
  return {image, file.profile};
}

cv::Mat read_levels(const std::filesystem::path& path) {
  cv::Mat levels;
  Decoded(path).brightest().convertTo(levels, CV_32F);
  return levels;
}

cv::Mat read_marks(const std::filesystem::path& path) {
  const Decoded file(path);
  const cv::Mat level = file.brightest();
  // JPEG leaves faint specks around each mark.
  return level > (file.jpeg ? cv::norm(level, cv::NORM_INF) / 2 : 0);
}

void write_image(const std::filesystem::path& path, const cv::Mat& image) {
  write_photograph(path, {image, {}});
}

void write_photograph(const std::filesystem::path& path, const Photograph& photograph,
                      int quality) {
  const cv::Mat& image = photograph.image;
  start_libvips();
  std::string format = folded(path.extension().string());
  if (format.empty() || format.ends_with(']') ||
      vips_foreign_find_save_buffer(format.c_str()) == nullptr) {
    vips_error_clear();
    throw InputError("cannot write {}: name it .png or .jpg", path.string());
  }
  // Maps are smooth, so the difference from the pixel to the left packs well even at the quickest
  // level.
  if (format == ".png") format += "[compression=1,filter=sub]";
  if (format == ".jpg" || format == ".jpeg" || format == ".webp")
    format += fmt::format("[Q={},background=255]", quality);
  cv::Mat levels = image.clone();
  if (image.channels() > 1)
    cv::cvtColor(image, levels, image.channels() == 3 ? cv::COLOR_BGR2RGB : cv::COLOR_BGRA2RGBA);
  try {
    write_file(path, encode(levels, photograph.profile, format));
  } catch (const vips::VError&) {
    throw InputError("cannot write {}: {}", path.string(), libvips_reason());
  }
}

bool is_image(const std::filesystem::path& path) {
  static const std::set<std::string> extensions{".avif", ".bmp", ".gif", ".heic", ".jpeg", ".jpg",
                                                ".pgm",  ".png", ".ppm", ".tif",  ".tiff", ".webp"};
  return extensions.contains(folded(path.extension().string())) || is_picture(path);
}

std::vector<std::filesystem::path> list_images(const std::filesystem::path& folder) {
  return list_files(folder, is_image);
}

}  // namespace saliency
