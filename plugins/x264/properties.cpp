// SPDX-License-Identifier: LGPL-2.1-or-later

#include "x264/properties.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <array>

#include "common/properties.h"
#include "core/error.h"

namespace saliency::gst {
namespace {

constexpr std::array<GFlagsValue, 4> kTunings{{{1, "Still image", "stillimage"},
                                               {2, "Fast decoding", "fastdecode"},
                                               {4, "Zero latency", "zerolatency"},
                                               {}}};
constexpr std::array<const char*, 6> kPsyTunings{"film", "animation", "grain", "psnr", "ssim"};
constexpr std::array<GFlagsValue, 6> kPartitions{{{X264_ANALYSE_I4x4, "i4x4", "i4x4"},
                                                  {X264_ANALYSE_I8x8, "i8x8", "i8x8"},
                                                  {X264_ANALYSE_PSUB16x16, "p8x8", "p8x8"},
                                                  {X264_ANALYSE_PSUB8x8, "p4x4", "p4x4"},
                                                  {X264_ANALYSE_BSUB16x16, "b8x8", "b8x8"},
                                                  {}}};
constexpr int kMediumPreset = 6;

// A property that is one of libx264's parameters.
struct Knob {
  GParamSpec* spec;
  std::function<double(x264_param_t&)> read;
  std::function<void(x264_param_t&, double)> write;
};

// `address` gives the place of the parameter.
template <typename Address>
Knob knob(GParamSpec* spec, Address address) {
  return {spec, [address](x264_param_t& parameters) { return *address(parameters); },
          [address](x264_param_t& parameters, double value) {
            auto& parameter = *address(parameters);
            parameter = static_cast<std::decay_t<decltype(parameter)>>(value);
          }};
}

const std::vector<Knob>& knobs() {
  static const std::vector<Knob> table{
      knob(g_param_spec_boolean("sliced-threads", "Sliced threads",
                                "Threads share each frame, for less delay and more bits", FALSE,
                                kAtStart),
           [](auto& p) { return &p.b_sliced_threads; }),
      knob(g_param_spec_uint("threads", "Threads", "libx264's threads; 0 picks a number", 0,
                             G_MAXINT, 0, kAtStart),
           [](auto& p) { return &p.i_threads; }),
      knob(g_param_spec_int("sync-lookahead", "Threaded look-ahead",
                            "Frames that buffer the look-ahead's thread; -1 picks a number", -1,
                            250, -1, kAtStart),
           [](auto& p) { return &p.i_sync_lookahead; }),
      knob(g_param_spec_int("rc-lookahead", "Rate control look-ahead",
                            "Frames that are looked at to choose frame types and rates", 0, 250, 40,
                            kAtStart),
           [](auto& p) { return &p.rc.i_lookahead; }),
      knob(g_param_spec_boolean("mb-tree", "Macroblock tree",
                                "Spend bits on blocks that later frames refer to", TRUE, kAtStart),
           [](auto& p) { return &p.rc.b_mb_tree; }),
      knob(g_param_spec_uint("qp-min", "Least quantiser", "The finest quantiser", 0, 63, 10,
                             kAtStart),
           [](auto& p) { return &p.rc.i_qp_min; }),
      knob(g_param_spec_uint("qp-max", "Greatest quantiser", "The coarsest quantiser", 0, 63, 51,
                             kAtStart),
           [](auto& p) { return &p.rc.i_qp_max; }),
      knob(g_param_spec_uint("qp-step", "Quantiser step",
                             "The most that the quantiser changes between frames", 0, 63, 4,
                             kAtStart),
           [](auto& p) { return &p.rc.i_qp_step; }),
      knob(g_param_spec_float("ip-factor", "I to P factor",
                              "The step size of P-frames over that of I-frames", 0, 2, 1.4F,
                              kAtStart),
           [](auto& p) { return &p.rc.f_ip_factor; }),
      knob(g_param_spec_float("pb-factor", "P to B factor",
                              "The step size of B-frames over that of P-frames", 0, 2, 1.3F,
                              kAtStart),
           [](auto& p) { return &p.rc.f_pb_factor; }),
      knob(g_param_spec_uint("bframes", "B-frames", "The most B-frames in a row", 0, 16, 0,
                             kAtStart),
           [](auto& p) { return &p.i_bframe; }),
      knob(g_param_spec_boolean("b-adapt", "Adaptive B-frames",
                                "Choose the number of B-frames by the content", TRUE, kAtStart),
           [](auto& p) { return &p.i_bframe_adaptive; }),
      knob(g_param_spec_boolean("b-pyramid", "B-pyramid", "Keep some B-frames as references", FALSE,
                                kAtStart),
           [](auto& p) { return &p.i_bframe_pyramid; }),
      knob(g_param_spec_boolean("weightb", "Weighted B-frames",
                                "Weight the two predictions of a B-frame", FALSE, kAtStart),
           [](auto& p) { return &p.analyse.b_weighted_bipred; }),
      knob(g_param_spec_uint("ref", "Reference frames",
                             "The frames that a block may be predicted from", 1, 16, 3, kAtStart),
           [](auto& p) { return &p.i_frame_reference; }),
      knob(g_param_spec_boolean("intra-refresh", "Intra refresh",
                                "Refresh a moving column of blocks in place of key frames", FALSE,
                                kAtStart),
           [](auto& p) { return &p.b_intra_refresh; }),
      knob(g_param_spec_enum("me", "Motion search", "How motion is searched for in whole pixels",
                             numbered_type("GstSaliencyX264EncMe", x264_motion_est_names),
                             X264_ME_HEX, kAtStart),
           [](auto& p) { return &p.analyse.i_me_method; }),
      knob(g_param_spec_uint("subme", "Subpixel search",
                             "The effort spent on fine motion and on modes", 1, 10, 1, kAtStart),
           [](auto& p) { return &p.analyse.i_subpel_refine; }),
      knob(g_param_spec_flags(
               "analyse", "Partitions", "The partitions to consider; with none, the preset decides",
               g_flags_register_static("GstSaliencyX264EncAnalyse", kPartitions.data()), 0,
               kAtStart),
           [](auto& p) { return &p.analyse.inter; }),
      knob(g_param_spec_boolean("dct8x8", "8x8 transform",
                                "Choose between transforms of 4x4 and 8x8", FALSE, kAtStart),
           [](auto& p) { return &p.analyse.b_transform_8x8; }),
      knob(g_param_spec_boolean("trellis", "Trellis",
                                "Search for the cheapest rounding of coefficients", TRUE, kAtStart),
           [](auto& p) { return &p.analyse.i_trellis; }),
      knob(g_param_spec_boolean("cabac", "CABAC", "Use arithmetic coding", TRUE, kAtStart),
           [](auto& p) { return &p.b_cabac; }),
      knob(g_param_spec_uint("noise-reduction", "Noise reduction",
                             "The strength of libx264's noise filter", 0, 100000, 0, kAtStart),
           [](auto& p) { return &p.analyse.i_noise_reduction; }),
      knob(g_param_spec_boolean("aud", "Delimiters",
                                "Start each frame with an access unit delimiter", TRUE, kAtStart),
           [](auto& p) { return &p.b_aud; }),
      knob(g_param_spec_uint("sps-id", "Parameter set ID",
                             "The number of the sequence and picture parameter sets", 0, 31, 0,
                             kAtStart),
           [](auto& p) { return &p.i_sps_id; }),
      knob(g_param_spec_enum("nal-hrd", "Reference decoder",
                             "Describe the decoder's buffer in the stream; cbr also pads it",
                             numbered_type("GstSaliencyX264EncNalHrd", x264_nal_hrd_names), 0,
                             kAtStart),
           [](auto& p) { return &p.i_nal_hrd; }),
  };
  return table;
}

std::string tunings_of(const Settings& settings) {
  std::vector<const char*> names;
  for (const GFlagsValue& tuning : kTunings) {
    if ((settings.integer("tune") & tuning.value) != 0) names.push_back(tuning.value_nick);
  }
  if (const int psy = settings.integer("psy-tune"); psy > 0) names.push_back(kPsyTunings[psy - 1]);
  return fmt::to_string(fmt::join(names, ","));
}

void apply_knob(const Knob& knob, const Settings& settings, x264_param_t& parameters) {
  const double value = settings.number(knob.spec->name);
  if (value != 0 || !G_IS_PARAM_SPEC_FLAGS(knob.spec)) knob.write(parameters, value);
}

void apply_option(const Option& option, x264_param_t& parameters) {
  const int result = x264_param_parse(&parameters, option.name.c_str(), option.value_or_null());
  if (result == X264_PARAM_BAD_NAME)
    throw InputError("option-string: libx264 has no option \"{}\"", option.name);
  if (result != 0) {
    throw InputError("option-string: \"{}={}\" has a value that libx264 does not take", option.name,
                     option.value.value_or(""));
  }
}

}  // namespace

std::vector<GParamSpec*> x264_properties() {
  const GType passes = enum_type("GstSaliencyX264EncPass",
                                 {{0, "Constant bitrate", "cbr"},
                                  {4, "Constant quantiser, which needs strength=0", "quant"},
                                  {5, "Constant quality", "qual"},
                                  {17, "First of several passes", "pass1"},
                                  {18, "Last of several passes", "pass2"},
                                  {19, "A pass between the first and the last", "pass3"}});
  // The numbers are H.264's frame_packing_arrangement_type.
  const GType packings =
      enum_type("GstSaliencyX264EncFramePacking", {{-1, "As the caps say", "auto"},
                                                   {0, "Checkerboard", "checkerboard"},
                                                   {1, "Alternate columns", "column-interleaved"},
                                                   {2, "Alternate rows", "row-interleaved"},
                                                   {3, "Side by side", "side-by-side"},
                                                   {4, "Top and bottom", "top-bottom"},
                                                   {5, "Alternate frames", "frame-interleaved"}});
  std::vector<GParamSpec*> specs{
      g_param_spec_enum("pass", "Rate control", "How the rate is controlled", passes, 0, kAtStart),
      g_param_spec_uint("quantizer", "Quantizer",
                        "The quality of pass=qual where people look; lower is better", 0, 50, 21,
                        kLive),
      g_param_spec_uint("bitrate", "Bitrate", "The bitrate in kbit/s; with pass=qual, its ceiling",
                        1, 2000 * 1024, 2048, kLive),
      g_param_spec_uint("vbv-buf-capacity", "VBV buffer size",
                        "The size of the rate-control buffer in milliseconds", 0, 10000, 600,
                        kLive),
      g_param_spec_string("multipass-cache-file", "Statistics file",
                          "Where one pass leaves its statistics for the next", "x264.log",
                          kAtStart),
      g_param_spec_enum(
          "speed-preset", "Speed preset",
          "The trade of speed for quality; it decides the properties that are not set",
          numbered_type("GstSaliencyX264EncPreset", x264_preset_names, "None"), kMediumPreset,
          kAtStart),
      g_param_spec_flags("tune", "Tuning", "Tunings of the preset",
                         g_flags_register_static("GstSaliencyX264EncTune", kTunings.data()), 0,
                         kAtStart),
      g_param_spec_enum("psy-tune", "Psychovisual tuning", "A tuning for a kind of content",
                        numbered_type("GstSaliencyX264EncPsyTune", kPsyTunings.data(), "none"), 0,
                        kAtStart),
      g_param_spec_uint("key-int-max", "Key-frame interval",
                        "The most frames from one key frame to the next; 0 is ten seconds", 0,
                        G_MAXINT, 0, kAtStart),
      g_param_spec_boolean("byte-stream", "Byte stream",
                           "Give a byte stream wherever downstream takes one", FALSE, kAtStart),
      g_param_spec_boolean("insert-vui", "Describe colour", "Put the colorimetry in the stream",
                           TRUE, kAtStart),
      g_param_spec_boolean("interlaced", "Interlaced",
                           "As in x264enc, the caps overrule this either way", FALSE, kAtStart),
      g_param_spec_enum("frame-packing", "Frame packing", "How a frame holds two views", packings,
                        -1, kAtStart),
      g_param_spec_string("option-string", "Option string",
                          "More of libx264's options, as key=value:key=value; the other "
                          "properties override them",
                          "", kAtStart)};
  std::ranges::transform(knobs(), std::back_inserter(specs), &Knob::spec);
  return specs;
}

void apply_properties(const Settings& settings, x264_param_t& parameters) {
  const int preset = settings.integer("speed-preset");
  const std::string tunings = tunings_of(settings);
  if (x264_param_default_preset(&parameters, preset > 0 ? x264_preset_names[preset - 1] : nullptr,
                                tunings.empty() ? nullptr : tunings.c_str()) < 0) {
    throw InputError("libx264 does not take the tuning {}", tunings);
  }
  parameters.b_aud = 1;
  const Option statistics{"stats", settings.text("multipass-cache-file")};
  apply_option(statistics, parameters);
  // Only with neither a preset nor a tuning do the properties' own defaults count.
  if (preset == 0 && tunings.empty()) {
    for (const Knob& knob : knobs()) apply_knob(knob, settings, parameters);
    parameters.analyse.i_weighted_pred = X264_WEIGHTP_NONE;
  }
  for (const Option& option : split_options(settings.text("option-string")))
    apply_option(option, parameters);
  for (const Knob& knob : knobs()) {
    if (settings.is_set(knob.spec->name)) apply_knob(knob, settings, parameters);
  }
  if (settings.is_set("multipass-cache-file")) apply_option(statistics, parameters);
}

std::optional<double> implied_property(std::string_view name, const Settings& settings) {
  const auto found =
      std::ranges::find_if(knobs(), [name](const Knob& knob) { return name == knob.spec->name; });
  if (found == knobs().end()) return {};
  X264Parameters parameters;
  try {
    apply_properties(settings, parameters);
  } catch (const Error&) {
    return {};
  }
  return found->read(parameters);
}

}  // namespace saliency::gst
