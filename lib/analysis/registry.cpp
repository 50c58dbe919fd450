// SPDX-License-Identifier: LGPL-2.1-or-later

#include "analysis/registry.h"

#include <mutex>

#include "core/error.h"
#include "core/files.h"
#include "lcksvd/omp_model.h"
#include "lcksvd/stack.h"
#include "manifold/manifold_model.h"
#include "model/presets.h"
#include "network/network_model.h"

namespace saliency {
namespace {

bool is_missing(const std::filesystem::path& path) {
  std::error_code failure;
  return !exists(path, failure) && !failure;
}

// A model's bytes, and a key that is the same only for the same bytes.
struct Source {
  std::string key;
  std::optional<std::string_view> preset;
  std::string contents;

  Source(const std::string& name, const std::string& kind) {
    std::filesystem::path path = name;
    // Where any kind will do, "fast" is short for "lcksvd/fast" unless a file has that name.
    std::error_code ignored;
    const std::string folder = kind.empty() && !is_regular_file(path, ignored) ? "lcksvd" : kind;
    for (const std::string& candidate : {fmt::format("{}/{}", folder, name), name}) {
      key = candidate;
      preset = preset_file(candidate + ".safetensors");
      if (preset) return;
      if (!preset_file(candidate + std::string(kReadOutSuffix))) continue;
      path = downloaded_path(candidate);
      if (is_missing(path)) {
        throw InputError("{} has not been downloaded to {}; run: gst-saliency download {}",
                         candidate, path.parent_path().string(), path.stem().string());
      }
    }
    if (is_missing(path)) {
      throw InputError("{}: there is no such file, and the built-in models are {}", name,
                       preset_names(kind, ".safetensors"));
    }
    contents = read_file(path, kMaxModelBytes);
    key = sha256(contents);
  }
  std::string_view bytes() const { return preset.value_or(contents); }
};

bool is_network(const ModelFile& file) {
  return file.metadata.choice("kind", {"lcksvd", "manifold"}) == "lcksvd" &&
         file.metadata.choice("coder", {"omp", "threshold"}) == "threshold";
}

// Format 2 changed only how networks are stored.
ModelFile upgraded(ModelFile file) {
  if (file.version() == 1 && is_network(file)) upgrade_stack(file);
  return file;
}

}  // namespace

std::shared_ptr<const Model> make_model(const ModelFile& file) {
  if (is_network(file) && file.version() == 1) return make_model(upgraded(file));
  if (is_network(file)) return std::make_shared<NetworkModel>(file);
  if (file.metadata.choice("kind", {"lcksvd", "manifold"}) == "manifold")
    return std::make_shared<ManifoldModel>(file);
  return std::make_shared<OmpModel>(file);
}

ModelFile read_model_file(const std::string& name) {
  const Source source(name, {});
  return naming(name, [&] {
    ModelFile file = upgraded(ModelFile::parse(source.bytes()));
    make_model(file);
    return file;
  });
}

std::shared_ptr<const Model> load_model(const std::string& name, const std::string& kind) {
  static std::mutex mutex;  // Guards in_use, and makes instances that start together share a load.
  static std::map<std::string, std::weak_ptr<const Model>> in_use;

  const Source source(name, kind);
  const std::lock_guard lock(mutex);
  std::erase_if(in_use, [](const auto& entry) { return entry.second.expired(); });
  std::shared_ptr<const Model> model = in_use[source.key].lock();
  if (!model) {
    model = naming(name, [&] { return make_model(ModelFile::parse(source.bytes())); });
    in_use[source.key] = model;
  }
  if (!kind.empty() && model->kind() != kind) {
    throw InputError("{}: this is a model of the kind {}, where {} is needed", name, model->kind(),
                     kind);
  }
  return model;
}

std::shared_ptr<const Model> load_model(const std::string& name) {
  return load_model(name, {});
}

std::shared_ptr<const Model> load_model(std::span<const std::byte> bytes) {
  if (bytes.size() > kMaxModelBytes)
    throw InputError("the model has {} bytes; the limit is {}", bytes.size(), kMaxModelBytes);
  return make_model(ModelFile::parse({reinterpret_cast<const char*>(bytes.data()), bytes.size()}));
}

}  // namespace saliency
