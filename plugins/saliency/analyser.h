// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include "common/map_meta.h"
#include "model/stream.h"
#include "saliency/features_meta.h"
#include "saliency/map_filter.h"

namespace saliency::gst {

/// All of lcksvdsaliency and manifoldsaliency but the kind of model that each takes.
class AnalyserElement : public MapFilter {
 public:
  static constexpr const char* kTypeName = "GstSaliencyAnalyser";
  static GType parent_type() { return type_of<MapFilter>(); }
  static void class_init(GstBaseTransformClass* klass);

  using MapFilter::MapFilter;
  void set_property(GParamSpec* spec, const GValue* value) override;

 protected:
  virtual const char* kind() const = 0;

 private:
  enum class Async : uint8_t { kNever, kAlways, kAuto };

  /// A loaded model, and the standing request for its features.
  struct Choice {
    std::shared_ptr<const Model> model;
    FeatureRequest request;
  };

  /// All that lasts from start() to stop().
  struct Run {
    Choice choice;
    FrameReader reader;
    Scene scene;
    Stream stream;
    Pacer pacer;
    std::optional<bool> live;
    double period = 0;
    int until_next = 0;  // Frames to pass before the next analysis.
    int unannounced = 0;
    int fresh_starts =
        0;  // Frames in a row that have not followed on from the one before, up to 2.
    std::shared_ptr<const StampedDensity> latest;
    SharedMap map;
    GrayPainter painter;
  };

  bool start() override;
  void stop() override;
  void restart() override;
  GstFlowReturn process(GstBuffer* frame) override;
  GstFlowReturn show(GstBuffer* frame, GstBuffer* picture) override;

  bool load(const std::string& name, GstMessageType severity);
  void follow_model();
  bool use_background(int interval);
  void analyse(GstBuffer* frame);
  void advance(GstBuffer* frame);

  std::mutex choice_mutex_;  // Guards chosen_, whose model is null while the element is stopped.
  Choice chosen_;
  std::recursive_mutex load_mutex_;  // Keeps the `model` property and chosen_ in step.
  std::unique_ptr<Run> run_;
};

}  // namespace saliency::gst
