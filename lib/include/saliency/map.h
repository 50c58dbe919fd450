// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "saliency/error.h"
#include "saliency/geometry.h"

namespace saliency {

/// The longest side of a map, in cells.
inline constexpr int kMaxMapSide = 8192;

/// An attention map: how much more likely a look is in each cell than under uniform looking. Its
/// mean is 1. It owns its values and never changes, so it is cheap to copy, and threads may share
/// it.
class SALIENCY_API Map {
 public:
  /// A map from elsewhere. `values` are row by row, finite and not negative, at any scale. Throws
  /// Error if they are not, or if they disagree with `size`.
  Map(Size size, std::span<const float> values, const Area& area = {}, double time = 0,
      uint32_t shot = 0);

  Size size() const;
  /// Where the cells lie in the frame. No one looks outside this, as at black bars.
  Area area() const;
  /// Its frame's time in seconds, on a clock of the stream's own that never goes back.
  double time() const;
  /// Changes at each cut and each reset, and for each still picture.
  uint32_t shot() const;

  /// The cells, row by row.
  std::vector<float> values() const;
  /// The chance, from 0 to 1, that each cell lies on a face or on text. They are laid out as
  /// values() is, or are empty if the model does not know such things.
  std::vector<float> faces() const;
  std::vector<float> text() const;
  /// The density on a grid of any size that covers the whole frame, row by row, with a mean of 1.
  std::vector<float> sample(Size grid) const;
  /// The same into the caller's memory, which is quicker. Throws Error unless it has that size.
  void sample(Size grid, std::span<float> values) const;

  struct Contents;  ///< The library's own.
  explicit Map(std::shared_ptr<const Contents> contents) : contents_(std::move(contents)) {}
  const Contents& contents() const { return *contents_; }

 private:
  std::shared_ptr<const Contents> contents_;
};

}  // namespace saliency
