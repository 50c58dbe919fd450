// SPDX-License-Identifier: LGPL-2.1-or-later

#include <charconv>

#include "analysis/registry.h"
#include "commands.h"
#include "core/error.h"
#include "core/text.h"
#include "importance/qp_offsets.h"
#include "video_output.h"

namespace saliency::tool {
namespace {

namespace fs = std::filesystem;

// In kbit/s. SVT-AV1 takes no more.
constexpr double kLeastBitrate = 10;
constexpr double kMostBitrate = 100000;

// In kbit/s, from "2500", "2500k" or "2.5M".
int parse_bitrate(const std::string& text) {
  double number = 0;
  const char* const end = text.data() + text.size();
  const auto [rest, failure] = std::from_chars(text.data(), end, number);
  const std::string unit = folded({rest, end});
  if (unit == "m") number *= 1000;
  if (failure != std::errc{} || !(unit.empty() || unit == "k" || unit == "m") ||
      !(number >= kLeastBitrate && number <= kMostBitrate)) {
    throw InputError(
        "--bitrate is \"{}\", but must be from {} to {} kbit/s, such as 2500, 2500k or 2.5M", text,
        kLeastBitrate, kMostBitrate);
  }
  return static_cast<int>(std::lround(number));
}

// What the options say of the encoding, beside those that all the video commands have.
struct Request {
  std::string codec;
  double quality = 0;
  std::string bitrate;

  void apply(VideoOutput& output, bool one_file) const {
    Encoding& encoding = output.encoding;
    const Container* container = one_file ? Container::find(output.name) : nullptr;
    if (!codec.empty()) {
      encoding.codec = static_cast<VideoCodec>(check_choice("--codec", codec, steered_codecs()));
    } else if (container != nullptr && !container->takes(VideoCodec::kH264)) {
      encoding.codec = VideoCodec::kAv1;
    }
    output.has_codec = true;
    const CodecFacts& facts = facts_of(encoding.codec);
    if (quality > 0 && !bitrate.empty()) throw InputError("give --quality or --bitrate, not both");
    if (quality > facts.worst_quality) {
      throw InputError("--quality is {}, but for {} it must be from 1 to {}", quality, facts.name,
                       facts.worst_quality);
    }
    encoding.quality = quality > 0 ? quality : facts.usual_quality;
    if (!bitrate.empty()) encoding.bitrate = parse_bitrate(bitrate);
  }
};

// The stored size and the shape of the pixels stay, since more pixels would take more bits.
std::string even_sides(const FrameLayout& layout) {
  int numerator = 1;
  int denominator = 1;
  gst_util_double_to_fraction(layout.pixel_aspect, &numerator, &denominator);
  return fmt::format(
      "videoscale add-borders=false ! video/x-raw,width={},height={},pixel-aspect-ratio={}/{}",
      std::max(layout.size.width / 2 * 2, 2), std::max(layout.size.height / 2 * 2, 2), numerator,
      denominator);
}

std::string size_in_words(uintmax_t bytes) {
  g_autofree char* words = g_format_size(bytes);
  return words;
}

void print_sizes(const Task& task, const Encoding& encoding) {
  const uintmax_t before = file_size(task.input);
  const uintmax_t after = file_size(task.outputs.front());
  const double percent = 100 * (static_cast<double>(after) / static_cast<double>(before) - 1);
  std::string line =
      fmt::format("{}: {} before, {} after, {:.0f}% {}", task.input.string(), size_in_words(before),
                  size_in_words(after), std::abs(percent), after < before ? "smaller" : "larger");
  if (after >= before) {
    line +=
        fmt::format(". The input was already smaller: keep it, or give up quality with {}",
                    encoding.bitrate > 0 ? fmt::format("a --bitrate below {}", encoding.bitrate)
                                         : fmt::format("a --quality above {}", encoding.quality));
  }
  std::ranges::replace(line, '\n', ' ');
  fmt::print("{}\n", printable(line));
  static_cast<void>(std::fflush(stdout));
}

}  // namespace

void shrink(Options& options) {
  std::string name;
  AnalyserOptions analysis;
  VideoOutput output;
  Request request;
  output.encoding.strength = 1;
  output.add_to(options);
  options.add("codec", "h264, h265 or av1 (default: h264, or av1 for a .webm)", "NAME",
              request.codec);
  options.add("quality",
              "The codec's constant rate factor; higher is smaller (default: 23, 28 or 35)", 1,
              facts_of(VideoCodec::kAv1).worst_quality, request.quality);
  options.add(
      "bitrate",
      "The video's mean bitrate, in place of a quality, such as 2500k or 2.5M; for av1, a ceiling",
      "RATE", request.bitrate);
  options.add("strength", "How strongly bits follow attention, from 0 to 3 (default: 1)", 0,
              QpOffsets::kMostStrength, output.encoding.strength);
  options.add_analysis(name, analysis);
  const auto words = options.parse(
      "VIDEO...", "Make videos smaller, keeping their quality where people look, and their sound.");
  if (words.empty() || output.name.empty()) throw InputError("shrink needs VIDEO... -o OUT");
  request.apply(output, !names_a_folder(output.name, words));

  const auto model = load_model(name);
  const std::vector<Task> tasks = output.tasks(words, false);
  require_encoder(output.encoding.codec);
  check_outputs(tasks, std::array<fs::path, 1>{name}, output.force);
  output.prepare(words, tasks);
  Batch batch;
  for (const Task& task : tasks) {
    batch.attempt(task, [&] {
      if (is_still(task.input)) throw InputError("this is a picture, and shrink takes videos");
      const VideoFile file = VideoFile::open(task.input);
      const Size size = file.layout.size;
      if (const CodecFacts& facts = facts_of(output.encoding.codec);
          std::min(size.width, size.height) < facts.least_side) {
        throw InputError("it is {}x{}, but {} needs sides of {} or more", size.width, size.height,
                         facts.name, facts.least_side);
      }
      output.write(file,
                   {.filter = even_sides(file.layout),
                    .analyser = analyser_launch(*model, analysis),
                    .prepare = model_setter(name)},
                   task.outputs.front());
      print_sizes(task, output.encoding);
    });
  }
  batch.finish("videos were not shrunk");
}

}  // namespace saliency::tool
