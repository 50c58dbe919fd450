// SPDX-License-Identifier: LGPL-2.1-or-later

#include "analysis/registry.h"
#include "commands.h"
#include "core/error.h"
#include "drawing/overlay_painter.h"
#include "interrupt.h"
#include "media/images.h"
#include "media/pictures.h"
#include "video_output.h"

namespace saliency::tool {
namespace {

// The names are also those of saliencyoverlay's properties.
struct Look {
  std::string mode = "heatmap";
  std::string colormap = "inferno";
  OverlayOptions options;
};

std::string filter_for(const VideoFile& file, const Model& model, const AnalyserOptions& analysis,
                       const Look& look) {
  const Size size = file.layout.orientation.apply(shown_size(file.layout));
  return fmt::format(
      "videoscale add-borders=false ! video/x-raw,width={},height={},pixel-aspect-ratio=1/1 ! "
      "{} ! saliencyoverlay mode={} colormap={} opacity={}",
      size.width, size.height, analyser_launch(model, analysis), look.mode, look.colormap,
      look.options.opacity);
}

}  // namespace

void heatmap(Options& options) {
  std::string name;
  AnalyserOptions analysis;
  VideoOutput output;
  Look look;
  output.add_to(options);
  output.add_quality(options);
  options.add("mode", "heatmap, spotlight, contour or regions (default: heatmap)", "MODE",
              look.mode);
  options.add("colormap", "inferno, magma, plasma, viridis or cividis (default: inferno)", "NAME",
              look.colormap);
  options.add("opacity", "From 0 to 1", 0, 1, look.options.opacity);
  options.add_analysis(name, analysis);
  const auto words = options.parse(
      "FILE...", "Draw where people will look on videos, with their sound, or on pictures.");
  if (words.empty() || output.name.empty()) throw InputError("heatmap needs FILE... -o OUT");
  look.options.mode = static_cast<OverlayMode>(
      check_choice("--mode", look.mode, {kOverlayModeNames.begin(), kOverlayModeNames.end()}));
  look.options.colormap = static_cast<Colormap>(
      check_choice("--colormap", look.colormap, {kColormapNames.begin(), kColormapNames.end()}));

  const auto model = load_model(name);
  const std::vector<Task> tasks = output.tasks(words, true);
  check_outputs(tasks, std::array<std::filesystem::path, 1>{name}, output.force);
  output.prepare(words, tasks);
  Batch batch;
  for (const Task& task : tasks) {
    batch.attempt(task, [&] {
      if (is_still(task.input)) {
        const InterruptGuard guard;
        const Photograph photograph = read_photograph(task.input, {});
        const cv::Mat& image = photograph.image;
        OverlayPainter().draw(FrameAnalyser(model, analysis).analyse(frame_of(image)), look.options,
                              {}, frame_of(image));
        write_photograph(task.outputs.front(), photograph);
        check_interrupt();
        return;
      }
      const VideoFile file = VideoFile::open(task.input);
      output.write(
          file, {.filter = filter_for(file, *model, analysis, look), .prepare = model_setter(name)},
          task.outputs.front());
    });
  }
  batch.finish("files got no heat map");
}

}  // namespace saliency::tool
