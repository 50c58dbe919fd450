// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

namespace saliency {

/// A fault in the user's input. what() is a sentence that names the cause.
class Error : public std::runtime_error {
 public:
  template <typename... Args>
  explicit Error(fmt::format_string<Args...> text, Args&&... args)
      : std::runtime_error(fmt::format(text, std::forward<Args>(args)...)) {}
};

/// Runs `step`, and puts `name`, which says where the fault is, before any Error from it.
template <typename Step>
auto naming(std::string_view name, const Step& step) {
  try {
    return step();
  } catch (const Error& error) {
    throw Error("{}: {}", name, error.what());
  }
}

}  // namespace saliency
