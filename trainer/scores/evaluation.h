// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <functional>

#include "analysis/frame_analyser.h"
#include "scores/scores.h"
#include "trainer/data/data_set.h"

namespace saliency {

struct StimulusScores {
  size_t stimulus = 0;  ///< Its index in the data set.
  Scores model;
  Scores centre;  ///< The baseline: a centred Gaussian that ignores the picture.
};

struct Evaluation {
  std::vector<StimulusScores> stimuli;
  Scores model;  ///< Means over the stimuli.
  Scores centre;
};

/// Analyses a clip's frames in order, calling `visit(number, frame, map)` until it returns false.
/// The map is upright.
void analyse_clip(const Stimulus& clip, FrameAnalyser& analyser,
                  const std::function<bool(int, const Frame&, const Density&)>& visit);

/// Scores pictures at their own size. Clips are analysed frame by frame, and scored every
/// kScoringPeriod, at a fixed width, against the fixations then in progress.
Evaluation evaluate(const std::shared_ptr<const Model>& model, const AnalyserOptions& options,
                    const DataSet& set, ThreadPool& pool);

}  // namespace saliency
