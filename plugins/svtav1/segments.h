// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <EbSvtAv1Enc.h>

#include <vector>

#include "importance/offset_grid.h"

namespace saliency::gst {

/// How far AV1's quantiser index moves for one step of an offset.
float index_per_step(const EbSvtAv1EncConfiguration& configuration);

/// A frame's offsets as SVT-AV1 takes them: each block of 64 pixels lies in one of AV1's eight
/// segments, and each segment moves the quantiser index. The library reads this while it codes the
/// frame, so it must stay where it is until the packet is out.
class SegmentMap {
 public:
  static constexpr int kBlock = 64;

  /// `grid` has blocks of kBlock.
  SegmentMap(const OffsetGrid& grid, float index_per_step);
  SegmentMap(const SegmentMap&) = delete;
  SegmentMap& operator=(const SegmentMap&) = delete;

  SvtAv1RoiMapEvt* event() { return &event_; }
  /// Whether it leaves every block alone.
  bool is_neutral() const { return event_.max_seg_id == 0 && event_.seg_qp[0] == 0; }

 private:
  std::vector<uint8_t> segments_;
  SvtAv1RoiMapEvt event_{};
};

}  // namespace saliency::gst
