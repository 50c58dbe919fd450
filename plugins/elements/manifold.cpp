// SPDX-License-Identifier: LGPL-2.1-or-later

/**
 * SECTION:element-manifoldsaliency
 *
 * Predicts where people look, with ICA codes and locality preserving projections.
 *
 * |[
 * gst-launch-1.0 v4l2src ! manifoldsaliency output=map ! videoconvert \
 *     ! autovideosink
 * ]|
 */
#include "elements/analyser.h"
#include "elements/elements.h"

namespace saliency::gst {
namespace {

class ManifoldElement : public AnalyserElement {
 public:
  static constexpr const char* kName = "manifoldsaliency";
  static constexpr const char* kTypeName = "GstManifoldSaliency";
  static GType parent_type() { return type_of<AnalyserElement>(); }
  static void class_init(GstBaseTransformClass* klass) {
    describe(klass, "Manifold saliency", "Filter/Analyzer/Video",
             "Predicts where people look, with ICA codes and locality preserving projections");
  }

  using AnalyserElement::AnalyserElement;

 private:
  const char* kind() const override { return "manifold"; }
};

}  // namespace

bool register_manifold(GstPlugin* plugin) {
  return register_element<ManifoldElement>(plugin);
}

}  // namespace saliency::gst
