// SPDX-License-Identifier: LGPL-2.1-or-later

#include <opencv2/imgproc.hpp>

#include "analysis/registry.h"
#include "batch.h"
#include "commands.h"
#include "core/error.h"
#include "framing/composer.h"
#include "framing/planner.h"
#include "framing/spotter.h"
#include "media/clip_reader.h"
#include "media/images.h"
#include "media/pictures.h"
#include "shapes.h"

namespace saliency::tool {
namespace {

namespace fs = std::filesystem;

// How far a picture may be shrunk as it is decoded, and still serve the model and every size.
double least_scale(Size picture, const PictureSpec& spec, std::span<const Size> sizes) {
  constexpr double kSpare = 1.5;  // The decoder's own shrinking is crude, so the last step is not.
  double scale = spec.luma_side * std::sqrt(spec.blocks / static_cast<double>(picture.area()));
  for (const Size size : sizes)
    scale = std::max(
        {scale, kSpare * size.width / picture.width, kSpare * size.height / picture.height});
  return scale;
}

cv::Mat cut(const Frame& frame, const Sighting& seen, Size size) {
  const Shapes shapes = Shapes::of(frame.layout.size, 1, size, 1, {});
  Planner planner(shapes, true);
  planner.observe(seen);
  cv::Mat image(size.height, size.width, frame.layout.format->alpha >= 0 ? CV_8UC4 : CV_8UC3);
  Composer().draw(compose(planner.place(Layout::kCrop, {}), shapes), frame, frame_of(image));
  return image;
}

}  // namespace

void thumbnail(Options& options) {
  constexpr double kUsualQuality = 85;
  std::string name;
  AnalyserOptions analysis;
  std::string folder;
  std::vector<std::string> size_texts;
  std::string format;
  double quality = kUsualQuality;
  bool force = false;
  options.add("output,o", "The folder to write to", "DIR", folder);
  options.add("size", "The exact sizes to make", "WxH...", size_texts);
  options.add("format", "jpg, png or webp (default: each picture's own)", "FORMAT", format);
  options.add("quality", "Of JPEG and WebP, from 1 to 100 (default: 85)", 1, 100, quality);
  options.add_analysis(name, analysis);
  options.add_force(force);
  auto words = options.parse(
      "PICTURE...", "Write upright thumbnails that keep the subject, as DIR/<stem>-WxH.<format>.");
  std::vector<Size> sizes;
  for (const std::string& text : size_texts) {
    // The list of sizes takes all the words up to the next option, and so any pictures that follow.
    if (std::error_code ignored; !sizes.empty() && fs::exists(text, ignored)) {
      words.push_back(text);
    } else if (const Size size = parse_size(text); std::ranges::count(sizes, size) == 0) {
      sizes.push_back(size);
    }
  }
  if (words.empty() || folder.empty() || sizes.empty())
    throw InputError("thumbnail needs PICTURE... -o DIR --size WxH...");
  if (!format.empty()) check_choice("--format", format, {"jpg", "png", "webp"});

  const auto model = load_model(name);
  const std::vector<Task> tasks =
      list_tasks(words, folder, is_image, [&](const fs::path& input, const fs::path& stem) {
        std::vector<fs::path> paths;
        paths.reserve(sizes.size());
        for (const auto [width, height] : sizes)
          paths.emplace_back(fmt::format("{}-{}x{}{}", stem.string(), width, height,
                                         format.empty() ? picture_extension(input) : "." + format));
        return paths;
      });
  check_outputs(tasks, std::array<fs::path, 1>{name}, force);
  make_folders(tasks);
  ThreadPool pool(0);
  std::vector<std::optional<FrameAnalyser>> analysers(pool.size());
  Batch batch;
  batch.attempt_all(tasks, pool, [&](const Task& task, int thread) {
    if (is_clip(task.input)) throw InputError("this is a video, not a picture");
    if (!analysers[thread]) analysers[thread].emplace(model, analysis);
    const Photograph photograph = read_photograph(
        task.input, [&](Size size) { return least_scale(size, model->picture_spec(), sizes); });
    const Frame frame = frame_of(photograph.image);
    const Sighting seen =
        Spotter().spot({&analysers[thread]->analyse(frame), &frame}, {}, {.text = false});
    // Colours are scaled premultiplied, so that those under transparent pixels do not show.
    const bool transparent = photograph.image.channels() == 4;
    if (transparent) cv::cvtColor(photograph.image, photograph.image, cv::COLOR_RGBA2mRGBA);
    for (size_t i = 0; i < sizes.size(); ++i) {
      cv::Mat image = cut(frame, seen, sizes[i]);
      if (transparent) cv::cvtColor(image, image, cv::COLOR_mRGBA2RGBA);
      write_photograph(task.outputs[i], {image, photograph.profile}, static_cast<int>(quality));
    }
  });
  batch.finish("pictures got no thumbnail");
}

}  // namespace saliency::tool
