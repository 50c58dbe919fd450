// SPDX-License-Identifier: LGPL-2.1-or-later

#include "video_output.h"

#include <fmt/ranges.h>

#include "core/error.h"
#include "framing/composition.h"
#include "media/clip_reader.h"
#include "partial_file.h"
#include "progress.h"

namespace saliency::tool {

namespace fs = std::filesystem;

void VideoOutput::add_to(Options& options) {
  options.add("output,o", "The file to write, or a folder for several", "OUT", name);
  options.add("speed-preset", "x264's, from ultrafast to veryslow (default: medium)", "NAME",
              encoding.speed_preset);
  options.add_force(force);
}

void VideoOutput::add_quality(Options& options) {
  options.add("quality", "From 1, the best and largest, to 50 (default: 21)", 1, 50,
              encoding.quality);
}

std::vector<Task> VideoOutput::tasks(std::span<const std::string> words,
                                     bool takes_pictures) const {
  check_choice("--speed-preset", encoding.speed_preset,
               {kSpeedPresets.begin(), kSpeedPresets.end()});
  const auto suits = [this](const Container* container) {
    return container != nullptr && (!has_codec || container->takes(encoding.codec));
  };
  const auto is_picture = [=](const fs::path& path) { return takes_pictures && is_still(path); };
  if (!names_a_folder(name, words)) {
    if (!is_picture(words.front()) && !suits(&Container::of(name))) {
      throw InputError("cannot write {}: that kind of file does not hold {}, but .mkv and .mp4 do",
                       name, facts_of(encoding.codec).name);
    }
    return {{words.front(), {name}}};
  }
  if (std::error_code ignored; Container::find(name) != nullptr && !fs::is_directory(name, ignored))
    throw InputError("-o is {}, but several files need a folder", name);
  return list_tasks(
      words, name, [&](const fs::path& path) { return is_clip(path) || is_picture(path); },
      [&](const fs::path& input, fs::path stem) {
        if (is_picture(input)) return std::vector{stem += picture_extension(input)};
        return std::vector{stem += suits(Container::find(input)) ? input.extension() : ".mp4"};
      });
}

void VideoOutput::prepare(std::span<const std::string> words, std::span<const Task> tasks) const {
  if (names_a_folder(name, words)) {
    make_folders(tasks);
  } else {
    refuse_unwritable(name);
  }
}

void VideoOutput::write(const VideoFile& file, Transcoding how, const fs::path& output) const {
  const Container& container = Container::of(output);
  how.encoding = encoding;
  if (!has_codec) how.encoding.codec = container.codecs.front();
  const PartialFile partial(output, force);
  std::vector<std::string> left_out;
  {
    ProgressLine progress("Writing " + output.filename().string());
    left_out = transcode(file, how, container, partial.path(),
                         [&](double share) { progress.show(share); });
  }
  partial.finish();
  report(fmt::format("Wrote {}{}{}", output.string(),
                     left_out.empty() ? "" : ", without the streams of the type ",
                     fmt::join(left_out, ", ")));
}

std::string analyser_launch(const Model& model, const AnalyserOptions& analysis) {
  return fmt::format("{}saliency name=analyser center-bias={} smoothing={}", model.kind(),
                     analysis.center_bias, analysis.smoothing);
}

std::function<void(Decoding&)> model_setter(const std::string& name) {
  // The element would take a file that is called "fast" for the built-in model.
  return [source = name.contains('/') ? name : "./" + name](Decoding& decoding) {
    g_object_set(decoding.child("analyser").get(), "model", source.c_str(), nullptr);
  };
}

Size shown_size(const FrameLayout& layout) {
  const Size size = layout.orientation.apply(with_square_pixels(layout.size, layout.pixel_aspect));
  return {std::max(size.width / 2 * 2, 2), std::max(size.height / 2 * 2, 2)};
}

}  // namespace saliency::tool
