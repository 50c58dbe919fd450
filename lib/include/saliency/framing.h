// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <memory>
#include <span>

#include "saliency/frame.h"
#include "saliency/map.h"

namespace saliency {

struct CropOptions {
  double max_speed = 0.8;         ///< In lengths of the frame's free side a second.
  double max_acceleration = 2.5;  ///< In those a second, each second.
  /// How much a move must gain to be made. More holds the window still for longer.
  double steadiness = 0.003;
};

/// Places the largest window of an aspect ratio as a camera operator would: it holds still while it
/// can, eases when it must, and jumps only at cuts and to a distant new subject.
///
/// Each frame is observed and later placed, in the same order. The frames that have been observed
/// and not yet placed are the look-ahead.
class SALIENCY_API Cropper {
 public:
  /// `aspect` is the window's width over its height as it is shown, from 1/100 to 100. Throws Error
  /// for a value that is out of range.
  Cropper(const FrameLayout& layout, double aspect, const CropOptions& options = {});
  ~Cropper();
  Cropper(Cropper&& other) noexcept;
  Cropper& operator=(Cropper&& other) noexcept;

  /// The window is composed around `faces`, or without any around those on the map's own plane.
  void observe(const Map& map, std::span<const Area> faces = {});

  /// The window of the oldest frame not yet placed, in stored pixels and with an even corner.
  /// Throws Error if there is none.
  Rect place();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace saliency
