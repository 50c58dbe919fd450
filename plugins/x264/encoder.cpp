// SPDX-License-Identifier: LGPL-2.1-or-later

#include "x264/encoder.h"

#include "core/error.h"
#include "x264/captions.h"
#include "x264/properties.h"

namespace saliency::gst {
namespace {

int field_structure(const GstVideoFrame& frame) {
  if (!GST_VIDEO_FRAME_IS_INTERLACED(&frame)) return PIC_STRUCT_PROGRESSIVE;
  const bool top_first = GST_VIDEO_FRAME_IS_TFF(&frame);
  if (GST_VIDEO_FRAME_IS_RFF(&frame))
    return top_first ? PIC_STRUCT_TOP_BOTTOM_TOP : PIC_STRUCT_BOTTOM_TOP_BOTTOM;
  return top_first ? PIC_STRUCT_TOP_BOTTOM : PIC_STRUCT_BOTTOM_TOP;
}

// Where the newer codecs blur, H.264 falls apart into blocks. So the coarser the stream is already,
// the less is added to it.
float highest_offset(const x264_param_t& parameters) {
  // At a bitrate, what is saved lowers every block's quantiser again.
  constexpr float kAtABitrate = 9;
  constexpr float kLastCrfInFull = 26;
  constexpr float kLossPerCrf = 0.5F;
  constexpr float kLeast = 6;
  if (parameters.rc.i_rc_method != X264_RC_CRF) return kAtABitrate;
  return std::clamp(
      QpOffsets::kHighest - kLossPerCrf * (parameters.rc.f_rf_constant - kLastCrfInFull), kLeast,
      QpOffsets::kHighest);
}

}  // namespace

void X264Codec::on_log(void* self, int level, const char* format, va_list arguments) {
  auto& codec = *static_cast<X264Codec*>(self);
  g_autofree char* text = g_strchomp(g_strdup_vprintf(format, arguments));
  GST_CAT_LEVEL_LOG(codec.log_, level <= X264_LOG_WARNING ? GST_LEVEL_WARNING : GST_LEVEL_INFO,
                    nullptr, "%s", text);
  if (level > X264_LOG_ERROR) return;
  const std::lock_guard lock(codec.error_mutex_);
  codec.error_ = text;
}

std::string X264Codec::last_error() {
  const std::lock_guard lock(error_mutex_);
  return error_;
}

X264Codec::X264Codec(const CodecSetup& setup, Origin& origin, GstDebugCategory* log)
    : log_(log), limits_(choose_limits(setup)), rate_(RateSettings::of(setup.settings)) {
  const bool constant_quality = static_cast<Pass>(setup.settings.integer("pass")) == Pass::kQual;
  if (setup.resumed && constant_quality) rate_.quantizer = origin.quantizer;
  fill_parameters(setup, limits_, rate_, parameters_);
  if (setup.resumed) parameters_.i_level_idc = origin.level_idc;
  parameters_.pf_log = on_log;
  parameters_.p_log_private = this;
  // libx264 would refuse this too, but only after it has taken memory that it then loses.
  if (parameters_.rc.b_stat_read != 0 &&
      !g_file_test(parameters_.rc.psz_stat_in, G_FILE_TEST_EXISTS)) {
    throw InputError("the stats file {} is missing; run pass=pass1 first",
                     parameters_.rc.psz_stat_in);
  }
  handle_.reset(x264_encoder_open(&parameters_));
  if (!handle_) throw InputError("libx264 refuses the settings: {}", last_error());

  x264_param_t in_use;
  x264_encoder_parameters(handle_.get(), &in_use);
  origin = {rate_.quantizer, in_use.i_level_idc};
  traits_ = {
      .caps = stream_caps(setup),
      .library = "x264",
      .version = X264_BUILD,
      .kilobits_a_second =
          in_use.rc.i_rc_method == X264_RC_ABR ? rate_.bitrate : in_use.rc.i_vbv_max_bitrate,
      .delay = x264_encoder_maximum_delayed_frames(handle_.get()),
      .takes_offsets =
          in_use.rc.i_aq_mode != X264_AQ_NONE && obstacle_to_offsets(in_use) == nullptr,
      .response = {.masking = in_use.rc.f_aq_strength, .highest = highest_offset(parameters_)},
      .is_a_pass = in_use.rc.b_stat_read != 0 || in_use.rc.b_stat_write != 0};
  X264Codec::change_rate(setup.settings);
  // Interlaced coding rounds the rows of blocks up to an even number.
  const Size blocks = blocks_over({in_use.i_width, in_use.i_height}, kMacroblockSide);
  offsets_.resize(blocks.area() + blocks.width);
}

Owned<GstCaps> X264Codec::stream_caps(const CodecSetup& setup) {
  x264_nal_t* units = nullptr;
  int count = 0;
  if (x264_encoder_headers(handle_.get(), &units, &count) < 0)
    throw InputError("libx264 gives no headers: {}", last_error());
  std::span<const uint8_t> sps;
  std::span<const uint8_t> pps;
  for (const x264_nal_t& unit : std::span(units, count)) {
    constexpr size_t kPrefixBytes = 4;  // The start code or the length.
    const auto body = std::span(unit.p_payload, unit.i_payload).subspan(kPrefixBytes);
    if (unit.i_type == NAL_SPS) sps = body;
    if (unit.i_type == NAL_PPS) pps = body;
  }
  return output_caps(setup, limits_.byte_stream, sps, pps);
}

bool X264Codec::change_rate(const Settings& settings) {
  const RateSettings wanted = RateSettings::of(settings);
  if (wanted == rate_) return true;
  const int method = parameters_.rc.i_rc_method;
  if (method == X264_RC_CQP) return wanted.quantizer == rate_.quantizer;
  if (method == X264_RC_CRF && parameters_.i_bitdepth == 8 &&
      (wanted.quantizer == 0) != (rate_.quantizer == 0))
    throw InputError(
        "quantizer=0 is lossless, which a stream must be from its start or not at all");
  // Without a buffer, before and after, libx264 takes no new bitrate.
  if (std::min(rate_.buffer_ms, wanted.buffer_ms) == 0 &&
      (rate_.buffer_ms != wanted.buffer_ms ||
       (rate_.bitrate != wanted.bitrate && method == X264_RC_ABR)))
    return false;
  rate_ = wanted;
  apply_rate(rate_, limits_, parameters_);
  traits_.response.highest = highest_offset(parameters_);
  if (parameters_.b_interlaced == 0 && x264_encoder_reconfig(handle_.get(), &parameters_) < 0)
    throw InputError("libx264 refuses the new settings: {}", last_error());
  return true;
}

void X264Codec::run(x264_picture_t* picture, const Output& output) {
  x264_nal_t* units = nullptr;
  int count = 0;
  x264_picture_t out;
  x264_picture_init(&out);
  const int bytes = x264_encoder_encode(handle_.get(), &units, &count, picture, &out);
  if (bytes < 0) throw InputError("libx264 failed: {}", last_error());
  if (bytes == 0) return;
  // The units lie one after another in memory.
  output({Owned<GstBuffer>(gst_buffer_new_memdup(units[0].p_payload, bytes)),
          GPOINTER_TO_INT(out.opaque), out.i_dts, out.b_keyframe != 0});
}

void X264Codec::encode(const Picture& given, const Output& output) {
  const GstVideoFrame& frame = given.frame;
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
    picture.param = static_cast<x264_param_t*>(g_memdup2(&parameters_, sizeof(x264_param_t)));
    picture.param->opaque = nullptr;  // The option strings stay with parameters_.
    picture.param->param_free = g_free;
  }
  add_captions(frame.buffer, picture.extra_sei);
  picture.i_pts = given.pts;
  picture.opaque = GINT_TO_POINTER(given.number);
  if (given.key && parameters_.b_intra_refresh != 0) {
    x264_encoder_intra_refresh(handle_.get());
  } else if (given.key) {
    picture.i_type = X264_TYPE_IDR;
  }
  // libx264 reads the offsets before it returns, so one buffer serves every frame.
  given.grid.lay_out(kMacroblockSide, given.grid.offsets.width(), offsets_);
  picture.prop.quant_offsets = offsets_.data();
  run(&picture, output);
}

void X264Codec::finish(const Output& output) {
  while (x264_encoder_delayed_frames(handle_.get()) > 0) run(nullptr, output);
}

}  // namespace saliency::gst
