// SPDX-License-Identifier: LGPL-2.1-or-later

#include <atomic>
#include <map>

#include "analysis/registry.h"
#include "commands.h"
#include "core/error.h"
#include "core/text.h"
#include "drawing/gray_painter.h"
#include "drawing/overlay_painter.h"
#include "media/images.h"
#include "media/pictures.h"

namespace saliency::tool {
namespace {

namespace fs = std::filesystem;

// Names each picture's map. Throws Error, before anything is written, if a map would overwrite an
// input or another map.
std::vector<fs::path> output_paths(const std::vector<std::string>& images, const fs::path& folder,
                                   const std::string& model) {
  std::map<std::string, std::string> owners;
  std::set<fs::path> inputs{weakly_canonical(fs::path(model))};
  for (const std::string& image : images) inputs.insert(weakly_canonical(fs::path(image)));
  std::vector<fs::path> paths;
  for (const std::string& image : images) {
    const fs::path& path = paths.emplace_back(folder / fs::path(image).stem().concat(".png"));
    // The name is case-folded, because the folder may be on a file system that ignores letter case.
    if (const auto [owner, fresh] = owners.emplace(folded(path.filename().string()), image);
        !fresh) {
      throw InputError("{} and {} would both be written to {}", owner->second, image,
                       path.string());
    }
    if (inputs.contains(weakly_canonical(path)))
      throw InputError("{} is an input, so it will not be overwritten", path.string());
  }
  return paths;
}

cv::Mat draw(cv::Mat image, FrameAnalyser& analyser, bool overlay) {
  const Density& density = analyser.analyse(frame_of(image));
  if (overlay) {
    OverlayPainter().draw(density, {}, {}, frame_of(image));
    return image;
  }
  cv::Mat map(image.size(), CV_16U);
  GrayPainter().paint(density,
                      {map.data, static_cast<ptrdiff_t>(map.step), {map.cols, map.rows}, 16});
  return map;
}

}  // namespace

void predict(Options& options) {
  std::string name;
  AnalyserOptions analysis;
  std::string folder;
  bool overlay = false;
  bool force = false;
  options.add_analysis(name, analysis);
  options.add("output,o", "The folder to write to", "DIR", folder);
  options.add("overlay", "Draw each map on its picture, to look at", overlay);
  options.add_force(force);
  const auto images =
      options.parse("IMAGE...", "Write each picture's map as a 16-bit DIR/<stem>.png.");
  if (images.empty() || folder.empty()) throw InputError("predict needs IMAGE... -o DIR");

  const auto model = load_model(name);
  const std::vector<fs::path> paths = output_paths(images, folder, name);
  for (const fs::path& path : paths) refuse_replacing(path, force);
  if (std::error_code failure; !fs::create_directories(folder, failure) && failure) {
    throw InputError("cannot make the folder {}: {}", folder, failure.message());
  }
  ThreadPool pool(0);
  std::vector<std::unique_ptr<FrameAnalyser>> analysers(pool.size());
  std::atomic<int> failures = 0;
  pool.for_each(static_cast<int>(images.size()), [&](int i, int thread) {
    if (!analysers[thread]) analysers[thread] = std::make_unique<FrameAnalyser>(model, analysis);
    try {
      write_image(paths[i], draw(read_image(images[i]), *analysers[thread], overlay));
    } catch (const Error& error) {
      report(error.what());
      ++failures;
    } catch (const std::exception& error) {
      report(fmt::format("{}: {}", images[i], reason_of(error)));
      ++failures;
    }
  });
  if (failures > 0)
    throw InputError("{} of {} pictures got no map", failures.load(), images.size());
}

}  // namespace saliency::tool
