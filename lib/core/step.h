// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

namespace saliency {

/// How a frame follows the one before, for whatever tracks maps through time.
struct Step {
  double seconds = 0;    ///< Since the frame before.
  bool new_shot = true;  ///< Whether to forget earlier frames, as after a cut.
};

}  // namespace saliency
