// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <source_location>
#include <stdexcept>
#include <string>

/// Marks what the shared library exports. All else in it is hidden.
#define SALIENCY_API __attribute__((visibility("default")))

namespace saliency {

/// A fault in the caller's input. what() is a sentence that names the cause.
class SALIENCY_API Error : public std::runtime_error {
 public:
  explicit Error(const std::string& text,
                 std::source_location where = std::source_location::current())
      : std::runtime_error(text), where_(where) {}

  /// The line of the library's source that found the fault.
  const std::source_location& where() const { return where_; }

 private:
  std::source_location where_;
};

}  // namespace saliency
