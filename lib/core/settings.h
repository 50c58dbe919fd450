// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <fmt/format.h>

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace saliency {

/// Named values as text: the keys of a recipe, or the metadata of a model file. Each getter throws
/// Error, naming the key, for a value that is malformed, out of range, or missing with no default.
class Settings {
 public:
  template <typename T>
  struct Limits {
    T least;
    T most;
    std::optional<T> fallback{};
  };

  template <typename T>
  void set(const std::string& key, const T& value) {
    values_[key] = fmt::format("{}", value);
  }
  bool has(const std::string& key) const { return values_.contains(key); }
  const std::map<std::string, std::string>& values() const { return values_; }

  std::string text(const std::string& key, const std::optional<std::string>& fallback = {}) const;
  double number(const std::string& key, Limits<double> limits) const;
  int integer(const std::string& key, Limits<int> limits) const;
  bool flag(const std::string& key, std::optional<bool> fallback = {}) const;
  /// One of `choices`; the first is the default.
  std::string choice(const std::string& key, const std::vector<std::string>& choices) const;
  /// The words of a value, split at spaces; none if the key is missing.
  std::vector<std::string> words(const std::string& key) const;

  /// Throws Error if there is a key that no getter has asked for, which is usually a typing slip.
  void reject_unread() const;

 private:
  std::map<std::string, std::string> values_;
  mutable std::set<std::string> read_;
};

/// Reads UTF-8 "key = value" lines under "[group]" headings as the keys "group.key".
Settings parse_key_file(std::string_view text);

/// A decimal number that fills `text`, whatever the locale.
std::optional<double> parse_number(std::string_view text);

}  // namespace saliency
