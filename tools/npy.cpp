// SPDX-License-Identifier: LGPL-2.1-or-later

#include "npy.h"

#include <fmt/ranges.h>

#include <span>

namespace saliency::tool {

std::string npy_header(std::initializer_list<size_t> shape) {
  using std::string_literals::operator""s;
  constexpr int kTextBytes = 118;  // With the 10 before it, a multiple of 64.
  const std::string text = fmt::format("{{'descr': '<f4', 'fortran_order': False, 'shape': ({})}}",
                                       fmt::join(std::span(shape), ", "));
  return "\x93NUMPY\x01\x00"s + static_cast<char>(kTextBytes) + '\0' +
         fmt::format("{:{}}\n", text, kTextBytes - 1);
}

std::string npy_values(const Planes& plane) {
  std::string bytes;
  bytes.reserve(plane.size().area() * sizeof(float));
  for (int y = 0; y < plane.height(); ++y)
    bytes.append(reinterpret_cast<const char*>(plane.row(y)), plane.line(y).size_bytes());
  return bytes;
}

}  // namespace saliency::tool
