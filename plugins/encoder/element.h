// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <gst/video/gstvideoencoder.h>

#include <atomic>

#include "common/map_meta.h"
#include "common/properties.h"
#include "core/error.h"
#include "encoder/codec.h"
#include "importance/qp_offsets.h"
#include "video/frame_clock.h"

namespace saliency::gst {

/// What the encoders share: properties, times, new caps, changes of rate, draining, and the way
/// from maps to offsets. A subclass gives its table of properties and opens a Codec.
///
/// This has no GType of its own, because each plugin file has a copy of it.
class EncoderElement : public Element {
 public:
  using Parent = GstVideoEncoder;
  using ParentClass = GstVideoEncoderClass;
  static GType parent_type() { return GST_TYPE_VIDEO_ENCODER; }

  /// Registers the subclass `Impl`.
  template <typename Impl>
  static gboolean plugin_init(GstPlugin* plugin) {
    gst_saliency_meta_get_info();
    save_only_what_was_set(type_of<Impl>());
    return register_element<Impl>(plugin);
  }

 protected:
  EncoderElement(GstVideoEncoder* base, const CodecFormats& formats)
      : Element(base), base_(base), formats_(formats) {}

  /// Gives a class its pads, its functions, `strength` and the properties in `table`.
  static void install(GstVideoEncoderClass* klass, const CodecFormats& formats,
                      const std::vector<GParamSpec*>& table);

  virtual std::unique_ptr<Codec> open_codec(const CodecSetup& setup) = 0;
  /// The value in effect of a property that is not set, where a preset or an option decides it.
  virtual std::optional<double> implied(std::string_view /*name*/,
                                        const Settings& /*settings*/) const {
    return {};
  }

 private:
  struct ReleaseCodec {
    void operator()(GstVideoCodecFrame* frame) const { gst_video_codec_frame_unref(frame); }
    void operator()(GstVideoCodecState* state) const { gst_video_codec_state_unref(state); }
  };
  using CodecFrame = std::unique_ptr<GstVideoCodecFrame, ReleaseCodec>;
  using CodecState = std::unique_ptr<GstVideoCodecState, ReleaseCodec>;

  static void save_only_what_was_set(GType type);
  static void install_functions(GstVideoEncoderClass* klass);
  static Property property_for(GParamSpec* spec);

  Settings properties() const;
  GstClockTime frame_period() const;
  bool set_format(GstVideoCodecState* state);
  /// Throws Error.
  void open(bool resumed, bool steered);
  /// The same by the strength. Returns false after posting an error.
  bool open_or_complain(bool resumed);
  void announce();
  GstFlowReturn encode(const CodecFrame& frame);
  /// Gives the codec what has changed of the live properties. Returns the settings of a new codec,
  /// if that takes one.
  std::optional<Settings> follow_properties();
  /// Drains the codec and opens another: with `wanted` if the library takes that, and else as
  /// before.
  GstFlowReturn restart(const Settings& wanted, bool steered);
  void warn_of_refusal(const Error& error, const Settings& wanted) const;
  GstClockTime decoding_time(int64_t dts, GstClockTime pts);
  bool may_restart() const { return codec_ && !codec_->traits().is_a_pass; }
  bool clock_restarted(GstClockTime pts) const;
  int64_t rising_time(GstClockTime pts);
  void begin_segment(GstEvent* event);
  /// Pushes packets downstream, and keeps the first failure in `flow`.
  Codec::Output pushing(GstFlowReturn& flow);
  GstFlowReturn drain();

  GstVideoEncoder* base_;
  const CodecFormats& formats_;
  std::atomic<double> strength_;
  mutable std::mutex mutex_;  // Guards properties_.
  Settings properties_;
  std::atomic<bool> properties_changed_ = false;

  // The base class's stream lock guards the rest.
  CodecState input_;
  Settings settings_;  // Fixed with the caps, but for the live ones.
  std::unique_ptr<Codec> codec_;
  std::optional<int64_t> last_pts_;  // Empty until the codec has had a frame.
  std::optional<int64_t> last_dts_;  // It outlasts a codec, but not the clock.
  bool steering_refused_ = false;
  FrameClock clock_;
  MapReader maps_{*this, "it is encoded evenly"};
  QpOffsets offsets_;
};

}  // namespace saliency::gst
