// SPDX-License-Identifier: LGPL-2.1-or-later

#include "x264/parameters.h"

#include <algorithm>
#include <array>
#include <cstdint>

// x264.h needs the fixed-width integers first.
#include <x264.h>

#include "core/error.h"

namespace saliency::gst {
namespace {

// What x264enc uses with neither a preset nor a tuning.
const char* const kPlainOptions =
    "bframes=0:b-pyramid=none:weightb=0:8x8dct=0:subme=1:ref=3:weightp=0:qpmin=10:qpmax=51";

// x264enc's default for the longest gap between keyframes. Longer saves bits and slows seeking.
constexpr int64_t kKeyframeSeconds = 10;
// The most consecutive B-frames that libx264 allows.
constexpr int kMaxBframes = 16;
// The frames that a B-pyramid needs in the decoded picture buffer.
constexpr int kPyramidFrames = 4;
// Enough to turn adaptive quantisation on, and too little to change a quantiser.
constexpr float kNegligibleAqStrength = 1e-6F;

void apply_options(const std::string& options, x264_param_t& parameters) {
  g_auto(GStrv) entries = g_strsplit(options.c_str(), ":", 0);
  for (char** entry = entries; *entry != nullptr; ++entry) {
    if (*g_strstrip(*entry) == '\0') continue;
    g_auto(GStrv) parts = g_strsplit(*entry, "=", 2);
    const int result = x264_param_parse(&parameters, parts[0], parts[1]);
    if (result == X264_PARAM_BAD_NAME)
      throw InputError("option-string: libx264 has no option \"{}\"", parts[0]);
    if (result != 0)
      throw InputError("option-string: \"{}\" has a value that libx264 does not take", *entry);
  }
}

void apply_settings(const EncoderSettings& settings, x264_param_t& parameters) {
  const char* preset = settings.preset > 0 ? x264_preset_names[settings.preset - 1] : nullptr;
  if (x264_param_default_preset(
          &parameters, preset, settings.tunings.empty() ? nullptr : settings.tunings.c_str()) < 0) {
    throw InputError("libx264 does not take the tuning {}", settings.tunings);
  }
  if (preset == nullptr && settings.tunings.empty()) apply_options(kPlainOptions, parameters);
  parameters.b_aud = 1;
  apply_options(settings.options, parameters);
  parameters.i_bframe = settings.bframes.value_or(parameters.i_bframe);
  parameters.i_threads = settings.threads.value_or(parameters.i_threads);
}

void describe_picture(const GstVideoInfo& info, x264_param_t& parameters) {
  const InputFormat& format = input_format(GST_VIDEO_INFO_FORMAT(&info));
  parameters.i_csp = format.colourspace;
  parameters.i_bitdepth = format.depth;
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

  const GstVideoColorimetry& colour = info.colorimetry;
  parameters.vui.i_colorprim = static_cast<int>(gst_video_color_primaries_to_iso(colour.primaries));
  parameters.vui.i_transfer = static_cast<int>(gst_video_transfer_function_to_iso(colour.transfer));
  parameters.vui.i_colmatrix = static_cast<int>(gst_video_color_matrix_to_iso(colour.matrix));
  parameters.vui.b_fullrange = colour.range == GST_VIDEO_COLOR_RANGE_0_255;
  // The numbers are H.264's chroma_sample_loc_type.
  if (info.chroma_site == GST_VIDEO_CHROMA_SITE_JPEG) parameters.vui.i_chroma_loc = 1;
  if (info.chroma_site == GST_VIDEO_CHROMA_SITE_COSITED) parameters.vui.i_chroma_loc = 2;
  if (info.chroma_site == GST_VIDEO_CHROMA_SITE_V_COSITED) parameters.vui.i_chroma_loc = 3;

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

void apply_limits(const StreamLimits& limits, x264_param_t& parameters) {
  parameters.b_annexb = limits.byte_stream;
  parameters.b_repeat_headers = 1;
  if (limits.intra) parameters.i_keyint_max = parameters.i_keyint_min = 1;
  if (std::string_view(limits.x264_profile) == "baseline") parameters.b_interlaced = 0;
  if (x264_param_apply_profile(&parameters, limits.x264_profile) < 0) {
    throw InputError("the profile {} cannot carry this video with these settings", limits.profile);
  }
  const x264_level_t* level = level_of(limits);
  if (level == nullptr) return;
  const int64_t blocks =
      int64_t{macroblocks(parameters.i_width)} * macroblocks(parameters.i_height);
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

// Makes sure that libx264 will apply per-block quantiser offsets, or throws Error.
void enable_quant_offsets(Pass pass, x264_param_t& parameters) {
  if (pass >= Pass::kFirst)
    throw InputError("encoding in several passes is not supported; use pass=cbr or pass=qual");
  if (pass == Pass::kQuant || parameters.rc.i_rc_method == X264_RC_CQP ||
      parameters.rc.i_qp_min >= parameters.rc.i_qp_max) {
    throw InputError(
        "at a constant quantiser libx264 cannot spend bits by attention; use pass=qual for "
        "constant quality");
  }
  // libx264 applies the offsets only as part of adaptive quantisation, so that must be on.
  if (parameters.rc.i_aq_mode == X264_AQ_NONE || parameters.rc.f_aq_strength <= 0) {
    parameters.rc.i_aq_mode = X264_AQ_VARIANCE;
    parameters.rc.f_aq_strength = kNegligibleAqStrength;
  }
}

}  // namespace

void apply_rate(const RateSettings& rate, const StreamLimits& limits, x264_param_t& parameters) {
  const bool constant = parameters.rc.i_rc_method == X264_RC_ABR;
  if (!constant && rate.quantizer == 0 && parameters.i_bitdepth == 8)
    throw InputError("quantizer=0 is lossless, which leaves no bits to spend by attention");
  const x264_level_t* level = level_of(limits);
  const int bitrate = level != nullptr ? std::min(rate.bitrate, level->bitrate) : rate.bitrate;
  const auto buffer = static_cast<int>(int64_t{bitrate} * rate.buffer_ms / 1000);
  parameters.rc.i_vbv_max_bitrate = bitrate;
  parameters.rc.i_vbv_buffer_size = level != nullptr ? std::min(buffer, level->cpb) : buffer;
  if (constant) {
    parameters.rc.i_bitrate = bitrate;
  } else {
    parameters.rc.f_rf_constant = static_cast<float>(rate.quantizer);
  }
}

std::optional<ImpliedCounts> implied_counts(const EncoderSettings& settings) {
  x264_param_t parameters{};
  const std::unique_ptr<x264_param_t, decltype(&x264_param_cleanup)> cleanup(&parameters,
                                                                             x264_param_cleanup);
  try {
    apply_settings(settings, parameters);
  } catch (const Error&) {
    return {};
  }
  return ImpliedCounts{std::clamp(parameters.i_bframe, 0, kMaxBframes),
                       std::max(parameters.i_threads, 0)};
}

void fill_parameters(const EncoderSettings& settings, const GstVideoInfo& info,
                     const StreamLimits& limits, x264_param_t& parameters) {
  apply_settings(settings, parameters);
  describe_picture(info, parameters);
  if (settings.key_int_max.value_or(0) > 0)
    parameters.i_keyint_max = settings.key_int_max.value_or(0);
  parameters.analyse.b_psnr = 0;

  enable_quant_offsets(settings.pass, parameters);
  parameters.rc.i_rc_method = settings.pass == Pass::kQual ? X264_RC_CRF : X264_RC_ABR;
  apply_rate(settings.rate, limits, parameters);
  apply_limits(limits, parameters);
  parameters.i_level_idc = settings.level_idc.value_or(parameters.i_level_idc);
}

}  // namespace saliency::gst
