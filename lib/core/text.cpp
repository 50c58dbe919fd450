// SPDX-License-Identifier: LGPL-2.1-or-later

#include "core/text.h"

#include <glib.h>

#include "core/error.h"

namespace saliency {

std::string decode_text(std::string_view bytes) {
  using std::string_view_literals::operator""sv;
  if (bytes.empty()) return {};
  // iconv's UTF-16 and UTF-32 take their byte order from the mark, and drop it.
  const char* encoding = "UTF-8";
  if (bytes.starts_with("\xEF\xBB\xBF")) bytes.remove_prefix(3);
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) encoding = "UTF-16";
  if (bytes.starts_with("\xFF\xFE\0\0"sv) || bytes.starts_with("\0\0\xFE\xFF"sv))
    encoding = "UTF-32";
  gsize length = 0;
  g_autofree char* text =
      g_convert(bytes.data(), std::ssize(bytes), "UTF-8", encoding, nullptr, &length, nullptr);
  if (text == nullptr || !g_utf8_validate_len(text, length, nullptr)) {
    throw InputError(
        "the text is neither UTF-8 nor UTF-16 with a byte order mark; save it as UTF-8");
  }
  return {text, length};
}

std::string folded(std::string_view text) {
  if (text.empty()) return {};
  g_autofree char* valid = g_utf8_make_valid(text.data(), std::ssize(text));
  g_autofree char* lower = g_utf8_casefold(valid, -1);
  g_autofree char* composed = g_utf8_normalize(lower, -1, G_NORMALIZE_NFC);
  return composed;
}

std::string printable(std::string_view text) {
  if (text.empty()) return {};
  g_autofree char* valid = g_utf8_make_valid(text.data(), std::ssize(text));
  std::string result;
  for (const char* at = valid; *at != '\0'; at = g_utf8_find_next_char(at, nullptr)) {
    const gunichar letter = g_utf8_get_char(at);
    if (g_unichar_iscntrl(letter) && letter != '\n') {
      result += fmt::format("\\x{:02x}", letter);
    } else {
      result.append(at, static_cast<const char*>(g_utf8_find_next_char(at, nullptr)));
    }
  }
  return result;
}

}  // namespace saliency
