// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <fmt/format.h>

#include <utility>

#include "saliency/error.h"

namespace saliency {

/// A format string that knows where it was written.
template <typename... Args>
struct LocatedFormat {
  template <std::convertible_to<std::string_view> Text>
  consteval LocatedFormat(const Text& text,
                          std::source_location place = std::source_location::current())
      : format(text), where(place) {}

  fmt::format_string<Args...> format;
  std::source_location where;
};

/// The Error that the library's own code throws, with its text formatted as by fmt::format().
class InputError : public Error {
 public:
  template <typename... Args>
  explicit InputError(LocatedFormat<std::type_identity_t<Args>...> text, Args&&... args)
      : Error(fmt::format(text.format, std::forward<Args>(args)...), text.where) {}
};

/// Runs `step`. Any Error from it is rethrown with `name`, such as a file's, before its message.
template <typename Step>
auto naming(std::string_view name, const Step& step) {
  try {
    return step();
  } catch (const Error& error) {
    throw Error(fmt::format("{}: {}", name, error.what()), error.where());
  }
}

}  // namespace saliency
