// SPDX-License-Identifier: LGPL-2.1-or-later

#include <fstream>

#include "analysis/registry.h"
#include "batch.h"
#include "commands.h"
#include "core/error.h"
#include "core/plane_math.h"
#include "drawing/gray_painter.h"
#include "drawing/overlay_painter.h"
#include "image/upright_map.h"
#include "media/clip_reader.h"
#include "media/images.h"
#include "media/pictures.h"
#include "media/video_pass.h"
#include "npy.h"
#include "partial_file.h"
#include "progress.h"

namespace saliency::tool {
namespace {

namespace fs = std::filesystem;

enum class Form : uint8_t { kGray, kDensities, kOverlay };

// The map on a grid that covers the whole frame, again with a mean of 1.
std::string densities(const Density& map, Size grid) {
  Planes values;
  DensitySampler().sample(map, grid, values);
  normalise_mean(values);
  return npy_values(values);
}

// `image` is the upright picture. Only an overlay needs more of it than its size.
void write_drawing(const Density& map, Form form, const cv::Mat& image, const fs::path& path) {
  if (form == Form::kOverlay) {
    OverlayPainter().draw(map, {}, {}, frame_of(image));
    write_image(path, image);
    return;
  }
  const cv::Mat gray(image.size(), CV_16U);
  GrayPainter().paint(map,
                      {gray.data, static_cast<ptrdiff_t>(gray.step), {gray.cols, gray.rows}, 16});
  write_image(path, gray);
}

void predict_picture(const Task& task, Form form, FrameAnalyser& analyser) {
  const cv::Mat image = read_image(task.input);
  const Density& map = analyser.analyse(frame_of(image));
  if (form == Form::kDensities) {
    write_file(task.outputs[0],
               npy_header({static_cast<size_t>(image.rows), static_cast<size_t>(image.cols)}) +
                   densities(map, {image.cols, image.rows}));
  } else {
    write_drawing(map, form, image, task.outputs[0]);
  }
}

std::string frame_name(size_t number) {
  return fmt::format("{:06}.png", number);
}

void check_written(std::ofstream& file, const fs::path& name) {
  if (!file.flush()) throw InputError("cannot write {}: {}", name.string(), g_strerror(errno));
}

// The first output is one array or a folder of pictures, and the second a table of the frames'
// times.
void predict_video(const Task& task, Form form, FrameAnalyser analyser, bool force) {
  const VideoFile file = VideoFile::open(task.input);
  const PartialFile maps(task.outputs[0], force);
  const PartialFile table(task.outputs[1], force);
  std::ofstream array;
  std::ofstream times(table.path());
  times << "frame,time\n";
  if (form == Form::kDensities) {
    array.open(maps.path(), std::ios::binary);
    array << npy_header({0, 0, 0});
  } else {
    create_directory(maps.path());
  }
  Density map;
  Size grid;
  size_t frames = 0;
  ProgressLine progress("Analysing " + task.input.filename().string());
  for_each_frame(
      file, [&](double share) { progress.show(share); },
      [&](const Frame& frame, double time) {
        reorient(analyser.analyse(frame, time), frame.layout.orientation, map);
        if (form == Form::kDensities) {
          if (frames == 0)
            grid = {cvRound(map.values.width() / map.area.width()),
                    cvRound(map.values.height() / map.area.height())};
          array << densities(map, grid);
          check_written(array, task.outputs[0]);
        } else {
          const Size size = upright_size(frame);
          write_drawing(map, form,
                        form == Form::kOverlay ? upright_image(frame, size)
                                               : cv::Mat(size.height, size.width, CV_8U),
                        maps.path() / frame_name(frames));
        }
        times << fmt::format("{},{:.6f}\n", frames++, time);
      });
  if (form == Form::kDensities) {
    array.seekp(0) << npy_header(
        {frames, static_cast<size_t>(grid.height), static_cast<size_t>(grid.width)});
    check_written(array, task.outputs[0]);
  }
  check_written(times, task.outputs[1]);
  maps.finish();
  table.finish();
  // An earlier run may have had more frames.
  while (form != Form::kDensities && remove(task.outputs[0] / frame_name(frames))) ++frames;
}

}  // namespace

void predict(Options& options) {
  std::string name;
  AnalyserOptions analysis;
  std::string folder;
  std::string format = "png";
  bool overlay = false;
  bool force = false;
  options.add_analysis(name, analysis);
  options.add("output,o", "The folder to write to", "DIR", folder);
  options.add("format", "png, 16-bit gray, or npy, float32 densities (default: png)", "FORMAT",
              format);
  options.add("overlay", "Draw each map on its picture, to look at", overlay);
  options.add_force(force);
  const auto words = options.parse("FILE...",
                                   "Write the map of each picture as DIR/<stem>.png, and those of "
                                   "a video in DIR/<stem>/.\nA FILE may be a folder.");
  if (words.empty() || folder.empty()) throw InputError("predict needs FILE... -o DIR");
  auto form = static_cast<Form>(check_choice("--format", format, {"png", "npy"}));
  if (overlay && form == Form::kDensities)
    throw InputError("--overlay makes pictures, so it cannot go with --format npy");
  if (overlay) form = Form::kOverlay;

  const auto model = load_model(name);
  std::vector<Task> tasks = list_tasks(
      words, folder, [](const fs::path& path) { return is_clip(path) || is_image(path); },
      [&](const fs::path& input, const fs::path& stem) -> std::vector<fs::path> {
        const fs::path file = stem.string() + "." + format;
        if (!is_clip(input)) return {file};
        return {form == Form::kDensities ? file : stem, stem.string() + ".csv"};
      });
  check_outputs(tasks, std::array<fs::path, 1>{name}, force);
  make_folders(tasks);
  const auto videos = std::ranges::stable_partition(tasks, std::not_fn(is_clip), &Task::input);
  ThreadPool pool(0);
  std::vector<std::optional<FrameAnalyser>> analysers(pool.size());
  Batch batch;
  batch.attempt_all({tasks.begin(), videos.begin()}, pool, [&](const Task& task, int thread) {
    if (!analysers[thread]) analysers[thread].emplace(model, analysis);
    predict_picture(task, form, *analysers[thread]);
  });
  for (const Task& task : videos)
    batch.attempt(task, [&] { predict_video(task, form, FrameAnalyser(model, analysis), force); });
  batch.finish(videos.empty() ? "pictures got no map" : "files got no map");
}

}  // namespace saliency::tool
