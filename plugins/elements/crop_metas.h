// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include "common/map_meta.h"

namespace saliency::gst {

/// Carries a frame's map and regions over to a window cut from it.
class CropMetas {
 public:
  /// `window` is in pixels of `from`.
  void carry(GstBuffer* from, const Rect& window, GstBuffer* to);

 private:
  void carry_map(GstBuffer* from, const Rect& window, GstBuffer* to);

  Density whole_;
  Density part_;
  DensitySampler sampler_;
};

}  // namespace saliency::gst
