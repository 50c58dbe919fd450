// SPDX-License-Identifier: LGPL-2.1-or-later

#include "x264/parameters.h"

#include <algorithm>
#include <array>

#include "core/error.h"
#include "x264/properties.h"

namespace saliency::gst {
namespace {

// x264enc's default for the longest gap between keyframes. Longer saves bits and slows seeking.
constexpr int64_t kKeyframeSeconds = 10;
// The frames that a B-pyramid needs in the decoded picture buffer.
constexpr int kPyramidFrames = 4;
// Enough to turn adaptive quantisation on, and too little to change a quantiser.
constexpr float kNegligibleAqStrength = 1e-6F;

int colourspace_of(const GstVideoFormatInfo& format) {
  if (format.format == GST_VIDEO_FORMAT_YV12) return X264_CSP_YV12;
  if (format.format == GST_VIDEO_FORMAT_NV12) return X264_CSP_NV12;
  if (format.format == GST_VIDEO_FORMAT_NV21) return X264_CSP_NV21;
  constexpr std::array kPlanar{X264_CSP_I400, X264_CSP_I420, X264_CSP_I422, X264_CSP_I444};
  return kPlanar[static_cast<int>(chroma_of(format))] |
         (format.depth[0] > 8 ? X264_CSP_HIGH_DEPTH : 0);
}

void describe_colour(const GstVideoInfo& info, x264_param_t& parameters) {
  const GstVideoColorimetry& colour = info.colorimetry;
  parameters.vui.i_colorprim = static_cast<int>(gst_video_color_primaries_to_iso(colour.primaries));
  parameters.vui.i_transfer = static_cast<int>(gst_video_transfer_function_to_iso(colour.transfer));
  parameters.vui.i_colmatrix = static_cast<int>(gst_video_color_matrix_to_iso(colour.matrix));
  parameters.vui.b_fullrange = colour.range == GST_VIDEO_COLOR_RANGE_0_255;
  // The numbers are H.264's chroma_sample_loc_type.
  if (info.chroma_site == GST_VIDEO_CHROMA_SITE_JPEG) parameters.vui.i_chroma_loc = 1;
  if (info.chroma_site == GST_VIDEO_CHROMA_SITE_COSITED ||
      info.chroma_site == GST_VIDEO_CHROMA_SITE_DV)
    parameters.vui.i_chroma_loc = 2;
  if (info.chroma_site == GST_VIDEO_CHROMA_SITE_V_COSITED) parameters.vui.i_chroma_loc = 3;
}

void describe_picture(const GstVideoInfo& info, x264_param_t& parameters) {
  parameters.i_csp = colourspace_of(*info.finfo);
  parameters.i_bitdepth = static_cast<int>(info.finfo->depth[0]);
  parameters.i_width = info.width;
  parameters.i_height = info.height;
  parameters.vui.i_sar_width = info.par_n;
  parameters.vui.i_sar_height = info.par_d;
  if (GST_VIDEO_INFO_IS_INTERLACED(&info)) {
    parameters.b_interlaced = parameters.b_pic_struct = 1;
    parameters.b_tff =
        GST_VIDEO_INFO_FIELD_ORDER(&info) != GST_VIDEO_FIELD_ORDER_BOTTOM_FIELD_FIRST;
  }
  // In the order of H.264's frame_packing_arrangement_type.
  constexpr std::array kPackings{
      GST_VIDEO_MULTIVIEW_MODE_CHECKERBOARD,    GST_VIDEO_MULTIVIEW_MODE_COLUMN_INTERLEAVED,
      GST_VIDEO_MULTIVIEW_MODE_ROW_INTERLEAVED, GST_VIDEO_MULTIVIEW_MODE_SIDE_BY_SIDE,
      GST_VIDEO_MULTIVIEW_MODE_TOP_BOTTOM,      GST_VIDEO_MULTIVIEW_MODE_FRAME_BY_FRAME};
  if (const auto* packing = std::ranges::find(kPackings, GST_VIDEO_INFO_MULTIVIEW_MODE(&info));
      packing != kPackings.end()) {
    parameters.i_frame_packing = static_cast<int>(packing - kPackings.begin());
  }

  parameters.i_timebase_num = 1;
  parameters.i_timebase_den = GST_SECOND;
  parameters.b_vfr_input = info.fps_n == 0;
  if (info.fps_n == 0) return;
  parameters.i_fps_num = info.fps_n;
  parameters.i_fps_den = info.fps_d;
  parameters.i_keyint_max = static_cast<int>(
      std::clamp<int64_t>(kKeyframeSeconds * info.fps_n / info.fps_d, 1, X264_KEYINT_MAX_INFINITE));
}

const x264_level_t* level_of(const StreamLimits& limits) {
  for (const x264_level_t* level = x264_levels; level->level_idc != 0; ++level) {
    if (level->level_idc == limits.level_idc) return level;
  }
  return nullptr;
}

void apply_limits(const Profile& profile, const StreamLimits& limits, x264_param_t& parameters) {
  parameters.b_annexb = limits.byte_stream;
  parameters.b_repeat_headers = 1;
  if (std::string_view(profile.name).ends_with("-intra"))
    parameters.i_keyint_max = parameters.i_keyint_min = 1;
  if (std::string_view(profile.library_name) == "baseline") parameters.b_interlaced = 0;
  if (x264_param_apply_profile(&parameters, profile.library_name) < 0)
    throw InputError("the profile {} cannot carry this video with these settings", profile.name);
  const x264_level_t* level = level_of(limits);
  if (level == nullptr) return;
  const auto blocks = static_cast<int64_t>(
      blocks_over({parameters.i_width, parameters.i_height}, kMacroblockSide).area());
  if (blocks > level->frame_size ||
      (parameters.b_vfr_input == 0 &&
       blocks * parameters.i_fps_num / parameters.i_fps_den > level->mbps)) {
    throw InputError("level {} does not allow {}x{} at this frame rate", limits.level,
                     parameters.i_width, parameters.i_height);
  }
  parameters.i_level_idc = level->level_idc;
  parameters.i_frame_reference =
      static_cast<int>(std::clamp<int64_t>(level->dpb / blocks, 1, parameters.i_frame_reference));
  if (level->dpb / blocks < kPyramidFrames) parameters.i_bframe_pyramid = X264_B_PYRAMID_NONE;
  if (level->frame_only != 0) parameters.b_interlaced = parameters.b_fake_interlaced = 0;
}

void apply_pass(Pass pass, x264_param_t& parameters) {
  parameters.rc.i_rc_method = pass == Pass::kQuant  ? X264_RC_CQP
                              : pass == Pass::kQual ? X264_RC_CRF
                                                    : X264_RC_ABR;
  parameters.rc.b_stat_write = pass == Pass::kFirst || pass == Pass::kThird;
  parameters.rc.b_stat_read = pass == Pass::kSecond || pass == Pass::kThird;
  x264_param_apply_fastfirstpass(&parameters);
}

constexpr const char* kFixedQuantiser =
    "at a constant quantiser libx264 cannot spend bits by attention; use pass=qual for constant "
    "quality, or strength=0";

void enable_offsets(x264_param_t& parameters) {
  if (const char* obstacle = obstacle_to_offsets(parameters)) throw InputError("{}", obstacle);
  // libx264 applies the offsets only as part of adaptive quantisation, so that must be on.
  if (parameters.rc.i_aq_mode == X264_AQ_NONE || parameters.rc.f_aq_strength <= 0) {
    parameters.rc.i_aq_mode = X264_AQ_VARIANCE;
    parameters.rc.f_aq_strength = kNegligibleAqStrength;
  }
}

}  // namespace

const char* obstacle_to_offsets(const x264_param_t& parameters) {
  const auto& control = parameters.rc;
  if (control.i_rc_method == X264_RC_CQP || control.i_qp_min >= control.i_qp_max)
    return kFixedQuantiser;
  if (control.i_rc_method == X264_RC_CRF && control.f_rf_constant < 1 && parameters.i_bitdepth == 8)
    return "quantizer=0 is lossless, which leaves no bits to spend by attention";
  return nullptr;
}

void apply_rate(const RateSettings& rate, const StreamLimits& limits, x264_param_t& parameters) {
  if (parameters.rc.i_rc_method == X264_RC_CQP) {
    parameters.rc.i_qp_constant = rate.quantizer;
    return;
  }
  const x264_level_t* level = level_of(limits);
  const int bitrate = level != nullptr ? std::min(rate.bitrate, level->bitrate) : rate.bitrate;
  const auto buffer = static_cast<int>(int64_t{bitrate} * rate.buffer_ms / 1000);
  parameters.rc.i_vbv_max_bitrate = bitrate;
  parameters.rc.i_vbv_buffer_size = level != nullptr ? std::min(buffer, level->cpb) : buffer;
  if (parameters.rc.i_rc_method == X264_RC_ABR) {
    parameters.rc.i_bitrate = bitrate;
  } else {
    parameters.rc.f_rf_constant = static_cast<float>(rate.quantizer);
  }
}

void fill_parameters(const CodecSetup& setup, const StreamLimits& limits, const RateSettings& rate,
                     x264_param_t& parameters) {
  const Settings& settings = setup.settings;
  apply_properties(settings, parameters);
  // `pass` would overrule a quantiser in the options, but the user has asked for one.
  if (setup.steered && parameters.rc.i_rc_method == X264_RC_CQP)
    throw InputError("option-string: {}", kFixedQuantiser);
  describe_picture(setup.input.info, parameters);
  if (settings.integer("insert-vui") != 0) describe_colour(setup.input.info, parameters);
  if (const int packing = settings.integer("frame-packing"); packing >= 0)
    parameters.i_frame_packing = packing;
  if (const int interval = settings.integer("key-int-max"); interval > 0)
    parameters.i_keyint_max = interval;
  parameters.analyse.b_psnr = 0;

  apply_pass(static_cast<Pass>(settings.integer("pass")), parameters);
  apply_rate(rate, limits, parameters);
  if (setup.steered) enable_offsets(parameters);
  apply_limits(setup.choice.profile, limits, parameters);
}

}  // namespace saliency::gst
