// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include "trainer/scores/evaluation.h"

namespace saliency {

/// The stimuli with the highest and the lowest NSS, each with its fixations above its map.
cv::Mat contact_sheet(const std::shared_ptr<const Model>& model, const AnalyserOptions& options,
                      const DataSet& set, const Evaluation& evaluation);

}  // namespace saliency
