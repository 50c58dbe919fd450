// SPDX-License-Identifier: LGPL-2.1-or-later

#include "model/model.h"

namespace saliency {

Model::Model(const ModelFile& file) : kind_(file.metadata.text("kind")) {
  if (!file.tensors.contains("prior")) return;
  std::ranges::copy(file.tensor("prior", {Prior::kTerms}), prior_.weights.begin());
}

}  // namespace saliency
