// SPDX-License-Identifier: LGPL-2.1-or-later

#include "elements/crop_plans.h"

#include <utility>

#include "core/error.h"
#include "core/files.h"
#include "framing/plan_file.h"

namespace saliency::gst {

PlanWriter::PlanWriter(std::filesystem::path path) : path_(std::move(path)) {
  refuse_unwritable(path_);
  if (std::error_code ignored; exists(path_, ignored) && file_size(path_, ignored) > 0)
    naming("save-plan replaces only a plan", [this] { read_plan(path_); });
}

void PlanWriter::add(double time, const Framing& framing, const Shapes& shapes, Size output) {
  if (recorder_.empty()) {
    shapes_ = shapes;
    output_ = output;
  }
  recorder_.add(time, framing);
  saved_ = false;
}

void PlanWriter::save() {
  if (!std::exchange(saved_, true)) write_file(path_, plan_text(recorder_.plan(shapes_, output_)));
}

}  // namespace saliency::gst
