// SPDX-License-Identifier: LGPL-2.1-or-later

/**
 * SECTION:element-lcksvdsaliency
 *
 * Predicts where people look, with dictionaries learned from gaze.
 *
 * |[
 * gst-launch-1.0 filesrc location=clip.mp4 ! decodebin ! lcksvdsaliency \
 *     ! saliencyoverlay ! videoconvert ! autovideosink
 * ]|
 */
#include "elements/analyser.h"
#include "elements/elements.h"

namespace saliency::gst {
namespace {

class LcksvdElement : public AnalyserElement {
 public:
  static constexpr const char* kName = "lcksvdsaliency";
  static constexpr const char* kTypeName = "GstLcksvdSaliency";
  static GType parent_type() { return type_of<AnalyserElement>(); }
  static void class_init(GstBaseTransformClass* klass) {
    describe(klass, "LC-KSVD saliency", "Filter/Analyzer/Video",
             "Predicts where people look, with dictionaries learned from gaze");
  }

  using AnalyserElement::AnalyserElement;

 private:
  const char* kind() const override { return "lcksvd"; }
};

}  // namespace

bool register_lcksvd(GstPlugin* plugin) {
  return register_element<LcksvdElement>(plugin);
}

}  // namespace saliency::gst
