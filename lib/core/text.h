// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <string>
#include <string_view>

namespace saliency {

/// Decodes UTF-8, or whatever Unicode encoding a byte order mark names, to UTF-8.
/// Throws Error for anything else.
std::string decode_text(std::string_view bytes);

/// `text` case-folded and in Unicode NFC, so that names compare equal however they were typed.
std::string folded(std::string_view text);

/// `text` with its control characters escaped, safe to print on a terminal. Line ends stay.
std::string printable(std::string_view text);

}  // namespace saliency
