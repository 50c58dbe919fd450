// SPDX-License-Identifier: LGPL-2.1-or-later

#include "model/presets.h"

#include <fmt/ranges.h>
#include <gio/gio.h>

#include <set>

extern "C" GResource* saliency_presets_get_resource();

namespace saliency {
namespace {
const char* const kRoot = "/org/freedesktop/gstreamer/saliency/";
}

std::optional<std::string_view> preset_file(const std::string& name) {
  g_autoptr(GBytes) bytes =
      g_resource_lookup_data(saliency_presets_get_resource(), (kRoot + name).c_str(),
                             G_RESOURCE_LOOKUP_FLAGS_NONE, nullptr);
  if (bytes == nullptr) return {};
  // Uncompressed resources point into the library itself.
  return std::string_view(static_cast<const char*>(g_bytes_get_data(bytes, nullptr)),
                          g_bytes_get_size(bytes));
}

std::string preset_names(std::string_view kind, std::string_view extension) {
  std::set<std::string> names;
  for (const std::string folder : {"lcksvd", "manifold"}) {
    if (!kind.empty() && kind != folder) continue;
    g_auto(GStrv) files =
        g_resource_enumerate_children(saliency_presets_get_resource(), (kRoot + folder).c_str(),
                                      G_RESOURCE_LOOKUP_FLAGS_NONE, nullptr);
    for (char** file = files; *file != nullptr; ++file) {
      const std::string_view name = *file;
      if (!name.ends_with(extension)) continue;
      names.insert(
          fmt::format("{}{}", kind.empty() ? folder + "/" : "", name.substr(0, name.find('.'))));
    }
  }
  return fmt::format("{}", fmt::join(names, ", "));
}

std::filesystem::path downloaded_path(const std::string& name) {
  return std::filesystem::path(g_get_user_data_dir()) / "gst-saliency" / (name + ".safetensors");
}

}  // namespace saliency
