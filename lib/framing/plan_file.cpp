// SPDX-License-Identifier: LGPL-2.1-or-later

#include "framing/plan_file.h"

#include <fmt/ranges.h>

#include <nlohmann/json.hpp>
#include <set>
#include <utility>

#include "core/error.h"
#include "core/files.h"
#include "core/text.h"

namespace saliency {
namespace {

using nlohmann::json;

constexpr int kFormat = 1;
constexpr size_t kMaxPlanBytes = size_t{64}
                                 << 20;  // A day of video with a cut each second has 20 MB.
constexpr double kMostSeconds = 1e10;
constexpr double kMostZoom = 16;
constexpr double kLeastSide = 1e-4;  // Of an area: the last decimal that is written.
constexpr std::array<const char*, 2> kPairNames{"top", "bottom"};

std::string area_text(const Area& area) {
  return fmt::format(R"({{"left": {:.4f}, "top": {:.4f}, "right": {:.4f}, "bottom": {:.4f}}})",
                     area.left, area.top, area.right, area.bottom);
}

std::string keys_text(const std::vector<Key>& keys) {
  std::vector<std::string> lines;
  lines.reserve(keys.size());
  for (const auto& [time, view] : keys) {
    lines.push_back(
        fmt::format(R"({{"time": {:.3f}, "x": {:.4f}, "y": {:.4f}{}}})", time, view.x, view.y,
                    view.zoom != 1 ? fmt::format(R"(, "zoom": {:.3f})", view.zoom) : ""));
  }
  return lines.size() == 1 ? fmt::format("[{}]", lines[0])
                           : fmt::format("[\n        {}\n      ]", fmt::join(lines, ",\n        "));
}

std::string shot_text(const PlannedShot& shot) {
  std::vector<std::string> lines;
  const auto add = [&](std::string_view name, const std::string& value) {
    lines.push_back(fmt::format(R"(      "{}": {})", name, value));
  };
  const Staging& staging = shot.staging;
  add("start", fmt::format("{:.3f}", shot.start));
  add("layout", fmt::format(R"("{}")", kLayoutNames[std::to_underlying(staging.layout)]));
  add("keys", keys_text(shot.crop));
  for (size_t i = 0; i < shot.pair.size() && !shot.pair[i].empty(); ++i)
    add(kPairNames[i], keys_text(shot.pair[i]));
  if (staging.picture != Area{}) add("picture", area_text(staging.picture));
  if (staging.part != staging.picture) add("part", area_text(staging.part));
  if (!staging.subtitles.empty()) add("subtitles", area_text(staging.subtitles));
  return fmt::format("    {{\n{}\n    }}", fmt::join(lines, ",\n"));
}

// A value as a message quotes it.
std::string shown(const json& value) {
  constexpr size_t kLongest = 40;
  const std::string text = value.dump(-1, ' ', true);
  return text.size() > kLongest ? text.substr(0, kLongest) + "..." : text;
}

// An object of the plan, which may have only these fields.
class Fields {
 public:
  Fields(const json& object, std::initializer_list<std::string_view> known) : object_(object) {
    if (!object.is_object())
      throw InputError("it is {}; it must be an object, in {{ }}", shown(object));
    for (const auto& field : object.items()) {
      if (std::ranges::count(known, field.key()) == 0)
        throw InputError("{} is not a field; there are {}", shown(field.key()),
                         fmt::join(std::span(known), ", "));
    }
  }

  bool has(const char* name) const { return object_.contains(name); }
  const json& at(const char* name) const {
    if (!has(name)) throw InputError("\"{}\" is missing", name);
    return object_[name];
  }
  double number(const char* name, double least, double most,
                std::optional<double> usual = {}) const {
    if (usual && !has(name)) return *usual;
    const json& value = at(name);
    if (!value.is_number() || !(value.get<double>() >= least && value.get<double>() <= most))
      throw InputError("\"{}\" is {}; it must be a number from {} to {}", name, shown(value), least,
                       most);
    return value.get<double>();
  }
  const json& list(const char* name) const {
    const json& value = at(name);
    if (!value.is_array() || value.empty())
      throw InputError("\"{}\" is {}; it must be a list of one or more, in [ ]", name,
                       shown(value));
    return value;
  }
  Area area(const char* name, const Area& usual) const {
    if (!has(name)) return usual;
    return naming(name, [&] {
      const Fields edges(at(name), {"left", "top", "right", "bottom"});
      const Area area{edges.number("left", 0, 1), edges.number("top", 0, 1),
                      edges.number("right", 0, 1), edges.number("bottom", 0, 1)};
      if (std::min(area.width(), area.height()) < kLeastSide / 2)
        throw InputError("\"right\" must be more than \"left\", and \"bottom\" than \"top\"");
      return area;
    });
  }
  Size size() const {
    return {static_cast<int>(number("width", 1, kMaxFrameSide)),
            static_cast<int>(number("height", 1, kMaxFrameSide))};
  }

 private:
  const json& object_;
};

std::vector<Key> read_keys(const Fields& shot, const char* name, double start) {
  std::vector<Key> keys;
  for (const json& item : shot.list(name)) {
    keys.push_back(naming(fmt::format("key {} of \"{}\"", keys.size() + 1, name), [&] {
      const Fields key(item, {"time", "x", "y", "zoom"});
      const View usual;
      const double time = Plan::rounded(
          key.number("time", 0, kMostSeconds, keys.empty() ? std::optional(start) : std::nullopt));
      if (!keys.empty() && time <= keys.back().time)
        throw InputError("\"time\" is {}; it must be after that of the key before, {}", time,
                         keys.back().time);
      return Key{time,
                 {key.number("x", 0, 1, usual.x), key.number("y", 0, 1, usual.y),
                  key.number("zoom", 1, kMostZoom, usual.zoom)}};
    }));
  }
  return keys;
}

Layout read_layout(const json& value) {
  for (const Layout layout : {Layout::kCrop, Layout::kFit, Layout::kStack}) {
    if (value.is_string() &&
        folded(value.get<std::string>()) == kLayoutNames[std::to_underlying(layout)])
      return layout;
  }
  throw InputError(R"("layout" is {}; it must be "crop", "fit" or "stack")", shown(value));
}

PlannedShot read_shot(const json& object, const Plan& so_far) {
  const Fields fields(object,
                      {"start", "layout", "keys", "top", "bottom", "picture", "part", "subtitles"});
  PlannedShot shot{Plan::rounded(fields.number("start", 0, kMostSeconds))};
  if (!so_far.shots.empty() && shot.start <= so_far.shots.back().start)
    throw InputError("\"start\" is {}; it must be after that of the shot before, {}", shot.start,
                     so_far.shots.back().start);
  if (shot.start > so_far.last_frame)
    throw InputError("\"start\" is {}, but the video's last frame is at {}", shot.start,
                     so_far.last_frame);
  shot.staging.layout = read_layout(fields.at("layout"));
  shot.staging.picture = fields.area("picture", {});
  shot.staging.part = fields.area("part", shot.staging.picture);
  shot.staging.subtitles = fields.area("subtitles", kNoArea);
  shot.crop = fields.has("keys") ? read_keys(fields, "keys", shot.start)
                                 : std::vector<Key>{{shot.start, {}}};
  if (fields.has(kPairNames[0]) || fields.has(kPairNames[1]))
    shot.pair = {read_keys(fields, kPairNames[0], shot.start),
                 read_keys(fields, kPairNames[1], shot.start)};
  return shot;
}

json parse_json(const std::string& text) {
  // A field that is given twice is ambiguous, and deep nesting would overflow the stack.
  constexpr int kDeepest = 8;
  std::vector<std::set<std::string>> names;
  size_t shots = 0;
  const auto watch = [&](int depth, json::parse_event_t event, const json& parsed) {
    if (depth > kDeepest) throw InputError("it is nested too deeply to be a plan");
    if (event == json::parse_event_t::object_start) {
      names.emplace_back();
      shots += depth == 2 ? 1 : 0;
    }
    if (event == json::parse_event_t::object_end) names.pop_back();
    if (event == json::parse_event_t::key && !names.back().insert(parsed.get<std::string>()).second)
      throw InputError("{}{} is given twice", depth > 2 ? fmt::format("shot {}: ", shots) : "",
                       shown(parsed));
    return true;
  };
  try {
    return json::parse(text, watch, true, true);
  } catch (const json::exception& error) {
    // The library's text starts with its own name for the error, in brackets.
    const std::string_view reason = error.what();
    throw InputError("it is not JSON: {}", reason.substr(reason.find("] ") + 2));
  }
}

}  // namespace

std::string plan_text(const Plan& plan) {
  std::vector<std::string> shots;
  shots.reserve(plan.shots.size());
  for (const PlannedShot& shot : plan.shots) shots.push_back(shot_text(shot));
  return fmt::format(R"({{
  "format": {},
  "video": {{"width": {}, "height": {}, "last-frame": {:.3f}}},
  "output": {{"width": {}, "height": {}}},
  "shots": [
{}
  ]
}}
)",
                     kFormat, plan.video.width, plan.video.height, plan.last_frame,
                     plan.output.width, plan.output.height, fmt::join(shots, ",\n"));
}

Plan parse_plan(std::string_view bytes) {
  const json document = parse_json(decode_text(bytes));
  if (!document.contains("format") || !document.contains("shots"))
    throw InputError(R"(it is not a plan, which has "format" and "shots")");
  if (document["format"] != kFormat)
    throw InputError("\"format\" is {}; this release reads format {}", shown(document["format"]),
                     kFormat);
  const Fields fields(document, {"format", "video", "output", "shots"});
  Plan plan;
  const json& video = fields.at("video");
  naming("video", [&] {
    const Fields sizes(video, {"width", "height", "last-frame"});
    plan.video = sizes.size();
    plan.last_frame = sizes.number("last-frame", 0, kMostSeconds);
  });
  const json& output = fields.at("output");
  plan.output = naming("output", [&] { return Fields(output, {"width", "height"}).size(); });
  for (const json& shot : fields.list("shots")) {
    const bool timed = shot.contains("start") && shot["start"].is_number();
    const std::string place =
        fmt::format("shot {}{}", plan.shots.size() + 1,
                    timed ? fmt::format(", at {} s", shot["start"].get<double>()) : "");
    plan.shots.push_back(naming(place, [&] { return read_shot(shot, plan); }));
  }
  return plan;
}

Plan read_plan(const std::filesystem::path& path) {
  const std::string bytes = read_file(path, kMaxPlanBytes);
  return naming(path.string(), [&] { return parse_plan(bytes); });
}

}  // namespace saliency
