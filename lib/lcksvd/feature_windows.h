// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <span>
#include <vector>

#include "features/extractor.h"
#include "network/windows.h"

namespace saliency {

/// The vectors z of section III-A at every cell of one scale: side x side cells of the local
/// channels, then the window means of the centre-surround channels. Each channel is standardised
/// over the picture and scale.
class FeatureWindows {
 public:
  static int pooled_channels(const FeatureSpec& spec) {
    return spec.center_surround ? CenterSurround::kChannels : 0;
  }
  static int local_channels(const FeatureSpec& spec) {
    return spec.channels() - pooled_channels(spec);
  }
  /// The length of z.
  static int length(const FeatureSpec& spec, int side) {
    return side * side * local_channels(spec) + pooled_channels(spec);
  }

  /// Prepares the windows over one scale's `cells`. `side` must be the same on every call.
  void assign(const FeatureSpec& spec, const Planes& cells, int side, Precision precision);

  const Windows& local() const { return local_; }
  const Windows& pooled() const { return pooled_; }

  /// Appends z for one cell. The precision must be kFloat.
  void append(int x, int y, std::vector<float>& to) const;

 private:
  Planes means_;
  Resampler averager_;
  std::vector<Channel> channels_;
  Windows local_;
  Windows pooled_;
};

}  // namespace saliency
