// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace saliency {

/// The whole of a regular file. Throws Error if it cannot be read or has over `limit` bytes.
std::string read_file(const std::filesystem::path& path, size_t limit);

/// Replaces the file atomically: after a crash or on a full disk the old one is still whole.
void write_file(const std::filesystem::path& path, std::string_view contents);

/// Throws Error if `output` cannot be written, so that a long job does not fail at its very end.
void refuse_unwritable(const std::filesystem::path& output);

/// The wanted files in a folder and those below it, in order of name. Hidden files and folders are
/// left out.
std::vector<std::filesystem::path> list_files(
    const std::filesystem::path& folder,
    const std::function<bool(const std::filesystem::path&)>& wanted);

/// The 32 bytes of the SHA-256 digest.
std::string sha256(std::string_view bytes);

/// The same as 64 hexadecimal digits.
std::string sha256_hex(std::string_view bytes);

}  // namespace saliency
