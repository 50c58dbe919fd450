// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include "common/map_meta.h"
#include "framing/composition.h"

namespace saliency::gst {

/// Carries a frame's map and regions over to a frame that is composed from it.
class CropMetas {
 public:
  /// `composition` is as stored, in fractions of `visible` and of a frame of the size `output`.
  void carry(GstBuffer* from, const Rect& visible, const Composition& composition, GstBuffer* to,
             Size output);

  /// Says that the next frame does not follow on, so that its map must start a shot.
  void note_cut() { cut_ = true; }

 private:
  void compose_map(const Composition& composition);

  bool cut_ = false;
  std::optional<uint32_t> last_shot_;
  uint32_t own_cuts_ = 0;  // Those within the input's shots.
  Density whole_;
  Density composed_;
  std::array<DensitySampler, 2> samplers_;
  Planes part_;
};

}  // namespace saliency::gst
