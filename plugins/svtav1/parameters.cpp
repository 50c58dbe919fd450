// SPDX-License-Identifier: LGPL-2.1-or-later

#include "svtav1/parameters.h"

#include <array>

#include "common/properties.h"
#include "core/error.h"

namespace saliency::gst {
namespace {

constexpr std::array kRawFormats{GST_VIDEO_FORMAT_I420, GST_VIDEO_FORMAT_I420_10LE};
constexpr std::array<Profile, 1> kProfiles{{{"main", "main", 10}}};
constexpr int kLeastSide = 64;
constexpr Size kMostSize{16384, 8704};
constexpr int kUsualCrf = 35;
constexpr int kMostKilobits = 100000;
// The value of pred-struct, whose name in the header changes from version to version.
constexpr int kLowDelay = 1;

// Goes by the names of SVT-AV1's options, which stay the same while its structure changes.
class Configurer {
 public:
  explicit Configurer(EbSvtAv1EncConfiguration& configuration) : configuration_(configuration) {}

  template <typename Value>
  void set(const std::string& name, const Value& value) const {
    const std::string text = fmt::to_string(value);
    if (svt_av1_enc_parse_parameter(&configuration_, name.c_str(), text.c_str()) != EB_ErrorNone)
      throw InputError("SVT-AV1 does not take the option \"{}={}\"", name, text);
  }

 private:
  EbSvtAv1EncConfiguration& configuration_;
};

void apply_rate(const Settings& settings, const Configurer& to) {
  const int target = settings.integer("target-bitrate");
  const int ceiling = settings.integer("max-bitrate");
  const int crf = settings.integer("crf");
  const int cqp = settings.integer("cqp");
  if (target > 0) {
    if (ceiling != 0 && ceiling != target) {
      throw InputError(
          "SVT-AV1 has no ceiling on a variable bitrate; make max-bitrate 0, or equal to "
          "target-bitrate for a constant one");
    }
    to.set("rc", ceiling == target ? "cbr" : "vbr");
    to.set("tbr", target);
    if (ceiling == target) to.set("buf-sz", settings.integer("maximum-buffer-size"));
    // SVT-AV1 holds a constant bitrate only without delay.
    if (ceiling == target) to.set("pred-struct", kLowDelay);
    to.set("min-qp", settings.integer("min-qp-allowed"));
    to.set("max-qp", settings.integer("max-qp-allowed"));
  } else if (cqp > 0 && (crf <= 0 || crf == kUsualCrf)) {
    if (ceiling != 0)
      throw InputError("max-bitrate is a ceiling on crf, and SVT-AV1 has none on cqp");
    to.set("qp", cqp);
    to.set("aq-mode", 0);
  } else {
    if (crf > 0) to.set("crf", crf);
    to.set("mbr", ceiling);
  }
}

void describe_picture(const GstVideoInfo& info, EbSvtAv1EncConfiguration& configuration) {
  configuration.source_width = info.width;
  configuration.source_height = info.height;
  configuration.encoder_bit_depth = info.finfo->depth[0];
  configuration.frame_rate_numerator = info.fps_n > 0 ? info.fps_n : kAssumedFrameRate;
  configuration.frame_rate_denominator = info.fps_n > 0 ? info.fps_d : 1;
  // AV1 numbers these as ISO/IEC 23091-2 does.
  const GstVideoColorimetry& colour = info.colorimetry;
  configuration.color_primaries =
      static_cast<EbColorPrimaries>(gst_video_color_primaries_to_iso(colour.primaries));
  configuration.transfer_characteristics =
      static_cast<EbTransferCharacteristics>(gst_video_transfer_function_to_iso(colour.transfer));
  configuration.matrix_coefficients =
      static_cast<EbMatrixCoefficients>(gst_video_color_matrix_to_iso(colour.matrix));
  configuration.color_range =
      colour.range == GST_VIDEO_COLOR_RANGE_0_255 ? EB_CR_FULL_RANGE : EB_CR_STUDIO_RANGE;
  if (info.chroma_site == GST_VIDEO_CHROMA_SITE_MPEG2)
    configuration.chroma_sample_position = EB_CSP_VERTICAL;
  if (info.chroma_site == GST_VIDEO_CHROMA_SITE_COSITED)
    configuration.chroma_sample_position = EB_CSP_COLOCATED;
}

void describe_light(const GstCaps* caps, const Configurer& to) {
  if (GstVideoMasteringDisplayInfo display;
      gst_video_mastering_display_info_from_caps(&display, caps)) {
    // GStreamer counts chromaticity in 50,000ths, and light in 10,000ths of a candela a square
    // metre.
    const auto point = [](const GstVideoMasteringDisplayInfoCoordinates& at) {
      return fmt::format("({:.5f},{:.5f})", at.x / 50000.0, at.y / 50000.0);
    };
    const auto& [red, green, blue] = display.display_primaries;
    to.set("mastering-display",
           fmt::format("G{}B{}R{}WP{}L({:.4f},{:.4f})", point(green), point(blue), point(red),
                       point(display.white_point), display.max_display_mastering_luminance / 1e4,
                       display.min_display_mastering_luminance / 1e4));
  }
  if (GstVideoContentLightLevel light; gst_video_content_light_level_from_caps(&light, caps)) {
    to.set("content-light", fmt::format("{},{}", light.max_content_light_level,
                                        light.max_frame_average_light_level));
  }
}

}  // namespace

const CodecFormats& av1_formats() {
  static constexpr CodecFormats kFormats{
      "video/x-av1, stream-format = (string) obu-stream, alignment = (string) tu", kProfiles,
      kRawFormats, kLeastSide, kMostSize};
  return kFormats;
}

std::vector<GParamSpec*> svtav1_properties() {
  const GType refreshes = enum_type(
      "GstSaliencySvtAv1EncIntraRefreshType",
      {{SVT_AV1_FWDKF_REFRESH, "Open GOP", "CRA"}, {SVT_AV1_KF_REFRESH, "Closed GOP", "IDR"}});
  return {
      g_param_spec_uint("preset", "Preset", "The trade of speed for quality; higher is faster", 0,
                        13, 10, kAtStart),
      g_param_spec_int("crf", "Constant rate factor",
                       "The quality where people look; lower is better, and -1 is off", -1, 63,
                       kUsualCrf, kLive),
      g_param_spec_int("cqp", "Constant quantiser",
                       "The quantiser that attention moves, unless crf is changed; -1 is off", -1,
                       63, -1, kLive),
      g_param_spec_uint(
          "target-bitrate", "Target bitrate",
          "The bitrate in kbit/s, which needs strength=0; 0 leaves the rate to crf or cqp", 0,
          kMostKilobits, 0, kLive),
      g_param_spec_uint("max-bitrate", "Maximum bitrate",
                        "A ceiling on crf in kbit/s, or 0 for none; if it equals target-bitrate, "
                        "that is constant",
                        0, kMostKilobits, 0, kLive),
      g_param_spec_uint("min-qp-allowed", "Least quantiser", "The finest quantiser of a bitrate", 0,
                        63, 1, kAtStart),
      g_param_spec_uint("max-qp-allowed", "Greatest quantiser",
                        "The coarsest quantiser of a bitrate", 0, 63, 63, kAtStart),
      g_param_spec_uint("maximum-buffer-size", "Buffer size",
                        "The buffer of a constant bitrate, in milliseconds", 20, 10000, 1000,
                        kAtStart),
      g_param_spec_int("intra-period-length", "Key-frame interval",
                       "The frames between two key frames; -2 is about five seconds, and -1 is "
                       "without end",
                       -2, G_MAXINT, -2, kAtStart),
      g_param_spec_enum("intra-refresh-type", "Kind of key frame",
                        "Whether frames may refer across a key frame", refreshes,
                        SVT_AV1_KF_REFRESH, kAtStart),
      g_param_spec_uint("level-of-parallelism", "Parallelism",
                        "How many threads and buffers to use; 0 picks a level", 0, 6, 0, kAtStart),
      g_param_spec_uint("logical-processors", "Processors",
                        "What SVT-AV1 before 3.0 has in place of level-of-parallelism", 0, G_MAXINT,
                        0, kAtStart),
      g_param_spec_int("target-socket", "Socket",
                       "The processor socket to run on, before SVT-AV1 4.0; -1 is all", -1, 15, -1,
                       kAtStart),
      g_param_spec_string("parameters-string", "Parameters string",
                          "More of SVT-AV1's options, as key=value:key=value; they override the "
                          "other properties",
                          nullptr, kAtStart)};
}

bool is_low_delay(const EbSvtAv1EncConfiguration& configuration) {
  return configuration.pred_structure == kLowDelay;
}

void fill_configuration(const CodecSetup& setup, EbSvtAv1EncConfiguration& configuration) {
  const Settings& settings = setup.settings;
  const Configurer to(configuration);
  to.set("preset", settings.integer("preset"));
  apply_rate(settings, to);
  configuration.intra_period_length = settings.integer("intra-period-length");
  to.set("irefresh-type", settings.integer("intra-refresh-type"));
  to.set("lp", std::max(settings.integer("level-of-parallelism"),
                        settings.integer("logical-processors")));
#if !SVT_AV1_CHECK_VERSION(4, 0, 0)
  configuration.target_socket = settings.integer("target-socket");
#endif
  describe_light(setup.input.caps, to);
  naming("parameters-string", [&] {
    for (const Option& option : split_options(settings.text("parameters-string")))
      to.set(option.name, option.value.value_or("1"));
  });
  describe_picture(setup.input.info, configuration);
  // Without delay, key frames can be asked for anyway. At a variable bitrate they cannot be at all.
  configuration.force_key_frames =
      configuration.rate_control_mode == SVT_AV1_RC_MODE_CQP_OR_CRF && !is_low_delay(configuration);
  if (configuration.max_bit_rate != 0 && is_low_delay(configuration))
    throw InputError("without delay SVT-AV1 would ignore max-bitrate");
  configuration.enable_roi_map = setup.steered;
  if (setup.steered && configuration.rate_control_mode != SVT_AV1_RC_MODE_CQP_OR_CRF) {
    throw InputError(
        "at a target bitrate SVT-AV1 cannot spend bits by attention; use crf with max-bitrate as "
        "its "
        "ceiling, or strength=0");
  }
#if SVT_AV1_CHECK_VERSION(3, 0, 0)
  if (setup.steered && configuration.lossless)
    throw InputError("lossless leaves no bits to spend by attention");
#endif
}

}  // namespace saliency::gst
