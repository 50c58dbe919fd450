// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <deque>
#include <memory>

#include "svtav1/parameters.h"
#include "svtav1/segments.h"

namespace saliency::gst {

/// An open SVT-AV1 encoder.
class SvtAv1Codec : public Codec {
 public:
  explicit SvtAv1Codec(const CodecSetup& setup);
  ~SvtAv1Codec() override;

  void encode(const Picture& given, const Output& output) override;
  void finish(const Output& output) override;

 private:
  struct Close {
    void operator()(EbComponentType* handle) const;
  };

  // A frame that the library holds. Packets come in the order of their frames.
  struct Held {
    int number;
    int64_t pts;
    std::shared_ptr<SegmentMap> segments;
  };

  void end_input();
  void collect(const Output& output);

  EbSvtAv1EncConfiguration configuration_{};
  std::deque<Held> held_;
  // The library goes on using the last map that it was given.
  std::shared_ptr<SegmentMap> last_segments_;
  OffsetGrid blocks_;
  OffsetGrid superblocks_;
  bool started_ = false;
  bool described_ = false;  // Whether the codec data has been given.
  bool ended_ = false;
  // Its threads read the maps, so it is closed first.
  std::unique_ptr<EbComponentType, Close> handle_;
};

}  // namespace saliency::gst
