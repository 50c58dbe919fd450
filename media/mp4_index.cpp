// SPDX-License-Identifier: LGPL-2.1-or-later

#include "media/mp4_index.h"

#include <fstream>

namespace saliency {

// The file is a row of boxes, each of which starts with its size and its kind.
Mp4Index::Mp4Index(const std::filesystem::path& path) {
  constexpr uint64_t kHeaderBytes = 16;
  constexpr uint64_t kLargestMovie = 200 << 20;  // As in qtdemux.
  constexpr int kMostBoxes = 1000;               // Before the movie's.
  std::ifstream file(path, std::ios::binary);
  std::string header(kHeaderBytes, '\0');
  uint64_t offset = 0;
  for (int box = 0;
       box < kMostBoxes &&
       file.seekg(static_cast<std::streamoff>(offset)).read(header.data(), kHeaderBytes);
       ++box) {
    uint64_t size = GST_READ_UINT32_BE(header.data());
    if (size == 1) size = GST_READ_UINT64_BE(&header[8]);
    if (size < 8) return;
    if (header.substr(4, 4) == "moov" && size <= kLargestMovie) {
      std::string movie(size, '\0');
      if (file.seekg(static_cast<std::streamoff>(offset)).read(movie.data(), std::ssize(movie)))
        read_movie(movie, offset);
      return;
    }
    offset += size;
  }
}

void Mp4Index::read_movie(std::string_view movie, uint64_t offset) {
  // After its kind and its version, mvhd has two dates, the time scale and the duration. In version
  // 1, all but the scale take 8 bytes.
  constexpr size_t kLongestFields = 36;
  if (const size_t at = movie.find("mvhd");
      at != std::string_view::npos && at + kLongestFields <= movie.size()) {
    const size_t width = movie[at + 4] == 1 ? 8 : 4;
    const char* scale = &movie[at + 8 + 2 * width];
    const uint64_t duration =
        width == 8 ? GST_READ_UINT64_BE(scale + 4) : GST_READ_UINT32_BE(scale + 4);
    // The rest of a fragmented file is indexed elsewhere.
    const bool known =
        duration != (width == 8 ? UINT64_MAX : UINT32_MAX) && GST_READ_UINT32_BE(scale) > 0;
    if (known && !movie.contains("mvex")) {
      seconds_ = static_cast<double>(duration) / GST_READ_UINT32_BE(scale);
      changes_.push_back({offset + (scale + 4 - movie.data()), std::string(width, '\0')});
    }
  }
  // The range is the top bit after three 16-bit numbers.
  constexpr std::string_view kColours = "colrnclx";
  constexpr size_t kRangeAt = kColours.size() + 6;
  for (size_t at = movie.find(kColours);
       at != std::string_view::npos && at + kRangeAt < movie.size();
       at = movie.find(kColours, at + 1)) {
    if ((movie[at + kRangeAt] & 0x80) != 0) changes_.push_back({offset + at, "free"});
  }
}

void Mp4Index::mend(GstPad* source) {
  const auto change_buffer = [](GstPad*, GstPadProbeInfo* info, gpointer self) {
    for (const auto& [offset, bytes] : static_cast<Mp4Index*>(self)->changes_) {
      GstBuffer* buffer = gst_pad_probe_info_get_buffer(info);
      const uint64_t start = GST_BUFFER_OFFSET(buffer);
      const uint64_t from = std::max(offset, start);
      const uint64_t to =
          std::min<uint64_t>(offset + bytes.size(), start + gst_buffer_get_size(buffer));
      if (from >= to) continue;
      info->data = buffer = gst_buffer_make_writable(buffer);
      gst_buffer_fill(buffer, from - start, &bytes[from - offset], to - from);
    }
    return GST_PAD_PROBE_OK;
  };
  if (!changes_.empty())
    gst_pad_add_probe(source, GST_PAD_PROBE_TYPE_BUFFER, change_buffer, this, nullptr);
}

}  // namespace saliency
