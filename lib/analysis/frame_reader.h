// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include "analysis/bars.h"
#include "analysis/thumbnail.h"
#include "image/scaler.h"

namespace saliency {

/// The one step of an analysis that touches a stream's frames. It keeps no pointer to them.
class FrameReader {
 public:
  /// `time` is Tick::time. Throws Error for a frame that fails Frame::check().
  void read(const Frame& frame, const PictureSpec& spec, Picture& picture, double time = 0) {
    frame.check();
    scaler_.scale(frame, bars_.find(frame, time), spec, picture);
    thumbnails_.make(picture);
  }
  /// Forgets the frames before.
  void reset() { bars_.reset(); }

 private:
  BarFinder bars_;
  Scaler scaler_;
  ThumbnailMaker thumbnails_;
};

}  // namespace saliency
