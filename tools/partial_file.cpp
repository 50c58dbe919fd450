// SPDX-License-Identifier: LGPL-2.1-or-later

#include "partial_file.h"

#include <glib.h>

#include "core/error.h"
#include "options.h"

namespace saliency::tool {

PartialFile::PartialFile(const std::filesystem::path& final_path, bool force)
    : final_path_(final_path), force_(force) {
  // The rename would put a file in the place of a device or a pipe.
  if (std::error_code ignored; is_other(final_path, ignored))
    throw InputError("cannot write {}: it is not a regular file", final_path.string());
  std::string name = absolute(final_path).parent_path() / ".gst-saliency-XXXXXX";
  if (g_mkdtemp(name.data()) == nullptr)
    throw InputError("cannot write {}: {}", final_path.string(), g_strerror(errno));
  folder_ = name;
}

PartialFile::~PartialFile() {
  std::error_code ignored;
  remove_all(folder_, ignored);
}

void PartialFile::finish() const {
  check_interrupt();
  refuse_replacing(final_path_, force_);
  const auto move = [](const std::filesystem::path& from, const std::filesystem::path& to) {
    std::error_code failure;
    rename(from, to, failure);
    if (failure) throw InputError("cannot write {}: {}", to.string(), failure.message());
  };
  // A folder that is there already may hold other files, which stay.
  if (is_directory(path()) && is_directory(final_path_)) {
    for (const auto& entry : std::filesystem::directory_iterator(path()))
      move(entry, final_path_ / entry.path().filename());
  } else {
    // A file that was private stays so.
    if (is_regular_file(final_path_)) permissions(path(), status(final_path_).permissions());
    move(path(), final_path_);
  }
}

}  // namespace saliency::tool
