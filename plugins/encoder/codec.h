// SPDX-License-Identifier: LGPL-2.1-or-later

// What the encoders' base asks of the adapter for each library.
#pragma once

#include <gst/video/video.h>

#include <functional>

#include "encoder/negotiation.h"
#include "encoder/settings.h"
#include "importance/qp_offsets.h"

namespace saliency::gst {

/// All that a codec is opened with.
struct CodecSetup {
  const Settings& settings;
  const GstVideoCodecState& input;
  Choice choice;
  bool sink_takes_anything;  ///< As a file does, which has nowhere to put headers from the caps.
  /// Whether offsets must take effect. If not, the library is set up just as its plain element
  /// would.
  bool steered;
  /// Whether this goes on with the stream of an earlier codec, whose headers muxers have taken.
  bool resumed;
};

/// An open encoder of some library. Its functions throw Error.
class Codec {
 public:
  /// What is fixed once it is open.
  struct Traits {
    Owned<GstCaps> caps;
    const char* library = nullptr;  ///< For the tags, as are the version and the bitrate.
    int version = 0;
    int kilobits_a_second = 0;  ///< 0 if it aims at no rate.
    int delay = 0;              ///< The most frames that it looks at before it gives a packet.
    bool takes_offsets = false;
    QpOffsets::Response response;
    bool takes_key_requests = true;
    /// Whether it is one of several passes, which count frames and so cannot start again halfway.
    bool is_a_pass = false;
  };

  struct Picture {
    const GstVideoFrame& frame;  ///< The codec copies what it needs of this and of `grid`.
    int number;
    int64_t pts;  ///< Later than the last.
    bool key;
    const OffsetGrid& grid;
  };

  struct Packet {
    Owned<GstBuffer> data;
    int number;  ///< Its picture's.
    int64_t dts;
    bool key;
    Owned<GstBuffer> codec_data{};  ///< For the caps, if only the first packet shows it.
  };
  using Output = std::function<void(Packet)>;

  Codec() = default;
  virtual ~Codec() = default;
  Codec(const Codec&) = delete;
  Codec& operator=(const Codec&) = delete;

  const Traits& traits() const { return traits_; }

  /// Gives `output` the packets, of this picture or of earlier ones, that are ready.
  virtual void encode(const Picture& picture, const Output& output) = 0;
  /// Gives it all the rest. No picture may follow.
  virtual void finish(const Output& output) = 0;
  /// Takes new values of the live properties. False if that needs a new codec.
  virtual bool change_rate(const Settings& /*settings*/) { return false; }

 protected:
  Traits traits_;
};

/// The frame rate that stands in for that of a stream which has none.
inline constexpr int kAssumedFrameRate = 25;

}  // namespace saliency::gst
