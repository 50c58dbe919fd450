// SPDX-License-Identifier: LGPL-2.1-or-later

/**
 * SECTION:element-saliencyx264enc
 *
 * Encodes H.264 with libx264, spending more bits where the frame's attention map says that people
 * look. It stands in for x264enc.
 *
 * |[
 * gst-launch-1.0 filesrc location=clip.mp4 ! decodebin ! lcksvdsaliency \
 *     ! saliencyx264enc pass=qual quantizer=28 ! mp4mux ! filesink location=out.mp4
 * ]|
 */
#include "encoder/element.h"

#include "x264/encoder.h"
#include "x264/properties.h"

namespace saliency::gst {
namespace {

class X264Element : public EncoderElement {
 public:
  static constexpr const char* kName = "saliencyx264enc";
  static constexpr const char* kTypeName = "GstSaliencyX264Enc";

  static void class_init(GstVideoEncoderClass* klass) {
    describe(klass, "Saliency H.264 encoder", "Codec/Encoder/Video",
             "Encodes H.264 with libx264, spending bits where people look");
    install(klass, h264_formats(), x264_properties());
  }

  explicit X264Element(GstVideoEncoder* base) : EncoderElement(base, h264_formats()) {}

 private:
  std::unique_ptr<Codec> open_codec(const CodecSetup& setup) override {
    return std::make_unique<X264Codec>(setup, origin_, debug_category());
  }
  std::optional<double> implied(std::string_view name, const Settings& settings) const override {
    return implied_property(name, settings);
  }

  X264Codec::Origin origin_;
};

gboolean plugin_init(GstPlugin* plugin) {
  return EncoderElement::plugin_init<X264Element>(plugin);
}

}  // namespace
}  // namespace saliency::gst

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, saliencyx264,
                  "H.264 encoding that spends bits where people look", saliency::gst::plugin_init,
                  SALIENCY_VERSION, "GPL", PACKAGE, "Unknown package origin")
