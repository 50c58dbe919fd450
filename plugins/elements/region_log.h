// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <cstdio>
#include <memory>
#include <string>

namespace saliency::gst {

/// The file of JSON Lines that saliencyroi writes. Each method throws std::system_error.
class RegionLog {
 public:
  /// Replaces an earlier log of regions. Any other file that has contents is refused.
  explicit RegionLog(const std::string& path);

  /// The line is in the file when this returns.
  void write(const std::string& line);

 private:
  struct Close {
    void operator()(FILE* file) const { static_cast<void>(std::fclose(file)); }
  };

  std::unique_ptr<FILE, Close> file_;
};

}  // namespace saliency::gst
