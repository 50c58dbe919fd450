// SPDX-License-Identifier: LGPL-2.1-or-later

/**
 * SECTION:element-saliencysvtav1enc
 *
 * Encodes AV1 with SVT-AV1, spending more bits where the frame's attention map says that people
 * look. Its properties are named after those of svtav1enc.
 *
 * |[
 * gst-launch-1.0 filesrc location=clip.mp4 ! decodebin ! videoconvert ! lcksvdsaliency \
 *     ! saliencysvtav1enc crf=35 ! matroskamux ! filesink location=out.mkv
 * ]|
 */
#include "encoder/element.h"

#include "svtav1/encoder.h"

namespace saliency::gst {
namespace {

class SvtAv1Element : public EncoderElement {
 public:
  static constexpr const char* kName = "saliencysvtav1enc";
  static constexpr const char* kTypeName = "GstSaliencySvtAv1Enc";

  static void class_init(GstVideoEncoderClass* klass) {
    describe(klass, "Saliency AV1 encoder", "Codec/Encoder/Video",
             "Encodes AV1 with SVT-AV1, spending bits where people look");
    install(klass, av1_formats(), svtav1_properties());
  }

  explicit SvtAv1Element(GstVideoEncoder* base) : EncoderElement(base, av1_formats()) {}

 private:
  std::unique_ptr<Codec> open_codec(const CodecSetup& setup) override {
    return std::make_unique<SvtAv1Codec>(setup);
  }
};

gboolean plugin_init(GstPlugin* plugin) {
  return EncoderElement::plugin_init<SvtAv1Element>(plugin);
}

}  // namespace
}  // namespace saliency::gst

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, saliencysvtav1,
                  "AV1 encoding that spends bits where people look", saliency::gst::plugin_init,
                  SALIENCY_VERSION, "LGPL", PACKAGE, "Unknown package origin")
