// SPDX-License-Identifier: LGPL-2.1-or-later

#include "elements/reframer.h"

#include <utility>

#include "common/region_meta.h"
#include "core/error.h"
#include "framing/plan_file.h"
#include "video/video.h"

namespace saliency::gst {
namespace {

Size size_of(const GstVideoInfo& info) {
  return {info.width, info.height};
}

Shapes shapes_of(const Reframer::Settings& settings) {
  return Shapes::of(size_of(settings.input), pixel_aspect_of(settings.input),
                    size_of(settings.output), pixel_aspect_of(settings.output),
                    settings.orientation);
}

}  // namespace

void Reframer::start(const std::string& plan, const std::string& save_plan) {
  maps_.reset();
  plan_.reset();
  last_shot_ = nullptr;
  writer_.reset();
  if (!plan.empty() && !save_plan.empty())
    throw InputError("plan and save-plan cannot both be set");
  if (!plan.empty()) plan_ = read_plan(plan);
  if (!save_plan.empty()) writer_.emplace(save_plan);
}

void Reframer::finish() {
  if (planner_) planner_->finish();
}

void Reframer::save_plan() {
  if (writer_) writer_->save();
}

bool Reframer::scales(const Settings& settings) const {
  return settings.exact_size || settings.layout != Layout::kCrop || plan_;
}

void Reframer::observe(GstBuffer* frame, const Tick& tick, const Settings& settings) {
  if (plan_) return;
  const MappedFrame pixels(frame, settings.input, GST_MAP_READ, settings.orientation);
  const Rect visible = pixels.frame().visible();
  faces_.clear();
  if (settings.keep_faces) read_regions(frame, visible, RegionKind::kFace, faces_);
  const auto [map, step] = maps_.read(frame, visible, tick);
  if (!planner_) planner_.emplace(shapes_of(settings), scales(settings));
  planner_->observe(spotter_.spot({map, &pixels.frame(), faces_, settings.orientation}, step,
                                  {settings.keep_faces, settings.layout != Layout::kCrop}));
}

void Reframer::place(GstBuffer* frame, double time, const Settings& settings) {
  const Shapes shapes = shapes_of(settings);
  if (plan_) {
    // The video may change its shape later, as it did when the plan was made.
    if (last_shot_ == nullptr) plan_->check_fits(shapes);
    framing_ = plan_->at(time);
    framing_.cut = std::exchange(last_shot_, &plan_->shot_at(time)) != &plan_->shot_at(time);
  }
  if (!planner_) return;
  planner_->reshape(shapes, scales(settings));
  framing_ = planner_->place(settings.layout, settings.motion);
  if (const auto& decision = planner_->decision()) {
    GST_DEBUG_OBJECT(element_.element(),
                     "at %" GST_TIME_FORMAT
                     " the window %s from %.3f to %.3f of the free side, in the layout %s: %s",
                     GST_TIME_ARGS(GST_BUFFER_PTS(frame)), decision->cut ? "jumps" : "heads",
                     decision->from, decision->to, kLayoutNames[static_cast<size_t>(layout())],
                     decision->reason);
  }
  if (writer_) {
    const Size output =
        with_square_pixels(size_of(settings.output), pixel_aspect_of(settings.output));
    writer_->add(time, framing_, shapes, settings.orientation.apply(output));
  }
}

Pane Reframer::draw(GstBuffer* frame, GstBuffer* out, const Settings& settings) {
  const MappedFrame from(frame, settings.input, GST_MAP_READ);
  const Rect visible = from.frame().visible();
  const Size output = size_of(settings.output);
  if (visible.size() != size_of(settings.input))
    throw InputError("the buffer's crop meta disagrees with the caps");
  Composition composition;
  {
    const MappedFrame to(out, settings.output, GST_MAP_WRITE);
    // A property may have changed since the caps were agreed.
    if (scales(settings) || output.width > visible.width || output.height > visible.height) {
      composition = compose(framing_, shapes_of(settings)).stored(settings.orientation);
      composer_.draw(composition, from.frame(), to.writable());
    } else {
      Rect window = unscaled_window(framing_.crop, visible.size(), output, settings.orientation);
      const int rows = row_unit(from.frame().layout);
      window.x = (visible.x + window.x) / 2 * 2;
      window.y = (visible.y + window.y) / rows * rows;
      copy_window(from.frame(), window, to.writable());
      composition.windows = {{Area::of(window, visible), {}}};
    }
  }
  if (framing_.cut) metas_.note_cut();
  metas_.carry(frame, visible, composition, out, output);
  const Pane& first = composition.windows.front();
  return {first.source.placed_in(Area::of(visible)),
          first.target.placed_in(Area::of({0, 0, output.width, output.height}))};
}

}  // namespace saliency::gst
