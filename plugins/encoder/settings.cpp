// SPDX-License-Identifier: LGPL-2.1-or-later

#include "encoder/settings.h"

#include <fmt/format.h>

#include "common/properties.h"

namespace saliency::gst {

void Settings::declare(GParamSpec* spec) {
  set(spec, g_param_spec_get_default_value(spec));
  values_.at(spec->name).is_set = false;
}

void Settings::set(GParamSpec* spec, const GValue* value) {
  Value& to = values_[spec->name];
  to.is_set = true;
  to.is_live = (spec->flags & GST_PARAM_MUTABLE_PLAYING) != 0;
  if (G_VALUE_HOLDS_STRING(value)) {
    to.text = from_value<Text::value_type>(value);
  } else if (G_VALUE_HOLDS_FLOAT(value)) {
    to.number = g_value_get_float(value);
  } else {
    to.number = G_VALUE_HOLDS_BOOLEAN(value) ? g_value_get_boolean(value) : from_value<int>(value);
  }
}

void Settings::get(GParamSpec* spec, GValue* value) const {
  if (G_VALUE_HOLDS_STRING(value)) {
    to_value(values_.at(spec->name).text, value);
  } else {
    store_number(number(spec->name), spec, value);
  }
}

void Settings::take_live(const Settings& from) {
  for (auto& [name, value] : values_) {
    if (value.is_live) value = from.values_.at(name);
  }
}

std::string Settings::summary() const {
  std::string line;
  for (const auto& [name, value] : values_) {
    if (!value.is_set) continue;
    line += fmt::format("{}{}={}", line.empty() ? "" : " ", name,
                        value.text.value_or(fmt::format("{:.9g}", value.number)));
  }
  return line.empty() ? "the default settings" : line;
}

void store_number(double number, GParamSpec* spec, GValue* value) {
  if (G_VALUE_HOLDS_FLOAT(value)) {
    g_value_set_float(value, static_cast<float>(number));
  } else if (G_VALUE_HOLDS_BOOLEAN(value)) {
    to_value(number != 0, value);
  } else {
    to_value(static_cast<int>(G_VALUE_HOLDS_UINT(value) ? std::max(number, 0.0) : number), value);
  }
  g_param_value_validate(spec, value);
}

std::vector<Option> split_options(const std::string& options) {
  std::vector<Option> found;
  g_auto(GStrv) entries = g_strsplit(options.c_str(), ":", 0);
  for (char** entry = entries; *entry != nullptr; ++entry) {
    if (*g_strstrip(*entry) == '\0') continue;
    g_auto(GStrv) parts = g_strsplit(*entry, "=", 2);
    found.push_back({g_strstrip(parts[0])});
    if (parts[1] != nullptr) found.back().value = g_strstrip(parts[1]);
  }
  return found;
}

}  // namespace saliency::gst
