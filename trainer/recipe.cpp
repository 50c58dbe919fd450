// SPDX-License-Identifier: LGPL-2.1-or-later

#include "trainer/recipe.h"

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
      text = sha256(text);
    }
  }
  return text;
}

}  // namespace

Recipe Recipe::parse(std::string_view bytes, std::span<const std::string> changes) {
  Recipe recipe;
  recipe.text = decode_text(bytes);
  for (const std::string& change : changes) {
    const size_t dot = change.find('.');
    if (change.find('=') == std::string::npos || dot > change.find('=') ||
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

ModelFile train(const Recipe& recipe, std::span<const DataSet> sets,
                std::span<const DataSet> validation, Job& job) {
  const auto* refinement = std::get_if<RefineRecipe>(&recipe.method);
  const ModelFile* start =
      refinement != nullptr && refinement->start ? &*refinement->start : nullptr;
  job.begin(recipe.seed, recipe.text + fingerprint_of(sets) + fingerprint_of(validation) +
                             (start != nullptr ? start->serialise() : ""));

  ModelFile file;
  if (refinement != nullptr) {
    file = refine(*refinement, sets, validation, job);
  } else if (const auto* paper = std::get_if<PaperRecipe>(&recipe.method)) {
    file = train_paper(*paper, sets, job);
  } else {
    file = train_manifold(std::get<ManifoldRecipe>(recipe.method), sets, job);
  }

  std::string credits = start != nullptr ? start->metadata.text("training_data", "") : "";
  for (const DataSet& set : sets) {
    if (set.clips && refinement == nullptr) continue;
    credits += fmt::format("{} ({} {}). Credit: {}. Terms: {}.\n", set.name, set.stimuli.size(),
                           set.clips ? "clips" : "pictures", set.credit, set.terms);
  }
  file.metadata.set("training_data", credits);
  file.metadata.set("recipe", recipe.text);
  return file;
}

}  // namespace saliency
