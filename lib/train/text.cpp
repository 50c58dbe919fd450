// SPDX-License-Identifier: LGPL-2.1-or-later

#include "train/text.h"

#include <glib.h>
#include <unicode/ucnv.h>

#include "core/error.h"

namespace saliency {

std::string decode_text(std::string_view bytes) {
  if (bytes.empty()) return {};
  UErrorCode status = U_ZERO_ERROR;
  int32_t mark = 0;
  const char* encoding =
      ucnv_detectUnicodeSignature(bytes.data(), static_cast<int32_t>(bytes.size()), &mark, &status);
  bytes.remove_prefix(mark);
  gsize length = 0;
  g_autofree char* text =
      g_convert(bytes.data(), std::ssize(bytes), "UTF-8", encoding != nullptr ? encoding : "UTF-8",
                nullptr, &length, nullptr);
  if (text == nullptr || !g_utf8_validate_len(text, length, nullptr)) {
    throw Error("the text is neither UTF-8 nor UTF-16 with a byte order mark; save it as UTF-8");
  }
  return {text, length};
}

std::string folded(std::string_view text) {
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
