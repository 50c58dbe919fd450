// SPDX-License-Identifier: LGPL-2.1-or-later

#include "x264/encoder.h"

#include "core/error.h"
#include "x264/captions.h"

namespace saliency::gst {
namespace {

int field_structure(const GstVideoFrame& frame) {
  if (!GST_VIDEO_FRAME_IS_INTERLACED(&frame)) return PIC_STRUCT_PROGRESSIVE;
  const bool top_first = GST_VIDEO_FRAME_IS_TFF(&frame);
  if (GST_VIDEO_FRAME_IS_RFF(&frame))
    return top_first ? PIC_STRUCT_TOP_BOTTOM_TOP : PIC_STRUCT_BOTTOM_TOP_BOTTOM;
  return top_first ? PIC_STRUCT_TOP_BOTTOM : PIC_STRUCT_BOTTOM_TOP;
}

}  // namespace

void Encoder::on_log(void* self, int level, const char* format, va_list arguments) {
  g_autofree char* text = g_strchomp(g_strdup_vprintf(format, arguments));
  GST_CAT_LEVEL_LOG(GST_CAT_DEFAULT, level <= X264_LOG_WARNING ? GST_LEVEL_WARNING : GST_LEVEL_INFO,
                    nullptr, "%s", text);
  if (level > X264_LOG_ERROR) return;
  auto& encoder = *static_cast<Encoder*>(self);
  const std::lock_guard lock(encoder.error_mutex_);
  encoder.error_ = text;
}

std::string Encoder::last_error() {
  const std::lock_guard lock(error_mutex_);
  return error_;
}

Encoder::Encoder(const EncoderSettings& settings, const GstVideoInfo& info,
                 const StreamLimits& limits)
    : limits_(limits), rate_(settings.rate) {
  fill_parameters(settings, info, limits, parameters_);
  parameters_.pf_log = on_log;
  parameters_.p_log_private = this;
  handle_.reset(x264_encoder_open(&parameters_));
  if (!handle_) throw InputError("libx264 refuses the settings: {}", last_error());
}

std::pair<std::vector<uint8_t>, std::vector<uint8_t>> Encoder::parameter_sets() {
  x264_nal_t* units = nullptr;
  int count = 0;
  if (x264_encoder_headers(handle_.get(), &units, &count) < 0)
    throw InputError("libx264 gives no headers: {}", last_error());
  std::pair<std::vector<uint8_t>, std::vector<uint8_t>> sets;
  for (const x264_nal_t& unit : std::span(units, count)) {
    constexpr size_t kPrefixBytes = 4;  // The start code or the length.
    const auto body = std::span(unit.p_payload, unit.i_payload).subspan(kPrefixBytes);
    if (unit.i_type == NAL_SPS) sets.first.assign(body.begin(), body.end());
    if (unit.i_type == NAL_PPS) sets.second.assign(body.begin(), body.end());
  }
  return sets;
}

int Encoder::level_idc() const {
  x264_param_t in_use;
  x264_encoder_parameters(handle_.get(), &in_use);
  return in_use.i_level_idc;
}

void Encoder::change_rate(const RateSettings& rate) {
  if (rate == rate_) return;
  rate_ = rate;
  apply_rate(rate, limits_, parameters_);
  if (parameters_.b_interlaced == 0 && x264_encoder_reconfig(handle_.get(), &parameters_) < 0)
    throw InputError("libx264 refuses the new settings: {}", last_error());
}

std::optional<Encoder::Packet> Encoder::run(x264_picture_t* picture) {
  x264_nal_t* units = nullptr;
  int count = 0;
  x264_picture_t out;
  x264_picture_init(&out);
  const int bytes = x264_encoder_encode(handle_.get(), &units, &count, picture, &out);
  if (bytes < 0) throw InputError("libx264 failed: {}", last_error());
  if (bytes == 0) return {};
  // The units lie one after another in memory.
  return Packet{Owned<GstBuffer>(gst_buffer_new_memdup(units[0].p_payload, bytes)),
                GPOINTER_TO_INT(out.opaque), out.i_dts, out.b_keyframe != 0};
}

std::optional<Encoder::Packet> Encoder::encode(const GstVideoFrame& frame, int frame_number,
                                               int64_t pts, bool keyframe,
                                               std::span<const float> offsets) {
  x264_picture_t picture;
  x264_picture_init(&picture);
  picture.img.i_csp = parameters_.i_csp;
  picture.img.i_plane = static_cast<int>(GST_VIDEO_FRAME_N_PLANES(&frame));
  for (int plane = 0; plane < picture.img.i_plane; ++plane) {
    picture.img.plane[plane] = static_cast<uint8_t*>(frame.data[plane]);
    picture.img.i_stride[plane] = frame.info.stride[plane];
  }
  if (GST_VIDEO_INFO_IS_INTERLACED(&frame.info)) picture.i_pic_struct = field_structure(frame);
  // The field order may change from buffer to buffer. x264_encoder_reconfig() would apply it to an
  // earlier frame that is still queued, so each interlaced frame carries its own copy of the
  // parameters. Changes of the rate reach libx264 in the same way.
  if (parameters_.b_interlaced != 0) {
    if (GST_VIDEO_FRAME_IS_INTERLACED(&frame))
      parameters_.b_tff = GST_VIDEO_FRAME_IS_TFF(&frame) ? 1 : 0;
    picture.param = static_cast<x264_param_t*>(g_memdup2(&parameters_, sizeof parameters_));
    picture.param->opaque = nullptr;  // The option strings stay with parameters_.
    picture.param->param_free = g_free;
  }
  add_captions(frame.buffer, picture.extra_sei);
  picture.i_pts = pts;
  picture.opaque = GINT_TO_POINTER(frame_number);
  if (keyframe && parameters_.b_intra_refresh != 0) {
    x264_encoder_intra_refresh(handle_.get());
  } else if (keyframe) {
    picture.i_type = X264_TYPE_IDR;
  }
  // Interlaced coding rounds the rows of blocks up to an even number, so the last row is repeated.
  // libx264 reads the offsets before it returns, so one buffer serves every frame.
  const auto last_row = offsets.last(macroblocks(parameters_.i_width));
  offsets_.assign(offsets.begin(), offsets.end());
  offsets_.insert(offsets_.end(), last_row.begin(), last_row.end());
  picture.prop.quant_offsets = offsets_.data();
  return run(&picture);
}

std::optional<Encoder::Packet> Encoder::flush() {
  while (x264_encoder_delayed_frames(handle_.get()) > 0) {
    if (auto packet = run(nullptr)) return packet;
  }
  return {};
}

}  // namespace saliency::gst
