// SPDX-License-Identifier: LGPL-2.1-or-later

#include "analysis/registry.h"
#include "clip_table.h"
#include "commands.h"
#include "core/error.h"
#include "framing/window_finder.h"
#include "shapes.h"
#include "trainer/scores/evaluation.h"

namespace saliency::tool {
namespace {

struct CropScores {
  double kept = 0;              // The share of the fixations that lie inside the window.
  double kept_by_centre = 0;    // The same for a window that stays in the centre.
  double turns_per_second = 0;  // How often the window reverses its direction.
};

// Returns the window that saliencycrop would choose for each of the clip's frames.
std::vector<Rect> follow(const Stimulus& clip, Size window, FrameAnalyser& analyser,
                         const CropOptions& options, double look_ahead) {
  WindowFinder finder(clip.size, window);
  std::vector<Rect> windows;
  StreamClock clock;
  ShotFollower shots;
  analyse_clip(clip, analyser, [&](int index, const Frame& frame, const Density& density) {
    finder.observe(&density, {}, shots.next(&density, clock.tick(index / clip.rate)), &frame);
    if (index + 1 > look_ahead * clip.rate) windows.push_back(finder.place(options));
    return true;
  });
  while (finder.waiting() > 0) windows.push_back(finder.place(options));
  return windows;
}

std::optional<CropScores> score(const Stimulus& clip, const std::vector<Rect>& windows) {
  CropScores scores;
  double fixations = 0;
  for (const int frame : clip.watched_frames(kScoringPeriod)) {
    if (frame >= std::ssize(windows)) break;
    const Rect& window = windows[frame];
    const Rect middle{(clip.size.width - window.width) / 2, (clip.size.height - window.height) / 2,
                      window.width, window.height};
    for (const cv::Point2d point : clip.points_during(frame)) {
      const auto holds = [&](const Rect& rect) {
        return cv::Rect2d(rect.x, rect.y, rect.width, rect.height)
                       .contains({point.x * clip.size.width, point.y * clip.size.height})
                   ? 1
                   : 0;
      };
      scores.kept += holds(window);
      scores.kept_by_centre += holds(middle);
      ++fixations;
    }
  }
  if (fixations == 0) return {};
  int turns = 0;
  int last_step = 0;
  for (size_t i = 1; i < windows.size(); ++i) {
    const int step = windows[i].x + windows[i].y - windows[i - 1].x - windows[i - 1].y;
    turns += step * last_step < 0 ? 1 : 0;
    if (step != 0) last_step = step;
  }
  return CropScores{scores.kept / fixations, scores.kept_by_centre / fixations,
                    turns * clip.rate / static_cast<double>(windows.size())};
}

}  // namespace

void crop(Options& options) {
  std::string name;
  AnalyserOptions analysis;
  std::string data;
  std::string aspect_text = "9/16";
  CropOptions cropping;
  double look_ahead = 0;
  bool json = false;
  options.add_analysis(name, analysis);
  options.add("data", "A data set of clips with gaze", "DIR", data);
  options.add("aspect-ratio", "The window's shape (default: 9/16)", "W/H", aspect_text);
  options.add("look-ahead", "Seconds of look-ahead (default: 0)", 0, 5, look_ahead);
  options.add("steadiness", "As saliencycrop's property", 0, 10, cropping.steadiness);
  options.add("json", "Print JSON in place of a table", json);
  if (!options.parse("", "Measure how much of viewers' gaze saliencycrop's window keeps.")
           .empty() ||
      data.empty()) {
    throw InputError("crop needs one --data DIR");
  }
  const double aspect = parse_aspect(aspect_text);
  const auto model = load_model(name);
  ThreadPool pool(0);
  const DataSet set = read_clips(data, pool);
  report(set.summary());

  std::vector<std::optional<CropScores>> results(set.stimuli.size());
  pool.for_each(static_cast<int>(results.size()), [&](int i, int) {
    const Stimulus& clip = set.stimuli[i];
    FrameAnalyser analyser(model, analysis);
    results[i] = score(clip, follow(clip, crop_size(clip.size, aspect, clip.pixel_aspect), analyser,
                                    cropping, look_ahead));
  });
  ClipTable table({"gaze_kept", "gaze_kept_by_center", "turns_per_s"});
  for (size_t i = 0; i < results.size(); ++i) {
    if (const auto& result = results[i])
      table.add(set.stimuli[i], {result->kept, result->kept_by_centre, result->turns_per_second});
  }
  table.print(json);
}

}  // namespace saliency::tool
