// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <filesystem>

#include "framing/plan_recorder.h"

namespace saliency::gst {

/// Records what saliencycrop shows, and saves it as a plan.
class PlanWriter {
 public:
  /// Throws Error at once if the file could not be written, or holds anything but a plan.
  explicit PlanWriter(std::filesystem::path path);

  /// `output` is the upright size of the frames that leave, with square pixels. The plan states
  /// those of the first frame.
  void add(double time, const Framing& framing, const Shapes& shapes, Size output);
  /// Replaces the file, if frames have been added since the last time. Throws Error.
  void save();

 private:
  std::filesystem::path path_;
  PlanRecorder recorder_;
  Shapes shapes_;
  Size output_;
  bool saved_ = true;
};

}  // namespace saliency::gst
