// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include "elements/crop_metas.h"
#include "elements/crop_plans.h"
#include "framing/composer.h"
#include "framing/planner.h"
#include "framing/spotter.h"

namespace saliency::gst {

/// saliencycrop's work on buffers: it observes each frame as it comes, and later places and draws
/// it.
class Reframer {
 public:
  struct Settings {
    GstVideoInfo input;
    GstVideoInfo output;
    Orientation orientation;
    bool exact_size;
    Layout layout;
    bool keep_faces;
    CropOptions motion;
  };

  explicit Reframer(const Element& element) : element_(element) {}

  /// Starts a run. Either path may be empty. Throws Error.
  void start(const std::string& plan, const std::string& save_plan);
  /// Forgets the frames that have been observed.
  void forget() { planner_.reset(); }
  /// Says that no frame follows those.
  void finish();
  void save_plan();
  bool follows_plan() const { return plan_.has_value(); }

  void observe(GstBuffer* frame, const Tick& tick, const Settings& settings);
  /// Decides how the oldest frame is shown, whose time in the video is `time`.
  void place(GstBuffer* frame, double time, const Settings& settings);

  /// Draws the frame that was placed last, with its metas. Returns its first window and where that
  /// went, in pixels.
  Pane draw(GstBuffer* frame, GstBuffer* out, const Settings& settings);
  Layout layout() const { return framing_.staging.layout; }

 private:
  GstDebugCategory* debug_category() const { return element_.debug_category(); }
  bool scales(const Settings& settings) const;

  const Element& element_;
  MapReader maps_{element_, "the window stays where it is"};
  std::vector<Area> faces_;
  Spotter spotter_;
  std::optional<Planner> planner_;
  std::optional<Plan> plan_;
  const PlannedShot* last_shot_ = nullptr;  // Of plan_.
  std::optional<PlanWriter> writer_;
  Framing framing_;
  Composer composer_;
  CropMetas metas_;
};

}  // namespace saliency::gst
