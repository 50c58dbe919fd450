// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <vector>

#include "image/picture.h"
#include "image/row_filter.h"

namespace saliency {

/// Makes a Picture from a frame in one pass over its planes, as an exact area average.
///
/// It scales vertically first, by summing rows of stored samples in 16 bits, which needs no
/// knowledge of how the components are interleaved. One filter along the summed rows then picks out
/// a component, scales it horizontally and normalises its range. So all pixel formats share two
/// loops, and no full-size copy is made.
class Scaler {
 public:
  /// Scales the part `rect` of a frame that has passed Frame::check().
  void scale(const Frame& frame, const Rect& rect, const PictureSpec& spec, Picture& picture);

 private:
  /// The sums of one plane's rows.
  struct RowSums {
    struct Taps {
      int first;
      std::vector<uint16_t> weights;
    };
    Rect samples;
    std::vector<Taps> taps;
    int stride = 0;
    Buffer<int16_t> sums;

    int16_t* row(int y) { return sums.data() + ptrdiff_t{y} * stride; }
  };

  void plan(const FrameLayout& layout, const Rect& rect, const PictureSpec& spec);
  RowSums plan_rows(int plane, int outputs, int kept) const;
  Filter plan_columns(int component, int outputs) const;
  RowFilter<int16_t> normalising(const Filter& filter, int component) const;
  void filter_rows(RowFilter<int16_t>& filter, RowSums& sums, int rows,
                   const std::array<float, 3>& rgb_mix, float* to, int to_stride);
  void read_planes(const Frame& frame, Planes& luma, Planes& colour);

  FrameLayout layout_;
  Rect rect_;
  PictureSpec spec_;
  Size grid_;  // As stored, before it is stood upright.
  int strip_rows_ = 0;
  RowSums strip_;                     // A few rows of the first plane, at the luma height.
  std::array<RowSums, 3> coarse_;     // All rows of each plane, at the colour height.
  std::vector<uint16_t> strip_mean_;  // Weights that average strip rows into a coarse row.
  Buffer<int16_t> mixed_;             // One sample a pixel, from rows of RGB.
  RowFilter<int16_t> luma_filter_;
  std::array<RowFilter<int16_t>, 3> colour_filters_;
  Planes spare_;
};

}  // namespace saliency
