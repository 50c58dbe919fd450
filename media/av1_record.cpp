// SPDX-License-Identifier: LGPL-2.1-or-later

#include "media/av1_record.h"

#include <fstream>
#include <string>

#include "core/error.h"

namespace saliency {

void mend_av1_record(const std::filesystem::path& mp4) {
  // The video is the first track, and its description comes before its tables of samples.
  constexpr size_t kSearchedBytes = 4096;
  constexpr size_t kZeros = 5;
  // The record's four bytes and the sequence header's type come before the header's size.
  constexpr size_t kUpToSize = 5;
  std::fstream file(mp4, std::ios::in | std::ios::out | std::ios::binary);
  std::string start(kSearchedBytes, '\0');
  file.read(start.data(), kSearchedBytes);
  const std::string_view box = "av1C";
  const size_t found = start.find(std::string(box) + std::string(kZeros, '\0') + '\x81');
  if (found == std::string::npos) return;

  // Nothing after the box may move. So the record moves up, and the size, whose every byte but the
  // last has its top bit set, grows by bytes that add nothing.
  std::string mended = start.substr(found + box.size() + kZeros, kUpToSize + 1);
  mended.back() |= '\x80';
  mended += std::string(kZeros - 1, '\x80') + '\0';
  file.clear();
  file.seekp(static_cast<std::streamoff>(found + box.size()));
  if (!(file << mended << std::flush)) throw InputError("cannot finish the file");
}

}  // namespace saliency
