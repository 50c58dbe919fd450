// SPDX-License-Identifier: LGPL-2.1-or-later

#include "svtav1/codec_data.h"

#include <gst/base/gstbitreader.h>

#include <algorithm>
#include <vector>

#include "core/error.h"

namespace saliency::gst {

Owned<GstBuffer> av1_codec_data(std::span<const uint8_t> packet,
                                const EbSvtAv1EncConfiguration& configuration) {
  // Each unit starts with its type and, if it is short, one byte for its size. The first is the
  // temporal delimiter, which is empty.
  constexpr size_t kObuPrefix = 2;
  constexpr uint8_t kSequenceHeader = 0x0A;
  if (packet.size() < 2 * kObuPrefix || packet[kObuPrefix] != kSequenceHeader ||
      packet.size() < 2 * kObuPrefix + packet[kObuPrefix + 1])
    throw InputError("SVT-AV1's first packet has no sequence header");
  const auto header = packet.subspan(kObuPrefix, kObuPrefix + packet[kObuPrefix + 1]);
  GstBitReader reader =
      GST_BIT_READER_INIT(&header[kObuPrefix], static_cast<guint>(header.size() - kObuPrefix));
  const auto take = [&reader](guint bits) {
    guint32 value = 0;
    gst_bit_reader_get_bits_uint32(&reader, &value, bits);
    return value;
  };
  const guint32 profile = take(3);
  take(1);  // still_picture
  const bool reduced = take(1) != 0;
  // SVT-AV1 writes no timing information, so the first operating point's level comes next: after
  // that flag, the flag of a display delay, the number of points and the point's layers.
  if (!reduced) take(1 + 1 + 5 + 12);
  const guint32 level = take(5);
  constexpr guint32 kFirstLevelWithTiers = 8;
  const guint32 tier = !reduced && level >= kFirstLevelWithTiers ? take(1) : 0;

  constexpr guint32 kVersionOne = 0x81;
  constexpr guint32 kHighDepth = 0x40;
  constexpr guint32 kSubsampledBothWays = 0x0C;
  std::vector<uint8_t> record;
  for (const guint32 byte : {kVersionOne, profile << 5 | level,
                             tier << 7 | (configuration.encoder_bit_depth > 8 ? kHighDepth : 0) |
                                 kSubsampledBothWays | configuration.chroma_sample_position,
                             0U})
    record.push_back(byte);
  std::ranges::copy(header, std::back_inserter(record));
  return Owned<GstBuffer>(gst_buffer_new_memdup(record.data(), record.size()));
}

}  // namespace saliency::gst
