// SPDX-License-Identifier: LGPL-2.1-or-later

#include "options.h"

#include <fmt/ranges.h>
#include <glib.h>

#include <opencv2/core.hpp>

#include "core/error.h"
#include "core/text.h"

namespace saliency::tool {

void Options::add(const std::string& name, Option option) {
  const size_t comma = name.find(',');
  option.name = name.substr(0, comma);
  option.letter = comma == std::string::npos ? '\0' : name.back();
  options_.push_back(std::move(option));
}

void Options::add(const std::string& name, const char* help, bool& flag) {
  add(name, {{}, {}, help, nullptr, false, [&flag](const char*) { flag = true; }});
}

void Options::add(const std::string& name, const char* help, const char* placeholder,
                  std::string& text) {
  add(name, {{}, {}, help, placeholder, false, [&text](const char* value) { text = value; }});
}

void Options::add(const std::string& name, const char* help, const char* placeholder,
                  std::vector<std::string>& list) {
  add(name,
      {{}, {}, help, placeholder, true, [&list](const char* value) { list.emplace_back(value); }});
}

void Options::add(const std::string& name, const char* help, double least, double most,
                  double& number) {
  add(name, {{}, {}, help, "NUMBER", false, [=, &number](const char* value) {
               Settings given;
               given.set("--" + name, value);
               number = given.number("--" + name, {least, most});
             }});
}

void Options::add_force(bool& force) {
  add("force,f", "Replace files that exist", force);
}

void Options::add_analysis(std::string& model, AnalyserOptions& analysis) {
  model = "lcksvd/default";
  add("model,m", "A built-in model or a file (default: lcksvd/default)", "MODEL", model);
  add("center-bias", "Weight of the model's centre prior (default: 1)", 0, 4, analysis.center_bias);
  add("smoothing", "Seconds over which a clip's maps are smoothed", 0, 10, analysis.smoothing);
}

// GLib takes one value an option, so "--data a b" becomes "--data a --data b".
std::vector<std::string> Options::with_lists_spelt_out() const {
  std::vector<std::string> words;
  std::string open_list;
  for (const std::string& word : arguments_) {
    if (word.starts_with('-')) {
      const bool list = std::ranges::any_of(options_, [&](const Option& option) {
        return option.list && word == "--" + option.name;
      });
      open_list = list ? word : "";
    } else if (!open_list.empty() && words.back() != open_list) {
      words.push_back(open_list);
    }
    words.push_back(word);
  }
  return words;
}

std::vector<std::string> Options::parse(const char* usage, const char* summary) {
  struct Found {
    gboolean flag = FALSE;
    GStrv values = nullptr;
    ~Found() { g_strfreev(values); }
  };
  std::vector<Found> found(options_.size() + 1);
  std::vector<GOptionEntry> entries;
  for (const Option& option : options_) {
    Found& place = found[entries.size()];
    const bool flag = option.placeholder == nullptr;
    entries.push_back({option.name.c_str(), option.letter, 0,
                       flag ? G_OPTION_ARG_NONE : G_OPTION_ARG_FILENAME_ARRAY,
                       flag ? static_cast<void*>(&place.flag) : static_cast<void*>(&place.values),
                       option.help, option.placeholder});
  }
  entries.push_back({G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY,
                     static_cast<void*>(&found.back().values), nullptr, usage});
  entries.push_back({});

  g_autoptr(GOptionContext) context = g_option_context_new(nullptr);
  g_option_context_set_summary(context, summary);
  g_option_context_add_main_entries(context, entries.data(), nullptr);
  g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
  for (const std::string& word : with_lists_spelt_out()) g_strv_builder_add(builder, word.c_str());
  g_auto(GStrv) words = g_strv_builder_end(builder);
  g_autoptr(GError) error = nullptr;
  if (!g_option_context_parse_strv(context, &words, &error))
    throw InputError("{}; see --help", error->message);

  const auto listed = [](GStrv values) {
    return values != nullptr ? std::vector<std::string>(values, values + g_strv_length(values))
                             : std::vector<std::string>();
  };
  for (size_t i = 0; i < options_.size(); ++i) {
    if (found[i].flag) options_[i].take(nullptr);
    for (const std::string& value : listed(found[i].values)) options_[i].take(value.c_str());
  }
  return listed(found.back().values);
}

size_t check_choice(std::string_view option, std::string_view value,
                    const std::vector<std::string_view>& choices) {
  const auto found = std::ranges::find(choices, value);
  if (found == choices.end())
    throw InputError("{} is \"{}\"; it must be one of {}", option, value, fmt::join(choices, ", "));
  return found - choices.begin();
}

void report(const std::string& line) {
  fmt::print(stderr, "{}\n", printable(line));
}

std::string reason_of(const std::exception& error) {
  const auto* opencv = dynamic_cast<const cv::Exception*>(&error);
  const bool memory = opencv != nullptr ? opencv->code == cv::Error::StsNoMem
                                        : dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
  return memory ? "there is not enough memory" : error.what();
}

void refuse_overwriting(const std::filesystem::path& output,
                        std::span<const std::filesystem::path> inputs) {
  std::error_code ignored;
  if (!exists(output, ignored)) return;
  for (const std::filesystem::path& input : inputs) {
    if (equivalent(output, input, ignored))
      throw InputError("{} is an input, so it will not be overwritten", output.string());
  }
}

void refuse_replacing(const std::filesystem::path& output, bool force) {
  if (std::error_code ignored; !force && exists(symlink_status(output, ignored)))
    throw InputError("{} exists; add --force to replace it", output.string());
}

}  // namespace saliency::tool
