// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include "core/planes.h"
#include "saliency/frame.h"

namespace saliency {

/// Turns whole frames of HDR or BT.2020 video into BT.709, by the curve of to_sdr().
class ToneMapper {
 public:
  /// `from` is I420_10LE and `to` is I420, of one size. Each has its own range and matrix.
  void convert(const Frame& from, const MutableFrame& to);

 private:
  void load_rows(const Frame& from, int y);
  void store_rows(const MutableFrame& to, int y);

  Planes pixels_;  // The two rows that share a row of chroma: as Y'CbCr, and then as R'G'B'.
  Planes chroma_;  // That row, in three channels.
  Planes ones_;
};

}  // namespace saliency
