// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <array>
#include <optional>
#include <string_view>

namespace saliency {

/// Reads the numbers of one table, in which "1,024" may mean 1024 or 1.024. The table's other
/// numbers settle which, so pass every cell to observe() before the first call of read().
class TableNumbers {
 public:
  explicit TableNumbers(char delimiter) : delimiter_(delimiter) {}

  /// `most` is the largest value that makes sense in the cell.
  void observe(std::string_view cell, double most);

  /// Returns nothing for an empty cell or a mark such as "NaN". Throws Error for other text, and
  /// for a number that the table leaves ambiguous.
  std::optional<double> read(std::string_view cell) const;

 private:
  char delimiter_;
  // The arrays hold the evidence that the decimal mark is the point (0) or the comma (1).
  std::array<bool, 2> proven_{};  // Whether some cell can be read only with this mark.
  // How many cells would be too large with the other mark. It takes a majority of the ambiguous
  // cells to decide, because a few huge values may be an eye tracker's code for lost gaze.
  std::array<size_t, 2> favoured_{};
  size_t ambiguous_ = 0;  // How many cells can be read with either mark.
};

}  // namespace saliency
