// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace saliency {

/// The whole of a regular file. Throws Error if it cannot be read or has over `limit` bytes.
std::string read_file(const std::filesystem::path& path, size_t limit);

/// Replaces the file atomically: after a crash or on a full disk the old one is still whole.
void write_file(const std::filesystem::path& path, std::string_view contents);

/// The 32 bytes of the SHA-256 digest.
std::string sha256(std::string_view bytes);

}  // namespace saliency
