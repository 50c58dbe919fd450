// SPDX-License-Identifier: LGPL-2.1-or-later

#include "trainer/data/data_set.h"

#include <map>
#include <numeric>
#include <opencv2/core.hpp>

#include "core/error.h"
#include "core/files.h"
#include "core/settings.h"
#include "core/text.h"
#include "media/clip_reader.h"
#include "media/images.h"
#include "media/pictures.h"
#include "model/presets.h"
#include "scores/scores.h"
#include "trainer/data/fixation_mat.h"
#include "trainer/data/fixation_table.h"
#include "trainer/data/folder.h"

namespace saliency {
namespace {

namespace fs = std::filesystem;

// Seconds skipped at the start of a clip, when gaze has not yet reacted to what is shown.
constexpr double kSettlingTime = 0.4;
// Frames skipped at the end of a clip.
constexpr int kSkippedLastFrames = 2;
// Fixations that must be in progress for a frame to be used. More give a less noisy ground truth on
// fewer frames. Several messages spell this number out.
constexpr size_t kMinViewers = 5;
// The visual angle, in degrees, that is assumed where a set of clips gives none. A larger one means
// fewer pixels in a degree, and so a sharper fixation density.
constexpr double kClipWidthDegrees = 40;
// Far more than any real dataset.ini holds.
constexpr size_t kMaxIniBytes = 1 << 20;

fs::path find_stimuli(const fs::path& folder, bool clips) {
  const char* usual = clips ? "videos" : "images";
  return Folder(folder).any_of({usual, "stimuli"}).value_or(folder / usual);
}

// Reads a folder with one image for each stimulus, which is black except at the fixated pixels.
Gaze read_fixation_images(const fs::path& folder, std::map<std::string, Size>& sizes) {
  Gaze gaze;
  for (const fs::path& path : list_images(folder)) {
    std::string name = path.stem().string();
    if (name.ends_with("_fixMap")) continue;  // MIT1003 keeps its blurred maps beside the points.
    if (name.ends_with("_fixPts")) name.resize(name.size() - std::string_view("_fixPts").size());
    const cv::Mat marks = read_marks(path);
    std::vector<cv::Point> points;
    cv::findNonZero(marks, points);
    const auto touching = static_cast<size_t>(std::ranges::count_if(
        points, [&](cv::Point at) { return at.x > 0 && marks.at<uint8_t>(at.y, at.x - 1) != 0; }));
    // An image in which over three quarters of the marks touch is a blurred map, unless they are
    // so few that they may touch by chance.
    constexpr size_t kChanceTouches = 8;
    if (touching > kChanceTouches && touching > points.size() * 3 / 4) {
      throw InputError("{} is a blurred map; a fixation image marks single pixels",
                       path.filename().string());
    }
    sizes[name] = {marks.cols, marks.rows};
    Viewing& viewing = gaze.viewings.emplace_back(Viewing{name, 0, {}});
    for (const cv::Point& point : points)
      viewing.fixations.push_back({static_cast<float>(point.x), static_cast<float>(point.y)});
  }
  return gaze;
}

// Refuses coordinates that are fractions of the picture's size, in all of the data or in a part of
// it. `origin` is the number that the file gives to the first pixel.
void refuse_fractions(const Gaze& gaze, float origin) {
  // Fractions reach a little past 1 where gaze leaves the picture.
  constexpr float kMaxFraction = 1.5F;
  // Hardly anyone looks inside the first pixel, so only two fixations, and one more in this many,
  // may lie there.
  constexpr size_t kFixationsPerStray = 500;
  size_t all = 0;
  size_t small = 0;
  size_t fractional = 0;
  for (const Viewing& viewing : gaze.viewings) {
    for (const Fixation& fixation : viewing.fixations) {
      ++all;
      small += std::abs(fixation.x + origin) < kMaxFraction &&
                       std::abs(fixation.y + origin) < kMaxFraction
                   ? 1
                   : 0;
      fractional += std::min(fixation.x, fixation.y) + origin > 0 &&
                            std::max(fixation.x, fixation.y) + origin < 1
                        ? 1
                        : 0;
    }
  }
  if (small > all / 2 || fractional > 2 + all / kFixationsPerStray) {
    throw InputError(
        "x and y lie in 0..1, so they are not pixels; multiply them by each picture's width and "
        "height");
  }
}

// Joins the viewings to their files. Two spellings of one file's name make one stimulus.
std::vector<Stimulus> match(const Gaze& gaze, const Folder& files,
                            const std::map<std::string, Size>& sizes) {
  std::map<fs::path, Stimulus> found;
  // The folder in the first name that led to each file, to catch a/1.png and b/1.png being merged.
  std::map<fs::path, std::string> folders;
  for (const Viewing& viewing : gaze.viewings) {
    try {
      const fs::path path = files.find(viewing.name);
      if (const size_t end = viewing.name.find_last_of("/\\"); end != std::string::npos) {
        const std::string folder = folded(viewing.name.substr(0, end));
        if (folders.try_emplace(path, folder).first->second != folder)
          throw InputError("\"{}\" and a name in another folder both lead to {}", viewing.name,
                           path.string());
      }
      Stimulus& stimulus = found.try_emplace(path, Stimulus{path}).first->second;
      stimulus.fixations.insert(stimulus.fixations.end(), viewing.fixations.begin(),
                                viewing.fixations.end());
      if (sizes.contains(viewing.name)) stimulus.size = sizes.at(viewing.name);
    } catch (const Error& error) {
      if (viewing.line == 0) throw;
      throw InputError("line {}: {}", viewing.line, error.what());
    }
  }
  std::vector<Stimulus> stimuli;
  stimuli.reserve(found.size());
  for (auto& [path, stimulus] : found) stimuli.push_back(std::move(stimulus));
  return stimuli;
}

// Reads the stimulus's size and timing from its file, and removes the fixations that lie off the
// picture. Returns how many those were.
size_t measure(Stimulus& stimulus, const DataSet& set) {
  const Size expected = stimulus.size;
  if (set.clips) {
    stimulus.measure_clip();
    const double seconds = stimulus.frames / stimulus.rate;
    if (2 * std::ranges::count_if(
                stimulus.fixations,
                [&](const Fixation& at) { return at.start >= seconds || at.end < 0; }) >
        std::ssize(stimulus.fixations)) {
      throw InputError(
          "{}: most of its fixations lie outside its {:.1f} s; start_ms counts from the clip's "
          "first frame",
          stimulus.path.string(), seconds);
    }
  } else {
    const cv::Mat image = read_image(stimulus.path);
    stimulus.size = {image.cols, image.rows};
  }
  if (expected != Size{} && expected != stimulus.size) {
    throw InputError("{}: the picture is {}x{}, and its fixation image {}x{}",
                     stimulus.path.string(), stimulus.size.width, stimulus.size.height,
                     expected.width, expected.height);
  }
  const cv::Rect screen(0, 0, stimulus.size.width, stimulus.size.height);
  return std::erase_if(stimulus.fixations, [&](const Fixation& at) {
    return !screen.contains({cvRound(at.x), cvRound(at.y)});
  });
}

size_t count_fixations(const DataSet& set) {
  return std::transform_reduce(set.stimuli.begin(), set.stimuli.end(), size_t{0}, std::plus{},
                               [](const Stimulus& stimulus) { return stimulus.fixations.size(); });
}

cv::Point2f place_of(const Fixation& fixation, Size size) {
  return {(std::rint(fixation.x) + 0.5F) / static_cast<float>(size.width),
          (std::rint(fixation.y) + 0.5F) / static_cast<float>(size.height)};
}

}  // namespace

void Stimulus::measure_clip() {
  const Cadence found = measure_cadence(path);
  ClipReader clip(path, found);
  clip.advance();
  size = upright_size(clip.frame());
  pixel_aspect = upright_pixel_aspect(clip.frame());
  rate = found.rate;
  frames = found.frames;
}

Size Stimulus::shown_size(double pixels) const {
  const double width = size.width * pixel_aspect;
  const double shrink = std::min(1.0, std::sqrt(pixels / (width * size.height)));
  const auto side = [shrink](double length) {
    return std::clamp(cvRound(length * shrink), 1, kMaxFrameSide);
  };
  return {side(width), side(size.height)};
}

Points Stimulus::points() const {
  Points all;
  for (const Fixation& fixation : fixations) all.push_back(place_of(fixation, size));
  return all;
}

Points Stimulus::points_during(int frame) const {
  const auto now = static_cast<float>((frame + 0.5) / rate);
  Points current;
  for (const Fixation& fixation : fixations) {
    if (fixation.start <= now && now < fixation.end) current.push_back(place_of(fixation, size));
  }
  return current;
}

std::vector<int> Stimulus::watched_frames(double period) const {
  std::vector<int> watched;
  for (int i = 0;; ++i) {
    constexpr double kRoundingSlack = 1e-6;  // Keeps 5.9999999 from becoming frame 5.
    const auto frame =
        static_cast<int>(kSettlingTime * rate + i * std::max(period * rate, 1.0) + kRoundingSlack);
    if (frame >= frames - kSkippedLastFrames) return watched;
    if (fixations.empty() || points_during(frame).size() >= kMinViewers) watched.push_back(frame);
  }
}

std::optional<fs::path> find_gaze(const Folder& folder) {
  return folder.any_of(
      {"fixations.csv", "fixations.tsv", "fixations.txt", "fixations.mat", "fixations"});
}

std::optional<fs::path> find_boxes(const Folder& folder) {
  return folder.any_of({"boxes.csv", "boxes.tsv", "boxes.txt"});
}

DataSet DataSet::describe(const fs::path& folder) {
  DataSet set;
  const auto own = Folder(folder).any_of({"dataset.ini"});
  set.folder = folder;
  set.name = canonical(folder).filename().string();
  const std::string bytes =
      own ? read_file(*own, kMaxIniBytes) : std::string(preset_file("datasets.ini").value_or(""));
  const std::string group = own ? "dataset" : folded(set.name.substr(0, set.name.find('-')));
  try {
    const CheckedSettings settings(parse_key_file(decode_text(bytes)));
    set.credit = settings.text(group + ".credit", "no credit was given");
    set.terms = settings.text(group + ".terms", "none were given");
    set.degree = settings.number(group + ".degree", {1, 1000, 0});
    if (own) settings.reject_unread("a data set");
  } catch (const Error& error) {
    throw InputError("{}: {}", own.value_or("datasets.ini").string(), error.what());
  }
  return set;
}

double DataSet::degree_of(const Stimulus& stimulus) const {
  if (degree > 0) return degree;
  return clips ? stimulus.size.width / kClipWidthDegrees
               : std::max(stimulus.size.width, stimulus.size.height) / kUsualDegrees;
}

std::vector<fs::path> DataSet::files() const {
  const Folder entries(folder);
  const fs::path gaze = find_gaze(entries).value_or("");
  std::vector<fs::path> all = is_directory(gaze) ? list_images(gaze) : std::vector{gaze};
  all.push_back(entries.any_of({"dataset.ini"}).value_or(""));
  all.push_back(find_boxes(entries).value_or(""));
  for (const Stimulus& stimulus : stimuli) {
    all.push_back(stimulus.path);
    if (!stimulus.map.empty()) all.push_back(stimulus.map);
  }
  return all;
}

std::string DataSet::summary() const {
  std::string text = fmt::format("{}: {} {}, ", name, stimuli.size(), clips ? "clips" : "pictures");
  for (size_t label = 0; label < boxes.size(); ++label) {
    if (boxes[label] > 0) text += fmt::format("{} boxes of {}, ", boxes[label], kLabelNames[label]);
  }
  if (truth != Truth::kFixations)
    return text + (truth == Truth::kMaps ? "with dense maps" : "no gaze");
  text += fmt::format("{} fixations; left out: {} empty, {} off screen", count_fixations(*this),
                      empty, off_screen);
  for (const Stimulus& stimulus : stimuli) {
    if (clips && stimulus.watched_frames(kScoringPeriod).empty())
      text += fmt::format(", {} (never five viewers at once)", stimulus.path.filename().string());
  }
  return text;
}

std::vector<Still> stills_of(std::span<const DataSet> sets) {
  std::vector<Still> stills;
  for (const DataSet& set : sets) {
    if (set.clips) continue;
    for (const Stimulus& stimulus : set.stimuli) stills.push_back({&set, &stimulus});
  }
  if (stills.empty())
    throw InputError("this recipe needs a data set of still pictures, and was given only clips");
  return stills;
}

DataSet read_data_set(const fs::path& folder, ThreadPool& pool) {
  const auto source = find_gaze(Folder(folder));
  if (!source)
    throw InputError("{}: there is no fixations.csv, fixations.mat or fixations folder",
                     folder.string());
  DataSet set = DataSet::describe(folder);
  set.truth = DataSet::Truth::kFixations;
  const bool matlab = folded(source->extension().string()) == ".mat";
  const std::string table =
      matlab || is_directory(*source) ? "" : read_file(*source, kMaxTableBytes);
  try {
    std::map<std::string, Size> sizes;
    const auto read = [&] {
      if (is_directory(*source)) return read_fixation_images(*source, sizes);
      return matlab ? read_fixation_mat(*source) : parse_fixation_table(table);
    };
    const Gaze gaze = read();
    refuse_fractions(gaze, matlab ? 1 : 0);
    set.clips = gaze.clips;
    set.empty = gaze.empty;
    set.stimuli = match(gaze, Folder(find_stimuli(folder, gaze.clips)), sizes);
  } catch (const Error& error) {
    throw InputError("{}: {}", source->string(), error.what());
  }

  std::vector<size_t> lost(set.stimuli.size());
  pool.for_each(static_cast<int>(lost.size()),
                [&](int i, int) { lost[i] = measure(set.stimuli[i], set); });
  set.off_screen = std::reduce(lost.begin(), lost.end());
  std::erase_if(set.stimuli, [](const Stimulus& stimulus) { return stimulus.fixations.empty(); });
  if (const size_t kept = count_fixations(set); kept == 0 || set.off_screen > kept) {
    throw InputError(
        "{}: only {} of {} fixations lie on their pictures; x and y must be each picture's own "
        "pixels",
        source->string(), kept, kept + set.off_screen);
  }
  return set;
}

}  // namespace saliency
