// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <string>
#include <vector>

#include "trainer/data/data_set.h"

namespace saliency::tool {

/// Like read_data_set(), but throws Error for a set of still pictures.
DataSet read_clips(const std::string& folder, ThreadPool& pool);

/// Figures for each clip, and their means.
class ClipTable {
 public:
  explicit ClipTable(std::vector<std::string> columns) : columns_(std::move(columns)) {}

  void add(const Stimulus& clip, std::vector<double> figures) {
    rows_.emplace_back(clip.path.filename().string(), std::move(figures));
  }
  /// Throws Error if there is no row.
  void print(bool json) const;

 private:
  std::vector<std::string> columns_;
  std::vector<std::pair<std::string, std::vector<double>>> rows_;
};

}  // namespace saliency::tool
