// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <array>
#include <optional>
#include <string_view>

namespace saliency {

/// Reads the numbers of one table, in which "1,024" may be a thousand and a bit, or one and a bit.
/// The table's other numbers settle which, so all are shown to observe() before any is read().
class TableNumbers {
 public:
  explicit TableNumbers(char delimiter) : delimiter_(delimiter) {}

  /// `most` is the largest value that makes sense in the cell.
  void observe(std::string_view cell, double most);

  /// Nothing for an empty cell or a mark such as "NaN". Throws Error for other text, and for a
  /// number that the table leaves ambiguous.
  std::optional<double> read(std::string_view cell) const;

 private:
  char delimiter_;
  // For the point and for the comma as the decimal mark: whether a cell's spelling proves it, and
  // how many cells would be too large otherwise. A few such may only be marks for lost gaze.
  std::array<bool, 2> proven_{};
  std::array<size_t, 2> favoured_{};
  size_t doubtful_ = 0;
};

}  // namespace saliency
