// SPDX-License-Identifier: LGPL-2.1-or-later

#include <fmt/ranges.h>
#include "analysis/registry.h"
#include "atom_picture.h"
#include "commands.h"
#include "core/error.h"
#include "core/text.h"
#include "media/pictures.h"
#include "network/network_model.h"

namespace saliency::tool {

void inspect(Options& options) {
  std::string picture;
  bool force = false;
  options.add("picture", "Draw the atoms or filters", "FILE", picture);
  options.add_force(force);
  const auto words = options.parse("MODEL", "Describe a built-in model or a model file.");
  if (words.size() != 1) throw InputError("inspect needs one MODEL");
  const ModelFile file = read_model_file(words[0]);
  refuse_overwriting(picture, std::array<std::filesystem::path, 1>{words[0]});
  refuse_replacing(picture, force);

  std::string text = "Settings\n";
  for (const auto& [key, value] : file.metadata.values()) {
    if (key != "recipe" && key != "training_data") text += fmt::format("  {:34} {}\n", key, value);
  }
  text += "\nTensors\n";
  size_t weights = 0;
  for (const auto& [name, tensor] : file.tensors) {
    text += fmt::format("  {:34} {}\n", name, fmt::join(tensor.shape, " x "));
    weights += tensor.values.size();
  }
  text += fmt::format("  {} weights in all\n", weights);
  if (file.metadata.text("coder", "") == "threshold") {
    const NetworkSpec spec = NetworkSpec::read(file.metadata);
    text += fmt::format("  {:.1f} million multiply-adds a picture\n", spec.cost / 1e6);
    if (spec.graph->hold > 0) {
      text += fmt::format("  {:.1f} million of them on every frame, and the rest every {} s\n",
                          spec.cost_each_frame / 1e6, spec.graph->hold);
    }
  }
  std::string recipe = file.metadata.text("recipe", "");
  std::erase(recipe, '\r');
  text += fmt::format("\nTraining data\n{}\nRecipe\n{}", file.metadata.text("training_data", ""),
                      recipe);
  fmt::print("{}", printable(text));
  if (!picture.empty()) write_image(picture, atom_picture(file));
}

}  // namespace saliency::tool
