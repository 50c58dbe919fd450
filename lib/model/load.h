// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <memory>
#include <string>

#include "model/model.h"

namespace saliency {

/// Builds the model that a file describes. Throws Error if its settings and tensors disagree.
std::shared_ptr<const Model> make_model(const ModelFile& file);

/// Reads a built-in model, such as "lcksvd/fast", or else a file. Throws Error, naming it.
ModelFile read_model_file(const std::string& name);

/// The same, made ready for use. While one copy of a model is in use, all callers share it.
/// With a `kind`, other kinds are refused, and a built-in name may leave out "kind/".
std::shared_ptr<const Model> load_model(const std::string& name, const std::string& kind = {});

}  // namespace saliency
