#pragma once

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
  std::optional<double> read(std::string_view cell, double most) const;

 private:
  char delimiter_;
  bool decimal_point_ = false;
  bool decimal_comma_ = false;
};

}  // namespace saliency
