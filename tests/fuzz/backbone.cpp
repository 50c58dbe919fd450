// SPDX-License-Identifier: LGPL-2.1-or-later

// A backbone's file is refused with an Error, or gives parameters of the shapes that its layers
// need. The checksum, which would keep every changed file out, is left aside.
#include "trainer/network/backbone.h"

#include "core/error.h"
#include "core/files.h"

namespace {

using namespace saliency;

void load(std::string_view bytes) {
  static const Settings settings =
      parse_key_file(read_file(TEST_DATA "/backbone.recipe", Backbone::kMaxBytes));
  static const NetworkSpec spec = NetworkSpec::read(settings);
  static const Backbone backbone = Backbone::read(settings, *spec.graph).value_or(Backbone());
  ModelFile file = spec.to_file(std::vector<float>(spec.graph->parameter_count), {});
  for (auto& [name, tensor] : backbone.parameters(*spec.graph, bytes)) {
    Array& wanted = file.tensors.at(name);
    if (tensor.shape != wanted.shape || tensor.values.size() != wanted.values.size()) std::abort();
    wanted = std::move(tensor);
  }
  // As `gst-saliency download` does.
  const NetworkModel model(ModelFile::parse(file.serialise()));
}

}  // namespace

// The seed must be accepted, or no run would get far.
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  load(read_file(TEST_DATA "/backbone.safetensors", Backbone::kMaxBytes));
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    load({reinterpret_cast<const char*>(data), size});
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
