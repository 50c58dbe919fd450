// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "analysis/frame_analyser.h"
#include "core/files.h"

namespace saliency::tool {

/// A subcommand's command line, read by GLib's option parser.
class Options {
 public:
  explicit Options(std::vector<std::string> arguments) : arguments_(std::move(arguments)) {}

  /// `name` may end in a comma and a letter, as in "output,o". `placeholder` stands for the value.
  void add(const std::string& name, const char* help, bool& flag);
  void add(const std::string& name, const char* help, const char* placeholder, std::string& text);
  /// The option may be repeated, and each time takes all the words up to the next option.
  void add(const std::string& name, const char* help, const char* placeholder,
           std::vector<std::string>& list);
  void add(const std::string& name, const char* help, double least, double most, double& number);
  /// Adds --force.
  void add_force(bool& force);
  /// Adds --model, --center-bias and --smoothing.
  void add_analysis(std::string& model, AnalyserOptions& analysis);

  /// Fills in the values and returns the other words. Throws Error; --help prints and exits.
  std::vector<std::string> parse(const char* usage, const char* summary);

 private:
  struct Option {
    std::string name;
    char letter;
    const char* help;
    const char* placeholder;  // Null for a flag.
    bool list;
    std::function<void(const char*)> take;
  };
  void add(const std::string& name, Option option);
  std::vector<std::string> with_lists_spelt_out() const;

  std::vector<std::string> arguments_;
  std::vector<Option> options_;
};

/// The index of an option's value among its choices. Throws Error if it is none of them.
size_t check_choice(std::string_view option, std::string_view value,
                    const std::vector<std::string_view>& choices);

/// Prints a line on standard error.
void report(const std::string& line);

/// An exception's cause in plain words.
std::string reason_of(const std::exception& error);

/// Throws Error if `output` is one of `inputs`, under any name.
void refuse_overwriting(const std::filesystem::path& output,
                        std::span<const std::filesystem::path> inputs);

/// Throws Error if `output` exists, unless the user gave --force.
void refuse_replacing(const std::filesystem::path& output, bool force);

}  // namespace saliency::tool
