// SPDX-License-Identifier: LGPL-2.1-or-later

#include "trainer/network/examples.h"

#include "media/clip_reader.h"
#include "media/pictures.h"

namespace saliency {
namespace {

// A frame is kept with the one before, so each gets fewer pixels than a still picture.
constexpr double kClipShare = 0.7;

std::vector<Example> frames_of(const Stimulus& clip, double pixels, double period,
                               const Example& common) {
  std::vector<Example> examples;
  ClipReader reader(clip.path, clip.cadence());
  int next = 0;
  const auto read = [&](int frame) {
    while (next <= frame && reader.advance()) ++next;
    return next == frame + 1
               ? CompactImage(upright_image(reader.frame(), clip.shown_size(pixels)), pixels)
               : CompactImage();
  };
  for (const int frame : clip.watched_frames(period)) {
    Example example = common;
    example.previous = frame > 0 ? read(frame - 1) : CompactImage();
    example.image = read(frame);
    if (example.image.empty()) break;
    example.elapsed = 1 / clip.rate;
    example.points = clip.points_during(frame);
    examples.push_back(std::move(example));
  }
  return examples;
}

}  // namespace

std::vector<Example> load_examples(std::span<const DataSet> sets, double pixels, double period,
                                   Job& job) {
  std::vector<std::pair<int, const Stimulus*>> stimuli;
  for (int set = 0; set < std::ssize(sets); ++set) {
    for (const Stimulus& stimulus : sets[set].stimuli) stimuli.emplace_back(set, &stimulus);
  }
  std::vector<std::vector<Example>> loaded(stimuli.size());
  job.for_each("loading", static_cast<int>(stimuli.size()), [&](int i, int) {
    const auto [set, stimulus] = stimuli[i];
    Example example;
    example.set = set;
    example.degree = sets[set].degree_of(*stimulus) / stimulus->size.width;
    if (sets[set].clips) {
      loaded[i] = frames_of(*stimulus, kClipShare * pixels, period, example);
    } else {
      example.image = CompactImage(read_image(stimulus->path), pixels);
      example.points = stimulus->points();
      loaded[i].push_back(std::move(example));
    }
  });
  std::vector<Example> examples;
  for (auto& part : loaded) std::ranges::move(part, std::back_inserter(examples));
  return examples;
}

}  // namespace saliency
