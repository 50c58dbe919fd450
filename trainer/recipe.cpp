// SPDX-License-Identifier: LGPL-2.1-or-later

#include "trainer/recipe.h"

#include <sstream>

#include "analysis/registry.h"
#include "core/error.h"
#include "core/files.h"
#include "core/text.h"
#include "model/presets.h"

namespace saliency {
namespace {

constexpr size_t kMaxRecipeBytes = 64 << 10;

ModelFile train_paper(const PaperRecipe& recipe, std::span<const DataSet> sets, Job& job) {
  const LcksvdOptions& options = recipe.options;
  const LabelledDictionary dictionary =
      learn_lcksvd(sample_windows(sets, recipe.shape, options.samples, options.share, job),
                   recipe.shape, options, job);
  ModelFile file;
  file.metadata.set("kind", "lcksvd");
  file.metadata.set("coder", "omp");
  recipe.shape.write(file.metadata);
  file.tensors["atoms"] = tensor_of(dictionary.atoms);
  file.tensors["weights"] = {{recipe.shape.atoms},
                             {dictionary.weights.begin(), dictionary.weights.end()}};
  return file;
}

std::string fingerprint_of(std::span<const DataSet> sets) {
  std::string text;
  for (const DataSet& set : sets) {
    text += fmt::format("{} {}\n", set.summary(), set.degree);
    for (const Stimulus& stimulus : set.stimuli) {
      text += fmt::format("{} {} ", stimulus.path.filename().string(), file_size(stimulus.path));
      for (const Fixation& at : stimulus.fixations)
        text += fmt::format("{} {} {} {} ", at.x, at.y, at.start, at.end);
      if (!stimulus.map.empty()) text += fmt::format("{} ", file_size(stimulus.map));
      for (const auto& [label, area] : stimulus.boxes)
        text += fmt::format("{} {} {} {} {} ", kLabelNames[label], area.left, area.top, area.right,
                            area.bottom);
      text = sha256(text);
    }
  }
  return text;
}

// One line for each source of what the model knows, each once.
std::string credits_of(const Recipe& recipe, const Materials& materials) {
  const RefineRecipe* network = recipe.network();
  std::string all = network != nullptr && network->start
                        ? network->start->metadata.text("training_data", "")
                        : "";
  const auto add = [&](const std::string& line) {
    if (!all.contains(line + "\n")) all += line + "\n";
  };
  for (const DataSet& set : materials.sets) {
    if (set.clips && network == nullptr) continue;
    add(fmt::format("{} ({} {}). Credit: {}. Terms: {}.", set.name, set.stimuli.size(),
                    set.clips ? "clips" : "pictures", set.credit, set.terms));
  }
  if (network != nullptr && network->backbone) {
    const Backbone& backbone = *network->backbone;
    add(fmt::format("The backbone {}. Credit: {}. Terms: {}.", backbone.repository, backbone.credit,
                    backbone.terms));
  }
  std::istringstream taught(materials.teacher ? materials.teacher->credits : "");
  for (std::string line; std::getline(taught, line);) {
    if (!all.contains(line)) add("Through the teacher: " + line);
  }
  return all;
}

// The papers' models learn from fixations on pictures, or for a manifold from pictures alone.
void check_suits_a_paper(const Recipe& recipe, const Materials& materials) {
  if (materials.teacher)
    throw InputError("only a network can have a teacher, and this recipe is for none");
  for (const DataSet& set : materials.sets) {
    if (set.truth != DataSet::Truth::kFixations &&
        std::holds_alternative<PaperRecipe>(recipe.method))
      throw InputError("{}: there is no fixations.csv, fixations.mat or fixations folder",
                       set.folder.string());
  }
}

}  // namespace

Recipe Recipe::parse(std::string_view bytes, std::span<const std::string> changes) {
  Recipe recipe;
  recipe.text = decode_text(bytes);
  for (const std::string& change : changes) {
    const size_t dot = change.find('.');
    if (!change.contains('=') || dot > change.find('=') ||
        change.find_first_of("\r\n") != std::string::npos) {
      throw InputError("the change \"{}\" is not of the form group.key=value", change);
    }
    recipe.text +=
        fmt::format("\n[{}]\n{}\n", change.substr(0, dot), decode_text(change.substr(dot + 1)));
  }
  const CheckedSettings settings(parse_key_file(recipe.text));
  recipe.seed = settings.integer("model.seed", {0, INT32_MAX, recipe.seed});
  if (!settings.has("model.kind")) {
    throw InputError(
        "model.kind is missing: a recipe needs \"kind = lcksvd\" or \"kind = manifold\" "
        "under the heading [model]");
  }
  if (settings.choice("model.kind", {"lcksvd", "manifold"}) == "manifold") {
    recipe.method = ManifoldRecipe::read(settings);
    settings.reject_unread("a manifold recipe");
  } else if (settings.choice("model.coder", {"omp", "threshold"}) == "omp") {
    recipe.method = PaperRecipe{OmpShape::read(settings), LcksvdOptions::read(settings)};
    settings.reject_unread("a recipe that codes by OMP");
  } else {
    const std::string& start = recipe.start = settings.text("model.start", "");
    recipe.method = RefineRecipe::read(
        settings, start.empty() ? std::nullopt : std::optional(read_model_file(start)));
    settings.reject_unread("a recipe that codes by thresholding");
  }
  return recipe;
}

Recipe Recipe::load(const std::string& name, std::span<const std::string> changes) {
  const auto preset = preset_file(name + ".recipe");
  if (std::error_code ignored; !preset && !std::filesystem::exists(name, ignored)) {
    throw InputError("{}: there is no such file, and the built-in recipes are {}", name,
                     preset_names({}, ".recipe"));
  }
  const std::string bytes = preset ? std::string(*preset) : read_file(name, kMaxRecipeBytes);
  return naming(name, [&] { return parse(bytes, changes); });
}

ModelFile train(const Recipe& recipe, const Materials& materials, Job& job) {
  const RefineRecipe* network = recipe.network();
  if (network == nullptr) check_suits_a_paper(recipe, materials);
  job.begin(recipe.seed,
            recipe.text + fingerprint_of(materials.sets) + fingerprint_of(materials.validation) +
                (network != nullptr && network->start ? network->start->serialise() : "") +
                (materials.teacher ? materials.teacher->checksum : ""));

  ModelFile file;
  if (network != nullptr) {
    file = refine(*network, materials, job);
  } else if (const auto* paper = std::get_if<PaperRecipe>(&recipe.method)) {
    file = train_paper(*paper, materials.sets, job);
  } else {
    file = train_manifold(std::get<ManifoldRecipe>(recipe.method), materials.sets, job);
  }
  file.metadata.set("training_data", credits_of(recipe, materials));
  file.metadata.set("recipe", recipe.text);
  return file;
}

}  // namespace saliency
