// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <filesystem>

namespace saliency {

/// A temporary file that no folder lists, so that nothing is left of it however the process ends.
class NamelessFile {
 public:
  /// It takes its room on the disk of `folder`. Throws Error.
  explicit NamelessFile(const std::filesystem::path& folder);
  ~NamelessFile();
  NamelessFile(const NamelessFile&) = delete;
  NamelessFile& operator=(const NamelessFile&) = delete;

  /// By which this process can open it.
  std::filesystem::path path() const;

 private:
  int descriptor_;
};

}  // namespace saliency
