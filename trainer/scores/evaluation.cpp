// SPDX-License-Identifier: LGPL-2.1-or-later

#include "trainer/scores/evaluation.h"

#include "core/error.h"
#include "image/upright_map.h"
#include "media/clip_reader.h"
#include "media/images.h"
#include "media/pictures.h"

namespace saliency {
namespace {

// The width at which clips are scored. Wider places fixations more exactly, and takes longer.
constexpr int kClipWidth = 480;
// The most fixations that serve as negatives for shuffled AUC. More would only be slower.
constexpr size_t kMostOthers = 200000;
// The standard deviation of the baseline Gaussian, as a share of each side.
constexpr double kCentreSigma = 0.2;

Planes centre_map(Size size) {
  const auto gaussian = [](int side) {
    std::vector<float> values(side);
    for (int i = 0; i < side; ++i) {
      values[i] =
          static_cast<float>(std::exp(-0.5 * std::pow(((i + 0.5) / side - 0.5) / kCentreSigma, 2)));
    }
    return values;
  };
  const std::vector<float> across = gaussian(size.width);
  const std::vector<float> down = gaussian(size.height);
  Planes map(size);
  for_each_cell(size, [&](int x, int y) { map.at(x, y) = across[x] * down[y]; });
  return map;
}

class Scorer {
 public:
  explicit Scorer(const DataSet& set) : set_(set) {
    size_t total = 0;
    for (const Stimulus& stimulus : set.stimuli) total += stimulus.fixations.size();
    const size_t step = total / kMostOthers + 1;
    for (size_t i = 0, seen = 0; i < set.stimuli.size(); ++i) {
      for (const Point& point : places_of(set.stimuli[i].points())) {
        if (seen++ % step == 0) all_fixations_.emplace_back(i, point);
      }
    }
  }

  // Returns nothing for a clip that never has enough viewers at once.
  std::optional<StimulusScores> score(size_t index, FrameAnalyser& analyser) const {
    const Stimulus& stimulus = set_.stimuli[index];
    std::vector<Point> others;
    for (const auto& [owner, point] : all_fixations_) {
      if (owner != index) others.push_back(point);
    }
    const double shrink = set_.clips ? static_cast<double>(kClipWidth) / stimulus.size.width : 1;
    const Size size{cvRound(stimulus.size.width * shrink),
                    std::max(cvRound(stimulus.size.height * shrink / stimulus.pixel_aspect), 1)};
    const double sigma = set_.degree_of(stimulus) * shrink;
    const Planes centre = centre_map(size);
    std::vector<Scores> ours;
    std::vector<Scores> baseline;
    DensitySampler sampler;
    Planes map;
    const auto add = [&](const Density& density, const Points& fixations) {
      const std::vector<Point> points = places_of(fixations);
      sampler.sample(density, size, map);
      ours.push_back(score_map(map, points, others, sigma));
      baseline.push_back(score_map(centre, points, others, sigma));
    };

    if (!set_.clips) {
      add(analyser.analyse(frame_of(read_image(stimulus.path))), stimulus.points());
    } else if (const std::vector<int> watched = stimulus.watched_frames(kScoringPeriod);
               !watched.empty()) {
      analyse_clip(stimulus, analyser, [&](int frame, const Frame&, const Density& density) {
        if (frame == watched[ours.size()]) add(density, stimulus.points_during(frame));
        return ours.size() < watched.size();
      });
    }
    if (ours.empty()) return {};
    return StimulusScores{index, mean_of(ours), mean_of(baseline)};
  }

 private:
  const DataSet& set_;
  std::vector<std::pair<size_t, Point>> all_fixations_;  // With their stimulus's index.
};

}  // namespace

void analyse_clip(const Stimulus& clip, FrameAnalyser& analyser,
                  const std::function<bool(int, const Frame&, const Density&)>& visit) {
  analyser.reset();
  ClipReader reader(clip.path, clip.cadence());
  Density upright;
  for (int number = 0; reader.advance(); ++number) {
    const Frame& frame = reader.frame();
    reorient(analyser.analyse(frame, number / clip.rate), frame.layout.orientation, upright);
    if (!visit(number, frame, upright)) return;
  }
}

Evaluation evaluate(const std::shared_ptr<const Model>& model, const AnalyserOptions& options,
                    const DataSet& set, ThreadPool& pool) {
  const Scorer scorer(set);
  std::vector<std::unique_ptr<FrameAnalyser>> analysers(pool.size());
  std::vector<std::optional<StimulusScores>> results(set.stimuli.size());
  pool.for_each(static_cast<int>(results.size()), [&](int index, int thread) {
    if (!analysers[thread]) analysers[thread] = std::make_unique<FrameAnalyser>(model, options);
    results[index] = scorer.score(index, *analysers[thread]);
  });

  Evaluation evaluation;
  std::vector<Scores> ours;
  std::vector<Scores> baseline;
  for (const auto& result : results) {
    if (!result) continue;
    evaluation.stimuli.push_back(*result);
    ours.push_back(result->model);
    baseline.push_back(result->centre);
  }
  if (ours.empty())
    throw InputError("{}: no frame has five fixations in progress, so none can be scored",
                     set.name);
  evaluation.model = mean_of(ours);
  evaluation.centre = mean_of(baseline);
  return evaluation;
}

}  // namespace saliency
