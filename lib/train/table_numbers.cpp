#include "train/table_numbers.h"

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
  if (cell.starts_with("\u2212")) {
    plain = "-";
    cell.remove_prefix(3);
  }
  const std::array<std::string_view, 5> groupers{decimal == '.' ? "," : ".", " ", "'", "\u00A0",
                                                 "\u202F"};
  int digits = 0;  // Since the start or the last group mark.
  bool grouped = false;
  while (!cell.empty() && cell.front() != decimal) {
    const auto* const mark =
        std::ranges::find_if(groupers, [&](auto text) { return cell.starts_with(text); });
    if (mark == groupers.end()) {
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

struct Readings {
  std::optional<double> point;
  std::optional<double> comma;

  Readings(std::string_view cell, double most)
      : point(value_with(cell, '.')), comma(value_with(cell, ',')) {
    if (!point || !comma || *point == *comma) return;
    if (std::abs(*point) > most) {
      point.reset();
    } else if (std::abs(*comma) > most) {
      comma.reset();
    }
  }
};

}  // namespace

void TableNumbers::observe(std::string_view cell, double most) {
  if (cell.find_first_of(".,") == std::string_view::npos) return;
  const Readings readings(cell, most);
  decimal_point_ |= readings.point && !readings.comma;
  decimal_comma_ |= readings.comma && !readings.point;
}

std::optional<double> TableNumbers::read(std::string_view cell, double most) const {
  const auto [point, comma] = Readings(cell, most);
  if (!point && !comma) {
    const std::string text(cell);
    if (std::ranges::any_of(kMissing,
                            [&](auto mark) { return g_ascii_strcasecmp(mark, text.c_str()) == 0; }))
      return {};
    throw Error("\"{}\" is not a number", cell);
  }
  if (!point || !comma || *point == *comma) return point ? point : comma;
  if (decimal_point_ != decimal_comma_) return decimal_point_ ? point : comma;
  if (delimiter_ == ',' && !decimal_comma_ && cell.find(',') == std::string_view::npos)
    return point;
  throw Error("\"{}\" could be {} or {}; save the table without thousands separators", cell, *point,
              *comma);
}

}  // namespace saliency
