// SPDX-License-Identifier: LGPL-2.1-or-later

#include "trainer/data/table_numbers.h"

#include <glib.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/error.h"
#include "core/settings.h"

namespace saliency {
namespace {

constexpr std::array kMissing{"", ".", "-", "na", "n/a", "#n/a", "nan", "null", "none"};

// The cell's value if `decimal` is its decimal mark, with digits grouped in threes or not at all.
std::optional<double> value_with(std::string_view cell, char decimal) {
  std::string plain;
  if (cell.starts_with("\u2212")) {  // The Unicode minus sign, which takes three bytes.
    plain = "-";
    cell.remove_prefix(3);
  }
  const std::array<std::string_view, 5> separators{decimal == '.' ? "," : ".", " ", "'", "\u00A0",
                                                   "\u202F"};
  int digits = 0;  // Since the start or the last thousands separator.
  bool grouped = false;
  while (!cell.empty() && cell.front() != decimal) {
    const auto* const mark =
        std::ranges::find_if(separators, [&](auto text) { return cell.starts_with(text); });
    if (mark == separators.end()) {
      digits += g_ascii_isdigit(cell.front()) ? 1 : 0;
      plain += cell.front();
      cell.remove_prefix(1);
      continue;
    }
    if (grouped ? digits != 3 : digits < 1 || digits > 3 || plain[plain.size() - digits] == '0')
      return {};
    cell.remove_prefix(mark->size());
    grouped = true;
    digits = 0;
  }
  if (grouped && digits != 3) return {};
  if (!cell.empty()) plain.append(".").append(cell.substr(1));
  return parse_number(plain);
}

}  // namespace

void TableNumbers::observe(std::string_view cell, double most) {
  if (cell.find_first_of(".,") == std::string_view::npos) return;
  const std::array readings{value_with(cell, '.'), value_with(cell, ',')};
  ambiguous_ += readings[0] && readings[1] ? 1 : 0;
  for (size_t mark = 0; mark < 2; ++mark) {
    const std::optional<double>& other = readings[1 - mark];
    proven_[mark] |= readings[mark] && !other;
    favoured_[mark] += readings[mark] && other.value_or(0) > most ? 1 : 0;
  }
}

std::optional<double> TableNumbers::read(std::string_view cell) const {
  const auto point = value_with(cell, '.');
  const auto comma = value_with(cell, ',');
  if (!point && !comma) {
    const std::string text(cell);
    if (std::ranges::any_of(kMissing,
                            [&](auto mark) { return g_ascii_strcasecmp(mark, text.c_str()) == 0; }))
      return {};
    throw InputError("\"{}\" is not a number", cell);
  }
  if (!point || !comma || *point == *comma) return point ? point : comma;
  const auto decimal = [this](size_t mark) {
    return proven_[mark] || 2 * favoured_[mark] > ambiguous_;
  };
  if (decimal(0) != decimal(1)) return decimal(0) ? point : comma;
  if (delimiter_ == ',' && !decimal(1) && !cell.contains(',')) return point;
  throw InputError("\"{}\" could be {} or {}; save the table without thousands separators", cell,
                   *point, *comma);
}

}  // namespace saliency
