// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include "core/planes.h"
#include "image/row_filter.h"
#include "image/sample_rows.h"

namespace saliency {

/// Scales a window of a frame, whose edges may lie between pixels, into a rectangle of another
/// frame of the same format. It is bicubic, and scales the fields of an interlaced frame apart.
///
/// Each plane is filtered as rows of samples, whatever components are interleaved in them, first
/// across and then down. Only the rows that one output row needs are kept.
class WindowScaler {
 public:
  /// `source` is in pixels of `from`, and nothing beyond the chroma samples that it touches is
  /// read. The corner of `target` lies on the chroma grid. The filters are kept while these stay
  /// the same.
  void scale(const Frame& from, const Area& source, const MutableFrame& to, const Rect& target);

 private:
  struct Plane {
    Rect read;  // In samples and rows.
    Rect written;
    RowFilter<float> across;
    Filter down;
    int kept_rows = 0;
  };

  void plan_across(Plane& plane, int index) const;
  void plan_down(Plane& plane, int index) const;
  void scale_plane(const Frame& from, const MutableFrame& to, int index);

  const PixelFormat* format_ = nullptr;
  bool interlaced_ = false;
  Area source_;
  int end_ = 0;  // The column after the last that the source touches.
  Rect target_;
  std::array<Plane, 3> planes_;
  Planes loaded_;
  Planes ring_;  // The last rows that were filtered across.
  std::vector<WeightedRow> terms_;
};

}  // namespace saliency
