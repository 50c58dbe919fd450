// SPDX-License-Identifier: LGPL-2.1-or-later

#include "x265/parameters.h"

#include <array>

#include "common/properties.h"
#include "core/error.h"

namespace saliency::gst {
namespace {

constexpr std::array kRawFormats{
    GST_VIDEO_FORMAT_I420,      GST_VIDEO_FORMAT_Y42B,      GST_VIDEO_FORMAT_Y444,
    GST_VIDEO_FORMAT_I420_10LE, GST_VIDEO_FORMAT_I422_10LE, GST_VIDEO_FORMAT_Y444_10LE,
    GST_VIDEO_FORMAT_I420_12LE, GST_VIDEO_FORMAT_I422_12LE, GST_VIDEO_FORMAT_Y444_12LE};

// The most widely played first, and those without motion last.
constexpr std::array<Profile, 18> kProfiles{
    {{"main", "main"},
     {"main-10", "main10", 10},
     {"main-12", "main12", 12},
     {"main-422-10", "main422-10", 10, Chroma::k422},
     {"main-422-12", "main422-12", 12, Chroma::k422},
     {"main-444", "main444-8", 8, Chroma::k444},
     {"main-444-10", "main444-10", 10, Chroma::k444},
     {"main-444-12", "main444-12", 12, Chroma::k444},
     {"main-intra", "main-intra"},
     {"main-10-intra", "main10-intra", 10},
     {"main-12-intra", "main12-intra", 12},
     {"main-422-10-intra", "main422-10-intra", 10, Chroma::k422},
     {"main-422-12-intra", "main422-12-intra", 12, Chroma::k422},
     {"main-444-intra", "main444-intra", 8, Chroma::k444},
     {"main-444-10-intra", "main444-10-intra", 10, Chroma::k444},
     {"main-444-12-intra", "main444-12-intra", 12, Chroma::k444},
     {"main-still-picture", "mainstillpicture"},
     {"main-444-still-picture", "main444-stillpicture", 8, Chroma::k444}}};

// The sides of a coding tree unit, which may not exceed the frame's.
constexpr uint32_t kLeastTreeUnit = 16;
constexpr int kMediumPreset = 6;
constexpr int kSsimTuning = 2;
// Enough to turn adaptive quantisation on, and too little to change a quantiser.
constexpr double kNegligibleAqStrength = 1e-6;

// An entry of one of libx265's lists of names, counted from 1; null for 0.
const char* named(const char* const* names, int number) {
  return number > 0 ? names[number - 1] : nullptr;
}

void apply_option(const Option& option, const x265_api& api, x265_param& parameters) {
  const int result = api.param_parse(&parameters, option.name.c_str(), option.value_or_null());
  if (result == X265_PARAM_BAD_NAME)
    throw InputError("option-string: libx265 has no option \"{}\"", option.name);
  if (result != 0) {
    throw InputError("option-string: \"{}={}\" has a value that libx265 does not take", option.name,
                     option.value.value_or(""));
  }
}

void describe_picture(const GstVideoInfo& info, x265_param& parameters) {
  // libx265 numbers its colour spaces as chroma_format_idc does.
  parameters.internalCsp = static_cast<int>(chroma_of(*info.finfo));
  parameters.sourceWidth = info.width;
  parameters.sourceHeight = info.height;
  while (parameters.maxCUSize > kLeastTreeUnit &&
         std::cmp_greater(parameters.maxCUSize, std::min(info.width, info.height)))
    parameters.maxCUSize /= 2;
  parameters.fpsNum = info.fps_n > 0 ? info.fps_n : kAssumedFrameRate;
  parameters.fpsDenom = info.fps_n > 0 ? info.fps_d : 1;

  auto& vui = parameters.vui;
  vui.aspectRatioIdc = X265_EXTENDED_SAR;
  vui.sarWidth = info.par_n;
  vui.sarHeight = info.par_d;
  const GstVideoColorimetry& colour = info.colorimetry;
  vui.bEnableVideoSignalTypePresentFlag = vui.bEnableColorDescriptionPresentFlag = 1;
  vui.bEnableVideoFullRangeFlag = colour.range == GST_VIDEO_COLOR_RANGE_0_255;
  vui.colorPrimaries = static_cast<int>(gst_video_color_primaries_to_iso(colour.primaries));
  vui.transferCharacteristics =
      static_cast<int>(gst_video_transfer_function_to_iso(colour.transfer));
  vui.matrixCoeffs = static_cast<int>(gst_video_color_matrix_to_iso(colour.matrix));
}

void describe_light(const GstCaps* caps, const x265_api& api, x265_param& parameters) {
  if (GstVideoMasteringDisplayInfo display;
      gst_video_mastering_display_info_from_caps(&display, caps)) {
    const auto& [red, green, blue] = display.display_primaries;
    apply_option({"master-display",
                  fmt::format("G({},{})B({},{})R({},{})WP({},{})L({},{})", green.x, green.y, blue.x,
                              blue.y, red.x, red.y, display.white_point.x, display.white_point.y,
                              display.max_display_mastering_luminance,
                              display.min_display_mastering_luminance)},
                 api, parameters);
  }
  if (GstVideoContentLightLevel light; gst_video_content_light_level_from_caps(&light, caps)) {
    parameters.maxCLL = light.max_content_light_level;
    parameters.maxFALL = light.max_frame_average_light_level;
  }
}

void apply_profile(const Profile& profile, const x265_api& api, x265_param& parameters) {
  if (api.param_apply_profile(&parameters, profile.library_name) < 0)
    throw InputError("the profile {} cannot carry this video with these settings", profile.name);
  const std::string_view name = profile.name;
  if (name.ends_with("-still-picture")) parameters.totalFrames = 1;
  if (name.ends_with("-intra")) parameters.keyframeMax = 1;
}

void enable_offsets(x265_param& parameters) {
  if (const char* obstacle = obstacle_to_offsets(parameters)) throw InputError("{}", obstacle);
  // libx265 applies the offsets only as part of adaptive quantisation, so that must be on.
  if (parameters.rc.aqMode == X265_AQ_NONE || parameters.rc.aqStrength <= 0) {
    parameters.rc.aqMode = X265_AQ_VARIANCE;
    parameters.rc.aqStrength = kNegligibleAqStrength;
  }
}

}  // namespace

const CodecFormats& h265_formats() {
  static const std::vector<GstVideoFormat> raw = [] {
    std::vector<GstVideoFormat> built;
    std::ranges::copy_if(kRawFormats, std::back_inserter(built), [](GstVideoFormat format) {
      return x265_api_get(static_cast<int>(gst_video_format_get_info(format)->depth[0])) != nullptr;
    });
    return built;
  }();
  static const CodecFormats formats{
      "video/x-h265, stream-format = (string) byte-stream, alignment = (string) au", kProfiles, raw,
      kLeastTreeUnit};
  return formats;
}

std::vector<GParamSpec*> x265_properties() {
  const GType log_levels =
      enum_type("GstSaliencyX265EncLogLevel", {{X265_LOG_NONE, "Nothing", "none"},
                                               {X265_LOG_ERROR, "Errors", "error"},
                                               {X265_LOG_WARNING, "Warnings", "warning"},
                                               {X265_LOG_INFO, "Information", "info"},
                                               {X265_LOG_DEBUG, "Debugging", "debug"},
                                               {X265_LOG_FULL, "Everything", "full"}});
  return {
      g_param_spec_uint("bitrate", "Bitrate",
                        "The bitrate in kbit/s, unless option-string has crf or a bitrate", 1,
                        100 * 1024, 2048, kLive),
      g_param_spec_int("qp", "Quantiser",
                       "A constant quantiser, which needs strength=0; -1 for none", -1, 51, -1,
                       kAtStart),
      g_param_spec_int("key-int-max", "Key-frame interval",
                       "The most frames from one key frame to the next; 0 is 250", 0, G_MAXINT, 0,
                       kAtStart),
      g_param_spec_enum("speed-preset", "Speed preset", "The trade of speed for quality",
                        numbered_type("GstSaliencyX265EncPreset", x265_preset_names, "No preset"),
                        kMediumPreset, kAtStart),
      // The first name is spelt as x265enc spells it.
      g_param_spec_enum("tune", "Tuning", "A tuning of the preset",
                        numbered_type("GstSaliencyX265EncTune", x265_tune_names, "No tunning"),
                        kSsimTuning, kAtStart),
      g_param_spec_enum("log-level", "Log level", "What libx265 prints on standard error",
                        log_levels, X265_LOG_NONE, kAtStart),
      g_param_spec_string("option-string", "Option string",
                          "More of libx265's options, as key=value:key=value, such as crf=28; they "
                          "override the other properties",
                          "", kAtStart)};
}

const char* obstacle_to_offsets(const x265_param& parameters) {
  if (parameters.bLossless != 0) return "lossless leaves no bits to spend by attention";
  if (parameters.rc.rateControlMode == X265_RC_CQP || parameters.rc.qpMin >= parameters.rc.qpMax) {
    return "at a constant quantiser libx265 cannot spend bits by attention; use "
           "option-string=crf=28 for constant quality, or strength=0";
  }
  if (parameters.rc.hevcAq != 0) return "with hevc-aq libx265 cannot spend bits by attention";
  return nullptr;
}

void fill_parameters(const CodecSetup& setup, const x265_api& api, x265_param& parameters) {
  const Settings& settings = setup.settings;
  if (api.param_default_preset(&parameters,
                               named(x265_preset_names, settings.integer("speed-preset")),
                               named(x265_tune_names, settings.integer("tune"))) < 0)
    throw InputError("libx265 does not take this speed preset and tuning");
  parameters.logLevel = settings.integer("log-level");
  describe_picture(setup.input.info, parameters);
  describe_light(setup.input.caps, api, parameters);
  if (const int quantiser = settings.integer("qp"); quantiser >= 0) {
    parameters.rc.rateControlMode = X265_RC_CQP;
    parameters.rc.qp = quantiser;
  } else {
    parameters.rc.rateControlMode = X265_RC_ABR;
    parameters.rc.bitrate = settings.integer("bitrate");
  }
  if (const int interval = settings.integer("key-int-max"); interval > 0)
    parameters.keyframeMax = interval;
  for (const Option& option : split_options(settings.text("option-string")))
    apply_option(option, api, parameters);
  apply_profile(setup.choice.profile, api, parameters);
  if (parameters.bEnableFrameDuplication != 0)
    throw InputError("option-string: frame-dup would drop frames that GStreamer waits for");
  if (setup.steered) enable_offsets(parameters);
}

}  // namespace saliency::gst
