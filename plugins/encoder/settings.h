// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <glib-object.h>

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace saliency::gst {

/// The values of an encoder's properties at one moment, by name. It remembers which were set, since
/// a library's preset decides much of what the user has left alone.
class Settings {
 public:
  /// Gives a property its default.
  void declare(GParamSpec* spec);
  void set(GParamSpec* spec, const GValue* value);
  void get(GParamSpec* spec, GValue* value) const;
  /// Copies the properties that may change while playing.
  void take_live(const Settings& from);

  bool is_set(std::string_view name) const { return values_.at(name).is_set; }
  /// Of a property of any type but string.
  double number(std::string_view name) const { return values_.at(name).number; }
  int integer(std::string_view name) const { return static_cast<int>(number(name)); }
  std::string text(std::string_view name) const { return values_.at(name).text.value_or(""); }

  /// Those that were set, as on a launch line.
  std::string summary() const;
  bool operator==(const Settings&) const = default;

 private:
  struct Value {
    double number = 0;
    std::optional<std::string> text;
    bool is_set = false;
    bool is_live = false;

    bool operator==(const Value& other) const {
      return number == other.number && text == other.text;
    }
  };

  std::map<std::string_view, Value> values_;
};

/// Stores a number in a GValue of any type but string, at the nearest value that `spec` allows.
void store_number(double number, GParamSpec* spec, GValue* value);

/// One entry of a library's option string.
struct Option {
  std::string name;
  std::optional<std::string> value;

  const char* value_or_null() const { return value ? value->c_str() : nullptr; }
};

/// Splits "name=value:name:name=value".
std::vector<Option> split_options(const std::string& options);

}  // namespace saliency::gst
