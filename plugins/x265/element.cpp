// SPDX-License-Identifier: LGPL-2.1-or-later

/**
 * SECTION:element-saliencyx265enc
 *
 * Encodes HEVC with libx265, spending more bits where the frame's attention map says that people
 * look. It stands in for x265enc.
 *
 * |[
 * gst-launch-1.0 filesrc location=clip.mp4 ! decodebin ! videoconvert ! lcksvdsaliency \
 *     ! saliencyx265enc option-string=crf=28 ! h265parse ! mp4mux ! filesink location=out.mp4
 * ]|
 */
#include "encoder/element.h"

#include "x265/encoder.h"

namespace saliency::gst {
namespace {

class X265Element : public EncoderElement {
 public:
  static constexpr const char* kName = "saliencyx265enc";
  static constexpr const char* kTypeName = "GstSaliencyX265Enc";

  static void class_init(GstVideoEncoderClass* klass) {
    describe(klass, "Saliency HEVC encoder", "Codec/Encoder/Video",
             "Encodes HEVC with libx265, spending bits where people look");
    install(klass, h265_formats(), x265_properties());
  }

  explicit X265Element(GstVideoEncoder* base) : EncoderElement(base, h265_formats()) {}

 private:
  std::unique_ptr<Codec> open_codec(const CodecSetup& setup) override {
    return std::make_unique<X265Codec>(setup, origin_);
  }

  X265Codec::Origin origin_;
};

gboolean plugin_init(GstPlugin* plugin) {
  return EncoderElement::plugin_init<X265Element>(plugin);
}

}  // namespace
}  // namespace saliency::gst

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, saliencyx265,
                  "HEVC encoding that spends bits where people look", saliency::gst::plugin_init,
                  SALIENCY_VERSION, "GPL", PACKAGE, "Unknown package origin")
