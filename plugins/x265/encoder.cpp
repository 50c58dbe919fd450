// SPDX-License-Identifier: LGPL-2.1-or-later

#include "x265/encoder.h"

#include <gst/pbutils/codec-utils.h>

#include "core/error.h"

namespace saliency::gst {
namespace {

// The side of the blocks that libx265 takes offsets for, unless its quantisation groups are
// smaller.
constexpr int kOffsetBlock = 16;

// See QpOffsets::Response. Higher offsets save HEVC no more, and cost more elsewhere.
constexpr float kAnchor = 0.35F;
constexpr float kHighest = 10.5F;

std::span<const uint8_t> bytes_of(const x265_nal& unit) {
  return {unit.payload, unit.sizeBytes};
}

void append(std::span<const uint8_t> bytes, std::vector<uint8_t>& to) {
  to.insert(to.end(), bytes.begin(), bytes.end());
}

// The profile_tier_level structure of a video parameter set, whose last byte is the level.
std::vector<uint8_t> profile_tier_level(const x265_nal& vps) {
  constexpr size_t kStart =
      10;  // After the start code, the unit's header and the set's first fields.
  constexpr size_t kBytes = 12;
  constexpr uint8_t kEscape = 3;  // It follows two zeros, so that they cannot begin a start code.
  std::vector<uint8_t> fields;
  int zeros = 0;
  for (const uint8_t byte : bytes_of(vps).subspan(kStart)) {
    if (zeros < 2 || byte != kEscape) fields.push_back(byte);
    zeros = byte == 0 ? zeros + 1 : 0;
  }
  fields.resize(kBytes);
  return fields;
}

// Before 4.1, libx265 copies the strings of its options into the parameters, and never frees them.
// These are the ones that the element and the tool set.
void free_strings([[maybe_unused]] x265_param& parameters) {
#if X265_BUILD < 214
  for (const char** text : {&parameters.masteringDisplayColorVolume, &parameters.numaPools,
                            &parameters.rc.statFileName})
    g_free(const_cast<char*>(std::exchange(*text, nullptr)));
#endif
}

// The frames that go in before the first packet comes out.
int delay_of(const x265_param& parameters) {
  const int ahead = parameters.lookaheadDepth + parameters.bframes;
  // The look-ahead starts once it is full and has two frames more.
  constexpr int kBeyondFull = 2;
  return (ahead > 0 ? ahead + kBeyondFull : 0) + parameters.frameNumThreads - 1;
}

// Whether a decoder can start at this unit.
bool is_random_access(const x265_nal& unit) {
  return unit.type >= NAL_UNIT_CODED_SLICE_BLA_W_LP && unit.type <= NAL_UNIT_CODED_SLICE_CRA;
}

}  // namespace

X265Codec::X265Codec(const CodecSetup& setup, Origin& origin)
    : api_(*x265_api_get(static_cast<int>(setup.input.info.finfo->depth[0]))),
      parameters_(api_.param_alloc(), api_.param_free),
      handle_(nullptr, api_.encoder_close) {
  if (!parameters_) throw std::bad_alloc();
  x265_param& parameters = *parameters_;
  fill_parameters(setup, api_, parameters);
  const bool has_bitrate = parameters.rc.rateControlMode == X265_RC_ABR;
  const int bitrate = has_bitrate ? parameters.rc.bitrate : 0;
  follows_bitrate_ = has_bitrate && bitrate == setup.settings.integer("bitrate");
  if (setup.resumed && has_bitrate && bitrate < origin.bitrate) {
    // The stream's level_idc is thirty times the level, and libx265's is ten times.
    parameters.levelIdc = origin.level_idc / 3;
  } else {
    origin.bitrate = bitrate;
  }
  handle_.reset(api_.encoder_open(&parameters));
  free_strings(parameters);
  if (!handle_) throw InputError("libx265 refuses the settings; with log-level=error it says why");
  // These are as libx265 has adjusted them, with the frame padded to whole coding units.
  api_.encoder_parameters(handle_.get(), &parameters);
  free_strings(parameters);

  traits_ = {.library = "x265",
             .version = X265_BUILD,
             .kilobits_a_second = bitrate,
             .delay = delay_of(parameters),
             .takes_offsets =
                 parameters.rc.aqMode != X265_AQ_NONE && obstacle_to_offsets(parameters) == nullptr,
             .response = {.masking = static_cast<float>(parameters.rc.aqStrength),
                          .anchor = kAnchor,
                          .highest = kHighest},
             .is_a_pass = parameters.rc.bStatRead != 0 || parameters.rc.bStatWrite != 0};
  read_headers(setup, origin);
}

void X265Codec::read_headers(const CodecSetup& setup, Origin& origin) {
  x265_nal* units = nullptr;
  uint32_t count = 0;
  if (api_.encoder_headers(handle_.get(), &units, &count) < 0)
    throw InputError("libx265 gives no headers");
  traits_.caps.reset(gst_caps_from_string(h265_formats().coded));
  for (const x265_nal& unit : std::span(units, count)) {
    if (unit.type == NAL_UNIT_VPS) {
      const std::vector<uint8_t> fields = profile_tier_level(unit);
      gst_codec_utils_h265_caps_set_level_tier_and_profile(traits_.caps.get(), fields.data(),
                                                           fields.size());
      origin.level_idc = fields.back();
    }
    // With repeat-headers, libx265 puts them before each key frame itself.
    if (parameters_->bRepeatHeaders != 0) continue;
    append(bytes_of(unit), first_headers_);
    if (unit.type >= NAL_UNIT_VPS && unit.type <= NAL_UNIT_PPS)
      append(bytes_of(unit), parameter_sets_);
  }
  setup.choice.label(traits_.caps.get());
}

// libx265's own change of rate would go on making up for what it has spent at the old one.
bool X265Codec::change_rate(const Settings& settings) {
  return !follows_bitrate_ || settings.integer("bitrate") == parameters_->rc.bitrate;
}

bool X265Codec::run(x265_picture* picture, const Output& output) {
  x265_nal* units = nullptr;
  uint32_t count = 0;
  x265_picture out;
  api_.picture_init(parameters_.get(), &out);
#if X265_BUILD >= 210 && X265_BUILD < 213
  // These builds take one picture for each layer.
  std::array<x265_picture*, MAX_SCALABLE_LAYERS> layers{&out};
  const int result = api_.encoder_encode(handle_.get(), &units, &count, picture, layers.data());
#else
  const int result = api_.encoder_encode(handle_.get(), &units, &count, picture, &out);
#endif
  if (result < 0) throw InputError("libx265 failed; with log-level=error it says why");
  if (result == 0) return false;

  const int number = GPOINTER_TO_INT(out.userData);
  std::vector<uint8_t> headers = std::exchange(first_headers_, {});
  if (std::erase(requested_keys_, number) > 0 && headers.empty()) headers = parameter_sets_;
  std::vector<uint8_t> bytes;
  bool key = false;
  for (const x265_nal& unit : std::span(units, count)) {
    if (unit.type != NAL_UNIT_ACCESS_UNIT_DELIMITER) append(std::exchange(headers, {}), bytes);
    append(bytes_of(unit), bytes);
    key |= is_random_access(unit);
  }
  output(
      {Owned<GstBuffer>(gst_buffer_new_memdup(bytes.data(), bytes.size())), number, out.dts, key});
  return true;
}

void X265Codec::encode(const Picture& given, const Output& output) {
  x265_picture picture;
  api_.picture_init(parameters_.get(), &picture);
  for (guint plane = 0; plane < GST_VIDEO_FRAME_N_PLANES(&given.frame); ++plane) {
    picture.planes[plane] = given.frame.data[plane];
    picture.stride[plane] = given.frame.info.stride[plane];
  }
  picture.pts = given.pts;
  picture.userData = GINT_TO_POINTER(given.number);
  if (given.key) {
    picture.sliceType = X265_TYPE_IDR;
    requested_keys_.push_back(given.number);
  }

  // A quantisation group has one quantiser, from the mean of its offsets. Pooling them here keeps
  // the shield on a group that text only crosses.
  const auto group = static_cast<int>(parameters_->rc.qgSize);
  given.grid.pool(std::max(group, given.grid.side), groups_);
  // So does a coding unit, which may be as large as a whole tree unit.
  given.grid.pool(static_cast<int>(parameters_->maxCUSize), tree_units_);
  groups_.borrow_shields(tree_units_);
  // libx265 copies as many offsets as whole blocks would have, but walks rows that end with the
  // frame.
  const int cell = std::min(group, kOffsetBlock);
  const Size padded{parameters_->sourceWidth, parameters_->sourceHeight};
  offsets_.resize(blocks_over(padded, kOffsetBlock).area() * (kOffsetBlock / cell) *
                  (kOffsetBlock / cell));
  groups_.lay_out(cell, blocks_over(padded, cell).width, offsets_);
  // It makes room for offsets only in the frames that first came with some, so all frames do.
  picture.quantOffsets = offsets_.data();
  run(&picture, output);
}

void X265Codec::finish(const Output& output) {
  for (bool more = true; more;) more = run(nullptr, output);
}

}  // namespace saliency::gst
