// SPDX-License-Identifier: LGPL-2.1-or-later

/**
 * SECTION:element-saliencyoverlay
 *
 * Draws a frame's attention map on it.
 *
 * |[
 * gst-launch-1.0 v4l2src ! lcksvdsaliency ! saliencyoverlay mode=spotlight \
 *     ! videoconvert ! autovideosink
 * ]|
 */
#include "drawing/overlay_painter.h"

#include "common/map_meta.h"
#include "common/region_meta.h"
#include "elements/elements.h"
#include "elements/filter.h"
#include "elements/region_report.h"

namespace saliency::gst {
namespace {

class OverlayElement : public VideoFilter {
 public:
  static constexpr const char* kName = "saliencyoverlay";
  static constexpr const char* kTypeName = "GstSaliencyOverlay";
  static GType parent_type() { return type_of<VideoFilter>(); }
  static void class_init(GstBaseTransformClass* klass);

  using VideoFilter::VideoFilter;

 private:
  bool start() override {
    maps_.reset();
    return true;
  }

  GstFlowReturn process(GstBuffer* buffer) override {
    const Rect visible = visible_rect(buffer, in_info());
    OverlayOptions options{mode_, opacity_, colormap_};
    const Density* density = maps_.read(buffer, visible, tick()).map;
    if (density != nullptr && options.opacity > 0) {
      regions_.clear();
      // saliencyroi holds its metas still for encoders, so its regions are found afresh.
      if (const auto used = region_options_on(buffer)) {
        options.regions = *used;
      } else {
        read_regions(buffer, visible, RegionKind::kSalient, regions_);
      }
      overlay_.draw(*density, options, regions_,
                    MappedFrame(buffer, in_info(), GST_MAP_READWRITE).writable());
    }
    return GST_FLOW_OK;
  }

  std::atomic<OverlayMode> mode_;
  std::atomic<double> opacity_;
  std::atomic<Colormap> colormap_;

  MapReader maps_{*this, "it is passed on as it is"};
  std::vector<Area> regions_;
  OverlayPainter overlay_;
};

void OverlayElement::class_init(GstBaseTransformClass* klass) {
  describe(klass, "Saliency overlay", "Filter/Effect/Video",
           "Draws the attention map on the video");
  add_pad_template(klass, "sink", GST_PAD_SINK, video_caps());
  add_pad_template(klass, "src", GST_PAD_SRC, video_caps());
  const GType modes =
      enum_type("GstSaliencyOverlayMode",
                {{0, "Colour the places that draw attention", "heatmap"},
                 {1, "Dim everything else", "spotlight"},
                 {2, "Draw lines of equal attention", "contour"},
                 {3, "Outline saliencyroi's regions, or else the map's own", "regions"}});
  const GType colormaps = enum_type(
      "GstSaliencyColormap", {{0, "Purple through orange to yellow", "inferno"},
                              {1, "Purple through pink to cream", "magma"},
                              {2, "Blue through magenta to yellow", "plasma"},
                              {3, "Blue through green to yellow", "viridis"},
                              {4, "Blue to yellow, alike to colour-blind viewers", "cividis"}});
  install_properties(
      klass,
      {field(&OverlayElement::mode_,
             g_param_spec_enum("mode", "Mode", "How the map is drawn", modes, 0, kControllable)),
       field(
           &OverlayElement::opacity_,
           g_param_spec_double("opacity", "Opacity", "How strongly the drawing covers the picture",
                               0, 1, OverlayOptions().opacity, kControllable)),
       field(&OverlayElement::colormap_,
             g_param_spec_enum("colormap", "Colour map",
                               "The perceptually uniform colours of every mode but spotlight",
                               colormaps, 0, kControllable))});
}

}  // namespace

bool register_overlay(GstPlugin* plugin) {
  return register_element<OverlayElement>(plugin);
}

}  // namespace saliency::gst
