// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <glib.h>
#include <gtest/gtest.h>

#include <filesystem>

#include "core/error.h"

namespace saliency::test {

/// A temporary folder.
class Scratch {
 public:
  Scratch() {
    g_autofree char* made = g_dir_make_tmp("saliency-test-XXXXXX", nullptr);
    path_ = made;
  }
  ~Scratch() {
    std::error_code ignored;
    remove_all(path_, ignored);
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  std::filesystem::path operator/(const std::string& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

inline testing::AssertionResult mentions(const std::string& text, const std::string& words) {
  if (text.contains(words)) return testing::AssertionSuccess();
  return testing::AssertionFailure() << '"' << text << "\" does not mention \"" << words << '"';
}

/// Whether `step` throws an Error with these words in it.
template <typename Step>
testing::AssertionResult refuses(const Step& step, const std::string& words) {
  try {
    step();
  } catch (const Error& error) {
    return mentions(error.what(), words);
  }
  return testing::AssertionFailure() << "nothing was refused for \"" << words << '"';
}

}  // namespace saliency::test
