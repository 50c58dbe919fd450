// SPDX-License-Identifier: LGPL-2.1-or-later

#include "media/nameless_file.h"

#include <glib.h>
#include <unistd.h>

#include "core/error.h"

namespace saliency {

NamelessFile::NamelessFile(const std::filesystem::path& folder) {
  std::string name = folder / ".gst-saliency-XXXXXX";
  descriptor_ = g_mkstemp(name.data());
  if (descriptor_ < 0)
    throw InputError("cannot write in {}: {}", folder.string(), g_strerror(errno));
  unlink(name.c_str());
}

NamelessFile::~NamelessFile() {
  close(descriptor_);
}

std::filesystem::path NamelessFile::path() const {
  return fmt::format("/dev/fd/{}", descriptor_);
}

}  // namespace saliency
