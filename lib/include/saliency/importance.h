// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <memory>
#include <vector>

#include "saliency/map.h"

namespace saliency {

/// Turns a stream's maps into offsets of an H.264 or HEVC quantiser, which are about 0 where
/// people look, at most 0 on faces and text, and positive elsewhere. They change slowly from block
/// to block and from frame to frame, and are 0 for a flat map.
class SALIENCY_API QuantiserOffsets {
 public:
  static constexpr int kBlock = 16;  ///< The pixels along a block's side.

  /// `strength` scales the offsets, from 0 to 3. Throws Error for a value that is out of range.
  explicit QuantiserOffsets(Size frame, double strength = 1);
  ~QuantiserOffsets();
  QuantiserOffsets(QuantiserOffsets&& other) noexcept;
  QuantiserOffsets& operator=(QuantiserOffsets&& other) noexcept;

  /// One offset for each block that the frame touches, row by row.
  std::vector<float> next(const Map& map);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace saliency
