// SPDX-License-Identifier: LGPL-2.1-or-later

#include "core/files.h"

#include <glib.h>
#include <unistd.h>

#include <algorithm>

#include "core/error.h"

namespace saliency {

std::string read_file(const std::filesystem::path& path, size_t limit) {
  if (std::error_code ignored; is_directory(path, ignored)) {
    throw InputError("{}: this is a folder, not a file", path.string());
  }
  std::error_code failure;
  const auto size = file_size(path, failure);
  if (failure) throw InputError("{}: {}", path.string(), failure.message());
  if (size > limit) {
    throw InputError("{}: the file has {} bytes; the limit is {}", path.string(), size, limit);
  }
  g_autofree char* contents = nullptr;
  g_autoptr(GError) error = nullptr;
  gsize length = 0;
  if (!g_file_get_contents(path.c_str(), &contents, &length, &error)) {
    throw InputError("{}", error->message);
  }
  return {contents, length};
}

void write_file(const std::filesystem::path& path, std::string_view contents) {
  // The rename would put a file in the place of a device or a pipe.
  if (std::error_code ignored; exists(path, ignored) && !is_regular_file(path, ignored)) {
    throw InputError("cannot write {}: it is not a regular file", path.string());
  }
  g_autoptr(GError) error = nullptr;
  if (!g_file_set_contents_full(path.c_str(), contents.data(), std::ssize(contents),
                                G_FILE_SET_CONTENTS_CONSISTENT, 0666, &error)) {
    throw InputError("cannot write {}: {}", path.string(), error->message);
  }
}

void refuse_unwritable(const std::filesystem::path& output) {
  const std::filesystem::path folder = absolute(output).parent_path();
  if (is_directory(output)) throw InputError("cannot write {}: it is a folder", output.string());
  if (!is_directory(folder) || access(folder.c_str(), W_OK) != 0) {
    throw InputError("cannot write {}: {} is not a folder that can be written to", output.string(),
                     folder.string());
  }
}

std::vector<std::filesystem::path> list_files(
    const std::filesystem::path& folder,
    const std::function<bool(const std::filesystem::path&)>& wanted) {
  std::vector<std::filesystem::path> paths;
  for (std::filesystem::recursive_directory_iterator entry(folder); entry != end(entry); ++entry) {
    if (entry->path().filename().string().starts_with('.')) {
      entry.disable_recursion_pending();
    } else if (!entry->is_directory() && wanted(entry->path())) {
      paths.push_back(entry->path());
    }
  }
  std::ranges::sort(paths);
  return paths;
}

std::string sha256(std::string_view bytes) {
  g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
  g_checksum_update(checksum, reinterpret_cast<const guchar*>(bytes.data()), std::ssize(bytes));
  std::string digest(32, '\0');
  gsize length = digest.size();
  g_checksum_get_digest(checksum, reinterpret_cast<guint8*>(digest.data()), &length);
  return digest;
}

std::string sha256_hex(std::string_view bytes) {
  g_autofree char* digits = g_compute_checksum_for_data(
      G_CHECKSUM_SHA256, reinterpret_cast<const guchar*>(bytes.data()), bytes.size());
  return digits;
}

}  // namespace saliency
