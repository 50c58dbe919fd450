// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <filesystem>

#include "interrupt.h"

namespace saliency::tool {

/// A file or a folder that is being written. It has a hidden name beside its own until it is whole,
/// and is removed after an error or Ctrl-C.
class PartialFile {
 public:
  /// Throws Error if it could not be written.
  PartialFile(const std::filesystem::path& final_path, bool force);
  ~PartialFile();
  PartialFile(const PartialFile&) = delete;
  PartialFile& operator=(const PartialFile&) = delete;

  /// Where to make it. Nothing is there yet.
  std::filesystem::path path() const { return folder_ / "partial"; }
  /// Gives it its name. Throws Error, also if that has been taken meanwhile and `force` is not set.
  void finish() const;

 private:
  InterruptGuard guard_;
  std::filesystem::path final_path_;
  bool force_;
  std::filesystem::path folder_;
};

}  // namespace saliency::tool
