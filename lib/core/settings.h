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
/// Any number of threads may read one.
class Settings {
 public:
  Settings() = default;
  virtual ~Settings() = default;
  Settings(const Settings&) = default;
  Settings(Settings&&) = default;
  Settings& operator=(const Settings&) = default;
  Settings& operator=(Settings&&) = default;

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
  /// One of `choices`, in any letter case; the first is the default.
  std::string choice(const std::string& key, const std::vector<std::string>& choices) const;
  /// The words of a value, in lower case and split at spaces; none if the key is missing.
  std::vector<std::string> words(const std::string& key) const;

 private:
  virtual void note_read(const std::string& /*key*/) const {}

  std::map<std::string, std::string> values_;
};

/// Settings that remember which keys were asked for. Reading changes them, so they belong to one
/// thread.
class CheckedSettings final : public Settings {
 public:
  explicit CheckedSettings(Settings settings) : Settings(std::move(settings)) {}

  /// Throws Error if there is a key that no getter has asked for, which is usually a typing slip.
  /// `subject` is what the settings describe.
  void reject_unread(std::string_view subject) const;

 private:
  void note_read(const std::string& key) const override { read_.insert(key); }

  mutable std::set<std::string> read_;
};

/// Reads UTF-8 "key = value" lines under "[group]" headings as the keys "group.key", in lower case.
/// Lines may end in LF, CRLF or CR.
Settings parse_key_file(std::string_view lines);

/// A decimal number that fills `text`, whatever the locale.
std::optional<double> parse_number(std::string_view text);

}  // namespace saliency
