// SPDX-License-Identifier: LGPL-2.1-or-later

#include "lcksvd/feature_windows.h"

#include "core/plane_math.h"

namespace saliency {
namespace {

Channel standardised(const Planes& planes, int index) {
  constexpr float kLeastDeviation = 0.002F;  // Keeps a flat channel flat.
  const Moments values = moments(planes, index);
  return {&planes, index, values.mean, 1 / (values.deviation + kLeastDeviation)};
}

}  // namespace

void FeatureWindows::assign(const FeatureSpec& spec, const Planes& cells, int side,
                            Precision precision) {
  const int first_pooled = spec.hog ? Hog::kChannels : 0;
  const int pooled = pooled_channels(spec);
  channels_.clear();
  for (int c = 0; c < cells.channels(); ++c) {
    if (c < first_pooled || c >= first_pooled + pooled) channels_.push_back(standardised(cells, c));
  }
  local_.assign(channels_, {side}, precision);
  if (pooled == 0) return;

  means_.reshape(cells.size(), pooled);
  std::copy_n(cells.row(0, first_pooled), pooled * cells.pitch(), means_.row(0));
  averager_.apply(means_, cells.size(), means_,
                  [side](int size, int) { return area_filter(size, size, 0, size, side); });
  channels_.clear();
  for (int c = 0; c < pooled; ++c) channels_.push_back(standardised(means_, c));
  pooled_.assign(channels_, {}, precision);
}

void FeatureWindows::append(int x, int y, std::vector<float>& to) const {
  for (const Gathered<float>& part : {local_.floats(), pooled_.floats()}) {
    for (const int term : part.terms)
      to.push_back(part.data[part.rows[y * local_.size().width + x] + term]);
  }
}

}  // namespace saliency
