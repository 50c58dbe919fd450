// SPDX-License-Identifier: LGPL-2.1-or-later

#include "core/settings.h"

#include <glib.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <iterator>
#include <sstream>

#include <fmt/ranges.h>
#include "core/error.h"

namespace saliency {
namespace {

std::string lower_case(const std::string& text) {
  g_autofree char* lower = g_ascii_strdown(text.c_str(), -1);
  return lower;
}

std::string replaced(const std::string& text, const char* pattern, const char* replacement) {
  g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, {}, nullptr);
  g_autofree char* result = g_regex_replace(regex, text.c_str(), -1, 0, replacement, {}, nullptr);
  return result;
}

}  // namespace

std::optional<double> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const char* end = text.data() + text.size();
  const auto result = std::from_chars(text.data(), end, value);
  if (result.ec != std::errc{} || result.ptr != end || !std::isfinite(value)) return {};
  return value;
}

std::string Settings::text(const std::string& key,
                           const std::optional<std::string>& fallback) const {
  note_read(key);
  if (const auto found = values_.find(key); found != values_.end()) return found->second;
  if (!fallback) throw InputError("{} is missing", key);
  return *fallback;
}

double Settings::number(const std::string& key, Limits<double> limits) const {
  if (!has(key) && limits.fallback) return *limits.fallback;
  const auto value = parse_number(text(key));
  if (!value || *value < limits.least || *value > limits.most) {
    throw InputError("{} is \"{}\"; it must be a number from {} to {}", key, text(key),
                     limits.least, limits.most);
  }
  return *value;
}

int Settings::integer(const std::string& key, Limits<int> limits) const {
  const double value = number(key, {1.0 * limits.least, 1.0 * limits.most, limits.fallback});
  if (value != std::floor(value))
    throw InputError("{} is {}; it must be a whole number", key, value);
  return static_cast<int>(value);
}

bool Settings::flag(const std::string& key, std::optional<bool> fallback) const {
  if (!has(key) && fallback) return *fallback;
  if (!has(key)) throw InputError("{} is missing", key);
  return choice(key, {"true", "false"}) == "true";
}

std::string Settings::choice(const std::string& key,
                             const std::vector<std::string>& choices) const {
  std::string value = lower_case(text(key, choices.front()));
  if (std::ranges::find(choices, value) == choices.end()) {
    throw InputError("{} is \"{}\"; it must be one of: {}", key, text(key),
                     fmt::join(choices, ", "));
  }
  return value;
}

std::vector<std::string> Settings::words(const std::string& key) const {
  std::istringstream stream(lower_case(text(key, "")));
  return {std::istream_iterator<std::string>(stream), {}};
}

void CheckedSettings::reject_unread(std::string_view subject) const {
  for (const auto& [key, value] : values()) {
    if (!read_.contains(key)) throw InputError("{} is not a known setting of {}", key, subject);
  }
}

Settings parse_key_file(std::string_view lines) {
  if (lines.empty()) return {};
  // GKeyFile is case-sensitive and does not end lines at a lone CR, so the line ends become LF and
  // the names of groups and keys lower case.
  const std::string text =
      replaced(replaced(std::string(lines), R"(\r\n?)", "\n"), R"((?m)^[\[\] \t\w.-]+)", R"(\L\0)");
  g_autoptr(GKeyFile) file = g_key_file_new();
  g_autoptr(GError) error = nullptr;
  if (!g_key_file_load_from_data(file, text.data(), text.size(), G_KEY_FILE_KEEP_TRANSLATIONS,
                                 &error)) {
    throw InputError("{}", error->message);
  }
  Settings settings;
  g_auto(GStrv) groups = g_key_file_get_groups(file, nullptr);
  for (char** group = groups; *group != nullptr; ++group) {
    g_auto(GStrv) keys = g_key_file_get_keys(file, *group, nullptr, nullptr);
    for (char** key = keys; *key != nullptr; ++key) {
      g_autofree char* value = g_key_file_get_value(file, *group, *key, nullptr);
      settings.set(fmt::format("{}.{}", *group, *key), g_strchomp(value));
    }
  }
  return settings;
}

}  // namespace saliency
