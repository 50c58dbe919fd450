// SPDX-License-Identifier: LGPL-2.1-or-later

#include "trainer/network/refine_recipe.h"

#include "core/error.h"
#include "lcksvd/stack.h"
#include "trainer/network/initial_weights.h"

namespace saliency {
namespace {

bool has_group(const Settings& recipe, std::string_view group) {
  return std::ranges::any_of(recipe.values(),
                             [&](const auto& entry) { return entry.first.starts_with(group); });
}

// A recipe spells its layers out, or gives them in short as a stack.
NetworkSpec read_spec(const Settings& recipe) {
  return has_group(recipe, "network.") ? NetworkSpec::read(recipe)
                                       : NetworkSpec::read(expand_stack(recipe));
}

// A model that is fine-tuned keeps its shape, which the recipe may repeat but not contradict.
void check_agrees(const Settings& recipe, const NetworkSpec& start) {
  Settings shape;
  start.features.write(shape);
  for (const auto& [key, value] : recipe.values()) {
    if (key.starts_with("features.") || key.starts_with("stack.") || key.starts_with("network."))
      shape.set(key, recipe.text(key));
  }
  const CheckedSettings given(std::move(shape));
  Settings wanted;
  if (has_group(recipe, "stack.") || has_group(recipe, "network.")) {
    read_spec(given).write(wanted);
  } else {
    FeatureSpec::read(given).write(wanted);
  }
  given.reject_unread("a network");
  Settings found;
  start.write(found);
  for (const auto& [key, value] : wanted.values()) {
    if (wanted.words(key) != found.words(key))
      throw InputError("{} is \"{}\", but the model of model.start has \"{}\"", key, value,
                       found.text(key, ""));
  }
}

TargetOptions read_target(const Settings& recipe, const std::string& prefix,
                          const TargetOptions& usual) {
  return {recipe.number(prefix + "target-blur", {0, 10, usual.blur}),
          recipe.number(prefix + "nss-weight", {0, 100, usual.nss}),
          recipe.number(prefix + "teacher-share", {0, 1, usual.teacher_share})};
}

std::vector<int> read_layers(const Settings& recipe, const std::string& key, const Graph& graph) {
  std::vector<int> layers;
  for (const std::string& name : recipe.words(key)) {
    const auto found = std::ranges::find_if(graph.layers, [&](const Layer& layer) {
      return layer.name == name && layer.operation != Operation::kInput;
    });
    if (found == graph.layers.end()) throw InputError("{}: there is no layer {}", key, name);
    layers.push_back(static_cast<int>(found - graph.layers.begin()));
  }
  return layers;
}

// Without the key, a model that is fine-tuned stays about as large as it was.
Storage read_storage(const Settings& recipe, const std::optional<ModelFile>& start) {
  if (start && !recipe.has("model.storage")) {
    const bool halved = std::ranges::any_of(start->tensors, [](const auto& entry) {
      return entry.second.storage != Storage::kFloat32;
    });
    return halved ? Storage::kFloat16 : Storage::kFloat32;
  }
  const std::string storage = recipe.choice("model.storage", {"float32", "float16", "int8"});
  if (storage == "float32") return Storage::kFloat32;
  return storage == "int8" ? Storage::kInt8 : Storage::kFloat16;
}

}  // namespace

RefineRecipe RefineRecipe::read(const Settings& recipe, std::optional<ModelFile> start) {
  RefineRecipe result;
  if (start && start->metadata.text("coder", "") != "threshold") {
    throw InputError(
        "only models that code by thresholding, such as lcksvd/default, can be fine-tuned");
  }
  result.spec = start ? NetworkSpec::read(start->metadata) : read_spec(recipe);
  if (start) check_agrees(recipe, result.spec);
  result.storage = read_storage(recipe, start);
  const size_t bytes = result.spec.graph->parameter_count * bytes_of(result.storage);
  if (bytes > kMaxModelBytes) {
    throw InputError(
        "the weights would take {} bytes with this model.storage; a model file holds at most {}",
        bytes, kMaxModelBytes);
  }
  if (recipe.has("refine.teachers") || recipe.has("refine.teacher-passes")) {
    throw InputError(
        "refine.teachers and refine.teacher-passes are gone: remove them, and name a model with "
        "--teacher");
  }
  if (!start) result.backbone = Backbone::read(recipe, *result.spec.graph);
  result.passes = recipe.number("refine.passes", {0.001, 100000, result.passes});
  result.batch = recipe.integer("refine.batch", {1, 256, result.batch});
  result.gaze_shares = {recipe.number("refine.gaze-share", {0, 1, 0}),
                        recipe.number("refine.clip-share", {0, 1, 0})};
  result.keep = recipe.number("refine.keep", {0, 1, result.keep});
  for (size_t label = 0; label < kLabelNames.size(); ++label) {
    const std::string prefix = fmt::format("refine.{}-", kLabelNames[label]);
    const LabelWeights usual;
    result.label_weights[label] = {recipe.number(prefix + "weight", {0, 1000, usual.loss}),
                                   recipe.number(prefix + "miss-weight", {0.01, 100, usual.miss})};
  }
  result.clip_period = recipe.number("refine.clip-period", {0.01, 100, result.clip_period});
  result.prior_strength = recipe.number("refine.prior-strength", {0, 4, result.prior_strength});
  result.hold_out = recipe.number("refine.hold-out", {0, 0.5, result.hold_out});
  result.optimiser = {recipe.number("refine.rate", {0, 1, result.optimiser.rate}),
                      recipe.number("refine.atom-rate", {0, 1, result.optimiser.filter_rate}),
                      recipe.number("refine.decay", {0, 10, result.optimiser.decay})};
  result.target = read_target(recipe, "refine.", {});
  result.clip_target = read_target(recipe, "refine.clip-", result.target);
  result.clip_stops = read_layers(recipe, "refine.clip-stops", *result.spec.graph);
  result.augmentation = Augmentation::read(recipe);
  if (!result.spec.uses_motion) result.augmentation.still = 1;
  // These are read even where they have no use, since one changed key must not outlaw others.
  const LcksvdOptions lcksvd = LcksvdOptions::read(recipe);
  if (recipe.choice("refine.first-atoms", {"lcksvd", "random"}) == "lcksvd" && !start) {
    if (first_dictionary(result.spec) != nullptr) {
      result.lcksvd = lcksvd;
    } else if (recipe.has("refine.first-atoms")) {
      throw InputError(
          "refine.first-atoms is lcksvd, but the network does not start with a 1x1 conv of "
          "features");
    }
  }
  result.start = std::move(start);
  return result;
}

}  // namespace saliency
