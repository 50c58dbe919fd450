// SPDX-License-Identifier: LGPL-2.1-or-later

#include "svtav1/encoder.h"

#include <mutex>

#include "core/error.h"
#include "svtav1/codec_data.h"

namespace saliency::gst {
namespace {

// The frames that SVT-AV1 sees before its first packet: at most a group of 32 pictures, the group
// that it looks ahead at, and those that its temporal filter adds.
constexpr int kMostDelay = 32 + 32 + 8;

// Segments move the quantiser, but SVT-AV1 chooses its modes as without them. So a finer one gains
// less than a coarser one loses, and the offsets are anchored lower to make up.
constexpr float kAnchor = -1.2F;

// Encoders share tables, which the library fills and frees without a lock of its own.
std::mutex& library_mutex() {
  static std::mutex mutex;
  return mutex;
}

// With superblocks of 128 pixels, a coded block takes the coarsest of the segments that it covers.
// SVT-AV1 uses them at its slowest presets, and at slow ones with a coarse quantiser.
bool may_have_large_superblocks(const EbSvtAv1EncConfiguration& configuration) {
  constexpr int kSlowest = 1;
  constexpr int kSlow = 7;
  constexpr uint32_t kCoarse = 50;
  return configuration.enc_mode <= (configuration.qp >= kCoarse ? kSlow : kSlowest);
}

struct ReleasePacket {
  void operator()(EbBufferHeaderType* packet) const { svt_av1_enc_release_out_buffer(&packet); }
};

}  // namespace

void SvtAv1Codec::Close::operator()(EbComponentType* handle) const {
  svt_av1_enc_deinit(handle);
  const std::lock_guard lock(library_mutex());
  svt_av1_enc_deinit_handle(handle);
}

SvtAv1Codec::SvtAv1Codec(const CodecSetup& setup) {
  {
    const std::lock_guard lock(library_mutex());
    EbComponentType* handle = nullptr;
#if SVT_AV1_CHECK_VERSION(3, 0, 0)
    const EbErrorType result = svt_av1_enc_init_handle(&handle, &configuration_);
#else
    const EbErrorType result = svt_av1_enc_init_handle(&handle, nullptr, &configuration_);
#endif
    if (result != EB_ErrorNone) throw InputError("SVT-AV1 cannot make an encoder");
    handle_.reset(handle);
    fill_configuration(setup, configuration_);
    if (svt_av1_enc_set_parameter(handle, &configuration_) != EB_ErrorNone)
      throw InputError("SVT-AV1 refuses the settings, and says why on standard error");
    if (svt_av1_enc_init(handle) != EB_ErrorNone)
      throw InputError("SVT-AV1 cannot start, which is usually for want of memory");
  }
  const auto mode = configuration_.rate_control_mode;
  traits_ = {.caps = Owned<GstCaps>(gst_caps_from_string(av1_formats().coded)),
             .library = "SVT-AV1",
             .version = SVT_AV1_VERSION_MAJOR,
             .kilobits_a_second = mode == SVT_AV1_RC_MODE_CQP_OR_CRF
                                      ? 0
                                      : static_cast<int>(configuration_.target_bit_rate / 1000),
             .delay = is_low_delay(configuration_) ? 0 : kMostDelay,
             .takes_offsets = setup.steered,
             .response = {.anchor = kAnchor},
             .takes_key_requests = mode != SVT_AV1_RC_MODE_VBR};
  setup.choice.label(traits_.caps.get());
}

SvtAv1Codec::~SvtAv1Codec() {
  end_input();
}

void SvtAv1Codec::encode(const Picture& given, const Output& output) {
  const GstVideoFrame& frame = given.frame;
  const auto samples = [&](int plane) { return static_cast<uint8_t*>(frame.data[plane]); };
  const auto stride = [&](int plane) {
    return frame.info.stride[plane] / GST_VIDEO_FRAME_COMP_PSTRIDE(&frame, plane);
  };
  EbSvtIOFormat planes{.luma = samples(0), .cb = samples(1), .cr = samples(2)};
  planes.y_stride = stride(0);
  planes.cb_stride = stride(1);
  planes.cr_stride = stride(2);
  EbBufferHeaderType picture{.size = sizeof picture};
  picture.p_buffer = reinterpret_cast<uint8_t*>(&planes);
  picture.n_filled_len = GST_VIDEO_FRAME_SIZE(&frame);
  picture.pts = given.pts;
  picture.pic_type = given.key && started_ ? EB_AV1_KEY_PICTURE : EB_AV1_INVALID_PICTURE;

  // Segments cost bits and some of the library's tools, so they start with the first map that is
  // not flat.
  EbPrivDataNode node{.node_type = ROI_MAP_EVENT, .size = sizeof(SvtAv1RoiMapEvt*)};
  if (traits_.takes_offsets) {
    given.grid.pool(SegmentMap::kBlock, blocks_);
    if (may_have_large_superblocks(configuration_)) {
      given.grid.pool(2 * SegmentMap::kBlock, superblocks_);
      blocks_.borrow_shields(superblocks_);
    }
    auto segments = std::make_shared<SegmentMap>(blocks_, index_per_step(configuration_));
    if (last_segments_ || !segments->is_neutral()) {
      last_segments_ = std::move(segments);
      node.data = last_segments_->event();
      picture.p_app_private = &node;
    }
  }
  held_.push_back({given.number, given.pts, last_segments_});
  started_ = true;
  if (svt_av1_enc_send_picture(handle_.get(), &picture) != EB_ErrorNone)
    throw InputError("SVT-AV1 refuses a frame, and says why on standard error");
  collect(output);
}

void SvtAv1Codec::collect(const Output& output) {
  // The library waits for a packet at the end, and in low delay; so it is asked only while one is
  // due.
  while (!held_.empty()) {
    EbBufferHeaderType* taken = nullptr;
    const EbErrorType result = svt_av1_enc_get_packet(handle_.get(), &taken, ended_ ? 1 : 0);
    if (result == EB_NoErrorEmptyQueue && !ended_) return;
    const std::unique_ptr<EbBufferHeaderType, ReleasePacket> packet(taken);
    if (result != EB_ErrorNone || packet->n_filled_len == 0)
      throw InputError("SVT-AV1 failed with {} frames left", held_.size());
    const Held frame = std::move(held_.front());
    held_.pop_front();
    output({Owned<GstBuffer>(gst_buffer_new_memdup(packet->p_buffer, packet->n_filled_len)),
            frame.number, frame.pts, packet->pic_type == EB_AV1_KEY_PICTURE,
            std::exchange(described_, true)
                ? nullptr
                : av1_codec_data({packet->p_buffer, packet->n_filled_len}, configuration_)});
  }
}

void SvtAv1Codec::end_input() {
  if (!started_ || std::exchange(ended_, true)) return;
  EbBufferHeaderType end{.size = sizeof end};
  end.flags = EB_BUFFERFLAG_EOS;
  end.pic_type = EB_AV1_INVALID_PICTURE;
  svt_av1_enc_send_picture(handle_.get(), &end);
}

void SvtAv1Codec::finish(const Output& output) {
  end_input();
  collect(output);
}

}  // namespace saliency::gst
