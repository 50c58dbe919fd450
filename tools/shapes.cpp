// SPDX-License-Identifier: LGPL-2.1-or-later

#include "shapes.h"

#include <glib.h>

#include "core/error.h"
#include "core/settings.h"
#include "saliency/frame.h"

namespace saliency::tool {

double parse_aspect(const std::string& text) {
  const size_t mark = text.find_first_of("/:");
  const double width = parse_number(text.substr(0, mark)).value_or(0);
  const double height =
      mark == std::string::npos ? 1 : parse_number(text.substr(mark + 1)).value_or(0);
  if (width <= 0 || height <= 0 || width > 100 * height || height > 100 * width) {
    throw InputError("--aspect-ratio is \"{}\"; it must be like 9/16, from 1/100 to 100/1", text);
  }
  return width / height;
}

Size parse_size(const std::string& text) {
  g_auto(GStrv) sides =
      g_regex_split_simple("\\s*(?:[xX*]|×)\\s*",
                           g_utf8_validate(text.c_str(), -1, nullptr) ? text.c_str() : "", {}, {});
  guint64 width = 0;
  guint64 height = 0;
  if (g_strv_length(sides) != 2 ||
      !g_ascii_string_to_unsigned(sides[0], 10, 1, kMaxFrameSide, &width, nullptr) ||
      !g_ascii_string_to_unsigned(sides[1], 10, 1, kMaxFrameSide, &height, nullptr)) {
    throw InputError("--size is \"{}\"; it must be like 1080x1920, with sides from 1 to {}", text,
                     kMaxFrameSide);
  }
  return {static_cast<int>(width), static_cast<int>(height)};
}

}  // namespace saliency::tool
