// SPDX-License-Identifier: LGPL-2.1-or-later

// The registry of models: the one place that knows every kind.
#pragma once

#include <memory>
#include <string>

#include "model/model.h"
#include "saliency/analyser.h"

namespace saliency {

/// Builds the model that a file describes. Throws Error if its settings and tensors disagree.
std::shared_ptr<const Model> make_model(const ModelFile& file);

/// Reads a built-in model, such as "lcksvd/fast", or else a file, in the newest format. Throws
/// Error, naming it.
ModelFile read_model_file(const std::string& name);

/// As the public load_model(), but other kinds than `kind` are refused, and a built-in name may
/// leave out "kind/". An empty `kind` allows any.
std::shared_ptr<const Model> load_model(const std::string& name, const std::string& kind);

}  // namespace saliency
