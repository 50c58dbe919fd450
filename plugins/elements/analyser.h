// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include "analysis/scene_reader.h"
#include "analysis/stream.h"
#include "common/map_meta.h"
#include "elements/features_meta.h"
#include "elements/map_filter.h"

namespace saliency::gst {

/// All of lcksvdsaliency and manifoldsaliency but the kind of model that each takes.
class AnalyserElement : public MapFilter {
 public:
  static constexpr const char* kTypeName = "GstSaliencyAnalyser";
  static GType parent_type() { return type_of<MapFilter>(); }
  static void class_init(GstBaseTransformClass* klass);

  using MapFilter::MapFilter;

 protected:
  virtual const char* kind() const = 0;

 private:
  enum class Async : uint8_t { kNever, kAlways, kAuto };

  /// A loaded model, and the standing request for its features.
  struct Choice {
    std::shared_ptr<const Model> model;
    FeatureRequest request;
  };

  struct Stats {
    guint64 frames = 0;
    guint64 analysed = 0;
    guint64 cuts = 0;
    double total_seconds = 0;
    double worst_seconds = 0;
  };

  /// All that lasts from start() to stop().
  struct Run {
    Choice choice;
    SceneReader reader;
    Scene scene;
    Area picture_area;
    double reading_seconds = 0;  // What the last scene took to read.
    Stream stream;
    Pacer pacer;
    std::optional<bool> live;
    bool in_background = false;
    double period = 0;
    int until_next = 0;   // Frames to pass before the next analysis.
    int unannounced = 0;  // Frames since the request for features went upstream.
    int fresh_starts =
        0;  // Frames in a row that have not followed on from the one before, up to 2.
    std::shared_ptr<const StampedDensity> latest;
    SharedMap map;
    GrayPainter painter;
  };

  static Property model_property();
  static Property stats_property();

  bool start() override;
  void stop() override;
  GstFlowReturn process(GstBuffer* frame) override;
  GstFlowReturn show(GstBuffer* frame, GstBuffer* picture) override;

  bool load(const std::string& name, GstMessageType severity);
  void follow_model_and_time();
  bool wants_background();
  Cut read_scene(GstBuffer* frame);
  void log_scene(GstBuffer* frame, Cut cut);
  Cut analyse(GstBuffer* frame);
  void advance(GstBuffer* frame);

  Text model_;
  std::atomic<double> center_bias_;
  std::atomic<int> interval_;
  std::atomic<double> smoothing_;
  std::atomic<double> roi_boost_;
  std::atomic<Async> async_;
  std::atomic<int> threads_;

  mutable std::mutex mutex_;  // Guards chosen_ and stats_.
  Choice chosen_;             // Its model is null while the element is stopped.
  Stats stats_;
  std::recursive_mutex load_mutex_;  // Keeps model_ and chosen_ in step.
  std::unique_ptr<Run> run_;
};

}  // namespace saliency::gst
