// SPDX-License-Identifier: LGPL-2.1-or-later

#include "elements/region_log.h"

#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <system_error>

namespace saliency::gst {
namespace {

bool is_log(const std::string& path) {
  std::string line(size_t{1} << 16, '\0');  // Several times the longest line.
  std::ifstream(path).getline(line.data(), std::ssize(line));
  if (!line.starts_with(R"({"frame":)")) return false;
  const auto first = nlohmann::json::parse(line.c_str(), nullptr, false);
  return first.size() == 4 && first.contains("timestamp") && first.contains("focus") &&
         first.contains("regions");
}

}  // namespace

RegionLog::RegionLog(const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  // These may have been sent to a file in which others write too.
  const bool shared = path == "/dev/stdout" || path == "/dev/stderr";
  if (!shared && fs::is_regular_file(path, ignored) && fs::file_size(path) > 0 && !is_log(path)) {
    throw std::system_error(std::make_error_code(std::errc::file_exists),
                            "it is not a log of regions, so it will not be replaced");
  }
  file_.reset(std::fopen(path.c_str(), shared ? "ae" : "we"));
  if (!file_) throw std::system_error(errno, std::generic_category());
}

void RegionLog::write(const std::string& line) {
  if (std::fputs(line.c_str(), file_.get()) < 0 || std::fflush(file_.get()) != 0)
    throw std::system_error(errno, std::generic_category());
}

}  // namespace saliency::gst
