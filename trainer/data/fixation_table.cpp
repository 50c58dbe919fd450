// SPDX-License-Identifier: LGPL-2.1-or-later

#include "trainer/data/fixation_table.h"

#include <csv.h>
#include <glib.h>

#include <algorithm>
#include <array>
#include <functional>
#include <map>

#include "core/error.h"
#include "core/text.h"
#include "saliency/frame.h"
#include "trainer/data/table_numbers.h"

namespace saliency {
namespace {

using Row = std::vector<std::string>;

// How many lines are searched for the header, since exports may begin with notes.
constexpr int kMostTitleLines = 100;
// Further cells are dropped, which bounds the memory that one row can take.
constexpr size_t kMostColumns = 4096;
// A day: the longest plausible time, which helps to tell a decimal mark from a thousands separator.
constexpr double kLongestMs = 24 * 3600e3;

// Feeds libcsv a line at a time, so that each row comes with its line number.
class RowReader {
 public:
  RowReader(std::string_view text, char delimiter) : text_(text) {
    csv_init(&parser_, 0);
    csv_set_delim(&parser_, delimiter);
  }
  ~RowReader() { csv_free(&parser_); }
  RowReader(const RowReader&) = delete;
  RowReader& operator=(const RowReader&) = delete;

  // Moves to the next row that has any text in it.
  bool next() {
    while (!text_.empty()) {
      row_.clear();
      ended_ = false;
      line_ = lines_read_ + 1;
      while (!ended_ && !text_.empty()) feed_line();
      if (!ended_) finish();
      while (!row_.empty() && row_.back().empty()) row_.pop_back();
      if (!row_.empty()) return true;
    }
    return false;
  }
  const Row& row() const { return row_; }
  int line() const { return line_; }
  // Whether the text ended within quotation marks.
  bool cut_off() const { return cut_off_; }
  // Whether the row ran over several lines, as after a quotation mark that is never closed.
  bool wrapped() const { return lines_read_ > line_; }

 private:
  // libcsv reports an open quotation mark only when strict, and then does not end the row.
  void finish() {
    csv_set_opts(&parser_, CSV_STRICT | CSV_STRICT_FINI);
    cut_off_ = csv_fini(&parser_, on_cell, on_row, this) != 0;
    csv_set_opts(&parser_, 0);
    if (cut_off_) csv_fini(&parser_, on_cell, on_row, this);
  }
  void feed_line() {
    size_t length = std::min(text_.find_first_of("\r\n"), text_.size() - 1) + 1;
    if (text_.substr(length - 1).starts_with("\r\n")) ++length;
    const std::string_view line = text_.substr(0, length);
    const char* blanks = csv_get_delim(&parser_) == '\t' ? " \r\n" : " \t\r\n";
    if (lines_read_ + 1 == line_ && line.find_first_not_of(blanks) == std::string_view::npos)
      ++line_;
    csv_parse(&parser_, line.data(), line.size(), on_cell, on_row, this);
    text_.remove_prefix(length);
    ++lines_read_;
  }
  static void on_cell(void* data, size_t size, void* self) {
    Row& row = static_cast<RowReader*>(self)->row_;
    if (row.size() >= kMostColumns) return;
    std::string_view cell(static_cast<const char*>(data), size);
    for (bool trimmed = true; trimmed;) {
      trimmed = false;
      for (const std::string_view space : {" ", "\t", "\u00A0"}) {
        const size_t before = cell.size();
        if (cell.starts_with(space)) cell.remove_prefix(space.size());
        if (cell.ends_with(space)) cell.remove_suffix(space.size());
        trimmed |= cell.size() != before;
      }
    }
    row.emplace_back(cell);
  }
  static void on_row(int /*terminator*/, void* self) {
    static_cast<RowReader*>(self)->ended_ = true;
  }

  csv_parser parser_{};
  std::string_view text_;
  Row row_;
  int line_ = 0;
  int lines_read_ = 0;
  bool ended_ = false;
  bool cut_off_ = false;
};

struct Header {
  char delimiter = ',';
  int line = 0;
  Row cells;
  bool clips = false;
  size_t name = 0;  // The column of the file names.
  std::vector<size_t>
      numbers;  // The columns of x and y, and for clips of start_ms and duration_ms.

  // The largest plausible value in the column `numbers[number]`.
  static double most(size_t number) { return number < 2 ? kMaxFrameSide : kLongestMs; }
};

// Normalises a column's name, so that "Start (ms)" matches "start_ms".
std::string column_key(const std::string& cell) {
  std::string key = folded(cell);
  std::erase_if(key, [](char letter) {
    return g_ascii_isspace(letter) || (g_ascii_ispunct(letter) && letter != '%');
  });
  return key;
}

std::optional<Header> as_header(const RowReader& rows, char delimiter) {
  Row keys(rows.row().size());
  std::ranges::transform(rows.row(), keys.begin(), column_key);
  const auto has = [&](const char* name) { return std::ranges::count(keys, name) > 0; };
  if (!has("x") || !has("y")) return {};
  const auto column = [&](const std::string& name) {
    const auto count = std::ranges::count(keys, column_key(name));
    if (count != 1)
      throw InputError("line {}: the header has {} columns named {}; it needs one", rows.line(),
                       count, name);
    return static_cast<size_t>(std::ranges::find(keys, column_key(name)) - keys.begin());
  };
  if (has("image") == has("video")) {
    throw InputError("line {}: the header needs either a column named image or one named video",
                     rows.line());
  }
  Header header{delimiter,
                rows.line(),
                rows.row(),
                has("video"),
                column(has("video") ? "video" : "image"),
                {column("x"), column("y")}};
  if (header.clips)
    header.numbers.insert(header.numbers.end(), {column("start_ms"), column("duration_ms")});
  return header;
}

Header find_header(std::string_view text) {
  for (const char delimiter : {',', ';', '\t', '|'}) {
    for (RowReader rows(text, delimiter); rows.next() && rows.line() <= kMostTitleLines;) {
      if (auto header = as_header(rows, delimiter)) return *header;
    }
  }
  throw InputError("none of the first {} lines is a header with the columns x and y",
                   kMostTitleLines);
}

// Calls `visit(row, line)` for each data row, padded to the header's length.
void for_each_row(std::string_view text, const Header& header,
                  const std::function<void(const Row&, int)>& visit) {
  Row row;
  for (RowReader rows(text, header.delimiter); rows.next();) {
    if (rows.line() <= header.line || rows.row() == header.cells) continue;
    row = rows.row();
    if (row.size() == 1 && row[0].starts_with('#')) continue;
    try {
      if (row.size() > header.cells.size()) {
        throw InputError("the row has {} cells, and the header {}", row.size(),
                         header.cells.size());
      }
      const auto holds_a_row = [&](const std::string& cell) {
        return std::ranges::count(cell, header.delimiter) + 1 >= std::ssize(header.cells);
      };
      if (rows.cut_off() || (rows.wrapped() && std::ranges::any_of(row, holds_a_row))) {
        throw InputError("a quotation mark is not closed");
      }
      row.resize(header.cells.size());
      visit(row, rows.line());
    } catch (const Error& error) {
      throw InputError("line {}: {}", rows.line(), error.what());
    }
  }
}

// Returns nothing if the row has no coordinates.
std::optional<Fixation> read_fixation(const Row& row, const Header& header,
                                      const TableNumbers& numbers) {
  std::array<double, 4> values{};
  for (size_t i = 0; i < header.numbers.size(); ++i) {
    const auto value = numbers.read(row[header.numbers[i]]);
    if (!value && i < 2) return {};
    if (!value) throw InputError("{} is empty", header.cells[header.numbers[i]]);
    values[i] = std::clamp(*value, -kMaxTableValue, kMaxTableValue);
  }
  if (values[3] < 0) throw InputError("the duration is negative");
  return Fixation{static_cast<float>(values[0]), static_cast<float>(values[1]),
                  static_cast<float>(values[2] / 1000),
                  static_cast<float>((values[2] + values[3]) / 1000)};
}

}  // namespace

Gaze parse_fixation_table(std::string_view bytes) {
  const std::string text = decode_text(bytes);
  const Header header = find_header(text);
  TableNumbers numbers(header.delimiter);
  for_each_row(text, header, [&](const Row& row, int) {
    for (size_t i = 0; i < header.numbers.size(); ++i)
      numbers.observe(row[header.numbers[i]], Header::most(i));
  });

  Gaze gaze{header.clips, {}};
  std::map<std::string, size_t> places;
  for_each_row(text, header, [&](const Row& row, int line) {
    const auto fixation = read_fixation(row, header, numbers);
    if (!fixation) {
      ++gaze.empty;
      return;
    }
    const std::string& name = row[header.name];
    if (name.empty()) throw InputError("{} is empty", header.cells[header.name]);
    const auto [place, fresh] = places.try_emplace(name, gaze.viewings.size());
    if (fresh) gaze.viewings.push_back({name, line, {}});
    gaze.viewings[place->second].fixations.push_back(*fixation);
  });
  if (gaze.viewings.empty())
    throw InputError("there is no fixation below the header on line {}", header.line);
  return gaze;
}

}  // namespace saliency
