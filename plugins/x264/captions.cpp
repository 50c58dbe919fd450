// SPDX-License-Identifier: LGPL-2.1-or-later

#include "x264/captions.h"

#include <gst/video/video.h>

#include <algorithm>
#include <vector>

namespace saliency::gst {

void add_captions(GstBuffer* frame, x264_sei_t& sei) {
  constexpr int kRegisteredUserData = 4;  // H.264's SEI payload type for ITU-T T.35 data.
  constexpr size_t kMostTriplets = 31;    // The count has five bits.
  gpointer state = nullptr;
  while (GstMeta* meta =
             gst_buffer_iterate_meta_filtered(frame, &state, GST_VIDEO_CAPTION_META_API_TYPE)) {
    const auto& captions = *reinterpret_cast<GstVideoCaptionMeta*>(meta);
    if (captions.caption_type != GST_VIDEO_CAPTION_TYPE_CEA708_RAW) continue;
    const size_t triplets = std::min(captions.size / 3, kMostTriplets);
    // The country and provider codes, the identifier, the type "captions", their count, a filler.
    std::vector<uint8_t> bytes{
        0xB5, 0x00, 0x31, 'G', 'A', '9', '4', 3, static_cast<uint8_t>(0x40 | triplets), 0xFF};
    std::copy_n(captions.data, 3 * triplets, std::back_inserter(bytes));
    bytes.push_back(0xFF);
    sei.payloads = g_renew(x264_sei_payload_t, sei.payloads, sei.num_payloads + 1);
    sei.payloads[sei.num_payloads++] = {
        static_cast<int>(bytes.size()), kRegisteredUserData,
        static_cast<uint8_t*>(g_memdup2(bytes.data(), bytes.size()))};
    sei.sei_free = g_free;
  }
}

}  // namespace saliency::gst
