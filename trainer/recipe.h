// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <string>
#include <variant>

#include "trainer/dictionary/manifold_trainer.h"
#include "trainer/network/refine.h"

namespace saliency {

/// A recipe of the kind "lcksvd" that codes by OMP.
struct PaperRecipe {
  OmpShape shape;
  LcksvdOptions options;
};

/// All that decides a model but its data. docs/recipes.md lists the keys.
struct Recipe {
  std::string text;
  int seed = 1;
  std::string start;  ///< The model that is fine-tuned, if any.
  std::variant<PaperRecipe, RefineRecipe, ManifoldRecipe> method;

  /// `changes` are of the form "group.key=value", and become part of the text.
  /// Throws Error for a key that is unknown or out of range.
  static Recipe parse(std::string_view bytes, std::span<const std::string> changes = {});
  /// The same for a built-in recipe, such as "lcksvd/fast", or else a file.
  static Recipe load(const std::string& name, std::span<const std::string> changes = {});

  /// Null unless it trains a network.
  const RefineRecipe* network() const { return std::get_if<RefineRecipe>(&method); }
};

/// Trains a model, and records in it the recipe and the credit and terms of the data.
ModelFile train(const Recipe& recipe, const Materials& materials, Job& job);

}  // namespace saliency
