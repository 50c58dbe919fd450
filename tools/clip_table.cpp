// SPDX-License-Identifier: LGPL-2.1-or-later

#include "clip_table.h"

#include <nlohmann/json.hpp>

#include "core/error.h"
#include "core/text.h"

namespace saliency::tool {

DataSet read_clips(const std::string& folder, ThreadPool& pool) {
  DataSet set = read_data_set(folder, pool);
  if (!set.clips) throw InputError("{}: this command needs clips, not still pictures", folder);
  return set;
}

void ClipTable::print(bool json) const {
  if (rows_.empty())
    throw InputError("no frame has five fixations in progress, so none can be scored");
  std::vector<double> means(columns_.size());
  for (const auto& [name, figures] : rows_) {
    for (size_t i = 0; i < means.size(); ++i)
      means[i] += figures[i] / static_cast<double>(rows_.size());
  }
  if (json) {
    const auto object = [this](const std::vector<double>& figures) {
      nlohmann::ordered_json entry;
      for (size_t i = 0; i < figures.size(); ++i) entry[columns_[i]] = figures[i];
      return entry;
    };
    nlohmann::ordered_json all = object(means);
    for (const auto& [name, figures] : rows_) all["clips"][name] = object(figures);
    fmt::print("{}\n", all.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
    return;
  }
  const auto line = [this](const std::vector<double>& figures, std::string name) {
    for (size_t i = 0; i < figures.size(); ++i)
      fmt::print("{:{}.3f}  ", figures[i], columns_[i].size());
    std::ranges::replace(name, '\n', ' ');
    fmt::print("{}\n", printable(name));
  };
  for (const std::string& column : columns_) fmt::print("{}  ", column);
  fmt::print("clip\n");
  for (const auto& [name, figures] : rows_) line(figures, name);
  line(means, "(mean)");
}

}  // namespace saliency::tool
