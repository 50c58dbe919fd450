// SPDX-License-Identifier: LGPL-2.1-or-later

#include <fstream>

#include "analysis/registry.h"
#include "commands.h"
#include "core/error.h"
#include "framing/plan_file.h"
#include "framing/plan_recorder.h"
#include "framing/planner.h"
#include "framing/spotter.h"
#include "media/nameless_file.h"
#include "progress.h"
#include "shapes.h"
#include "video_output.h"

namespace saliency::tool {
namespace {

namespace fs = std::filesystem;

struct Request {
  std::string model_name;
  AnalyserOptions analysis;
  std::optional<double> aspect;
  std::optional<Size> size;
  Layout layout = Layout::kAuto;
  CropOptions motion;

  // A plan's own size holds unless another is asked for.
  Size output_size(const FrameLayout& frames, const std::optional<Plan>& plan) const {
    constexpr double kVertical = 9.0 / 16;
    if (size) return *size;
    if (plan && !aspect) return {round_up(plan->output.width, 2), round_up(plan->output.height, 2)};
    return crop_size(shown_size(frames), aspect.value_or(kVertical));
  }
};

Shapes shapes_of(const FrameLayout& layout, Size visible, Size output) {
  return Shapes::of(visible, layout.pixel_aspect, layout.orientation.apply(output), 1,
                    layout.orientation);
}

// The first pass. Each shot is planned once it has been seen whole, and no frame is kept.
Plan make_plan(const VideoFile& file, const Request& request, FrameAnalyser analyser, Size output) {
  const Shapes first = shapes_of(file.layout, file.layout.size, output);
  Spotter spotter;
  Planner planner(first, true);
  PlanRecorder recorder;
  StreamClock clock;
  ShotFollower shots;
  std::deque<std::pair<double, Shapes>> waiting;
  const auto record = [&] {
    for (; planner.has_seen_enough(); waiting.pop_front()) {
      planner.reshape(waiting.front().second, true);
      recorder.add(waiting.front().first, planner.place(request.layout, request.motion));
    }
  };
  ProgressLine progress("Analysing " + file.path.filename().string());
  for_each_frame(
      file, [&](double share) { progress.show(share); },
      [&](const Frame& frame, double time) {
        const Density& map = analyser.analyse(frame, time);
        planner.observe(spotter.spot({&map, &frame, {}, frame.layout.orientation},
                                     shots.next(&map, clock.tick(time)), {}));
        waiting.emplace_back(time, shapes_of(frame.layout, frame.visible().size(), output));
        record();
      });
  planner.finish();
  record();
  return recorder.plan(first, output);
}

void check_plan_fits(const Plan& plan, const VideoFile& file) {
  constexpr double kSpareSeconds = 1;  // A file's first or last frames may not be decodable.
  plan.check_fits(shapes_of(file.layout, file.layout.size, plan.output));
  const double planned = plan.last_frame - plan.shots.front().start;
  const double length = (file.cadence.frames - 1) * file.cadence.period();
  if (std::abs(planned - length) > kSpareSeconds)
    throw InputError("the plan is for a video of {:.1f} s, and this one lasts {:.1f} s", planned,
                     length);
}

// The second pass. The plan goes to the element as text, just as a saved one would.
void render(const VideoFile& file, const Plan& plan, Size size, const VideoOutput& output,
            const fs::path& path) {
  constexpr int kLeastSide = 16;  // One block of the encoder.
  if (std::min(size.width, size.height) < kLeastSide)
    throw InputError("the output would be {}x{}; each side must be {} or more", size.width,
                     size.height, kLeastSide);
  const NamelessFile copy(absolute(path).parent_path());
  if (!(std::ofstream(copy.path()) << plan_text(plan) << std::flush))
    throw InputError("cannot write beside {}: {}", path.string(), g_strerror(errno));
  const auto follow_plan = [&](Decoding& decoding) {
    g_object_set(decoding.child("crop").get(), "plan", copy.path().c_str(), nullptr);
  };
  output.write(
      file,
      {.filter = fmt::format("saliencycrop name=crop width={} height={}", size.width, size.height),
       .prepare = follow_plan},
      path);
}

}  // namespace

void reframe(Options& options) {
  Request request;
  VideoOutput output;
  std::string aspect;
  std::string size;
  std::string layout = "auto";
  std::string plan_name;
  std::string save_plan;
  output.add_to(options);
  output.add_quality(options);
  options.add("aspect-ratio", "The output's shape, at the input's sharpness (default: 9/16)", "W/H",
              aspect);
  options.add("size", "The output's exact size, such as 1080x1920", "WxH", size);
  options.add("layout", "auto, crop, fit or stack (default: auto)", "LAYOUT", layout);
  options.add("steadiness", "As saliencycrop's property", 0, 10, request.motion.steadiness);
  options.add("save-plan", "Write the framing as JSON; without -o, do only that", "FILE",
              save_plan);
  options.add("plan", "Follow this framing and its layouts, without analysing", "FILE", plan_name);
  options.add_analysis(request.model_name, request.analysis);
  const auto words =
      options.parse("VIDEO...", "Reframe videos around their subjects, with their sound.");
  if (words.empty() || (output.name.empty() && save_plan.empty()))
    throw InputError("reframe needs VIDEO... -o OUT");
  if (!aspect.empty() && !size.empty()) throw InputError("give --aspect-ratio or --size, not both");
  if (!aspect.empty()) request.aspect = parse_aspect(aspect);
  if (!size.empty()) request.size = parse_size(size);
  if (request.size && (request.size->width % 2 != 0 || request.size->height % 2 != 0))
    throw InputError("--size is {}; a video's sides must be even", size);
  request.layout = static_cast<Layout>(
      check_choice("--layout", layout, {kLayoutNames.begin(), kLayoutNames.end()}));

  const bool renders = !output.name.empty();
  std::vector<Task> tasks = renders ? output.tasks(words, false) : std::vector<Task>(1);
  if (!renders) tasks.front().input = words.front();
  if (std::max(tasks.size(), words.size()) > 1 && !(plan_name + save_plan).empty())
    throw InputError("a plan is for one video, and there are {}",
                     std::max(tasks.size(), words.size()));
  if (!save_plan.empty()) tasks.front().outputs.emplace_back(save_plan);
  const std::optional<Plan> given =
      plan_name.empty() ? std::nullopt : std::optional(read_plan(plan_name));
  const auto model = given ? nullptr : load_model(request.model_name);
  check_outputs(tasks, std::array<fs::path, 2>{plan_name, request.model_name}, output.force);
  if (renders) output.prepare(words, tasks);
  if (!save_plan.empty()) refuse_unwritable(save_plan);

  Batch batch;
  for (const Task& task : tasks) {
    batch.attempt(task, [&] {
      if (is_still(task.input)) throw InputError("this is a picture, which \"thumbnail\" reframes");
      const VideoFile file = VideoFile::open(task.input);
      if (given) naming(plan_name, [&] { check_plan_fits(*given, file); });
      const Size shown = request.output_size(file.layout, given);
      const Plan plan =
          given ? *given : make_plan(file, request, FrameAnalyser(model, request.analysis), shown);
      if (!save_plan.empty()) write_file(save_plan, plan_text(plan));
      if (renders) render(file, plan, shown, output, task.outputs.front());
    });
  }
  batch.finish("videos were not reframed");
}

}  // namespace saliency::tool
