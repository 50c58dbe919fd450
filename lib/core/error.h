// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <fmt/format.h>

#include <source_location>
#include <stdexcept>
#include <utility>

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

/// A fault in the user's input. what() is a sentence that names the cause.
class Error : public std::runtime_error {
 public:
  template <typename... Args>
  explicit Error(LocatedFormat<std::type_identity_t<Args>...> text, Args&&... args)
      : std::runtime_error(fmt::format(text.format, std::forward<Args>(args)...)),
        where_(text.where) {}
  Error(std::source_location where, const std::string& text)
      : std::runtime_error(text), where_(where) {}

  /// The line of the source that found the fault.
  const std::source_location& where() const { return where_; }

 private:
  std::source_location where_;
};

/// Runs `step`, and puts `name`, which says where the fault is, before any Error from it.
template <typename Step>
auto naming(std::string_view name, const Step& step) {
  try {
    return step();
  } catch (const Error& error) {
    throw Error(error.where(), fmt::format("{}: {}", name, error.what()));
  }
}

}  // namespace saliency
