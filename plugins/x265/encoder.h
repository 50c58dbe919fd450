// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <memory>
#include <vector>

#include "x265/parameters.h"

namespace saliency::gst {

/// An open libx265 encoder.
class X265Codec : public Codec {
 public:
  /// The level that a stream has signalled, and the highest bitrate that is known to fit it. A
  /// codec
  /// that resumes the stream at a lower rate keeps the level. It then has the same headers, unless
  /// the rate leaves the High tier.
  struct Origin {
    int level_idc = 0;
    int bitrate = 0;
  };

  X265Codec(const CodecSetup& setup, Origin& origin);

  void encode(const Picture& given, const Output& output) override;
  void finish(const Output& output) override;
  bool change_rate(const Settings& settings) override;

 private:
  void read_headers(const CodecSetup& setup, Origin& origin);
  /// False if no packet was ready.
  bool run(x265_picture* picture, const Output& output);

  const x265_api& api_;
  std::unique_ptr<x265_param, void (*)(x265_param*)> parameters_;
  std::unique_ptr<x265_encoder, void (*)(x265_encoder*)> handle_;
  bool follows_bitrate_ = false;
  std::vector<uint8_t> first_headers_;   // With the SEI messages; empty once they have been sent.
  std::vector<uint8_t> parameter_sets_;  // For the key frames that are asked for.
  std::vector<int> requested_keys_;
  OffsetGrid groups_;
  OffsetGrid tree_units_;
  std::vector<float> offsets_;
};

}  // namespace saliency::gst
