// SPDX-License-Identifier: LGPL-2.1-or-later

/**
 * SECTION:element-saliencyx264enc
 *
 * Encodes H.264 with libx264, spending more bits where the frame's attention map says that people
 * look. It stands in for x264enc.
 *
 * |[
 * gst-launch-1.0 filesrc location=clip.mp4 ! decodebin ! lcksvdsaliency \
 *     ! saliencyx264enc pass=qual quantizer=28 ! mp4mux ! filesink location=out.mp4
 * ]|
 */
#include <gst/video/gstvideoencoder.h>

#include <atomic>

#include "common/map_meta.h"
#include "common/properties.h"
#include "core/error.h"
#include "importance/qp_offsets.h"
#include "video/frame_clock.h"
#include "video/video.h"
#include "x264/encoder.h"

namespace saliency::gst {
namespace {

constexpr std::array<GFlagsValue, 4> kTunings{{{1, "Still image", "stillimage"},
                                               {2, "Fast decoding", "fastdecode"},
                                               {4, "Zero latency", "zerolatency"},
                                               {}}};

struct ReleaseCodec {
  void operator()(GstVideoCodecFrame* frame) const { gst_video_codec_frame_unref(frame); }
  void operator()(GstVideoCodecState* state) const { gst_video_codec_state_unref(state); }
};
using CodecFrame = std::unique_ptr<GstVideoCodecFrame, ReleaseCodec>;
using CodecState = std::unique_ptr<GstVideoCodecState, ReleaseCodec>;

class X264Element : public Element {
 public:
  using Parent = GstVideoEncoder;
  using ParentClass = GstVideoEncoderClass;
  static constexpr const char* kName = "saliencyx264enc";
  static constexpr const char* kTypeName = "GstSaliencyX264Enc";
  static GType parent_type() { return GST_TYPE_VIDEO_ENCODER; }
  static void class_init(GstVideoEncoderClass* klass);

  explicit X264Element(GstVideoEncoder* base) : Element(base), base_(base) {}

 private:
  using Count = std::atomic<std::optional<int>>;

  static void install(GstVideoEncoderClass* klass);

  static GstVideoEncoderClass& base_class() {
    return *GST_VIDEO_ENCODER_CLASS(g_type_class_peek(parent_type()));
  }

  // A count that the preset and the options decide unless it is set. What they decide is what it
  // reads as, so that setting every property to its own value, as GstPreset does, changes nothing.
  static Property implied(Count X264Element::* member, GParamSpec* spec,
                          int ImpliedCounts::* decided = nullptr) {
    return {spec,
            [=](const Element& element, GValue* value) {
              const auto& self = static_cast<const X264Element&>(element);
              const auto counts =
                  decided != nullptr ? implied_counts(self.settings()) : std::nullopt;
              to_value(counts ? (*counts).*decided : (self.*member).load().value_or(0), value);
            },
            [member](Element& element, const GValue* value) {
              static_cast<X264Element&>(element).*member = from_value<int>(value);
            }};
  }

  RateSettings rate() const { return {quantizer_, bitrate_, buffer_ms_}; }

  EncoderSettings settings() const {
    std::string tunings;
    for (const GFlagsValue& tuning : kTunings) {
      if ((tune_ & tuning.value) != 0)
        tunings += fmt::format("{}{}", tunings.empty() ? "" : ",", tuning.value_nick);
    }
    return {pass_, rate(), preset_, tunings, options_.str(), key_interval_, bframes_, threads_};
  }

  std::string summary() const {
    return fmt::format(
        "pass={} quantizer={} bitrate={} vbv-buf-capacity={} speed-preset={} "
        "option-string={}",
        static_cast<int>(pass_.load()), quantizer_.load(), bitrate_.load(), buffer_ms_.load(),
        preset_.load(), options_.str());
  }

  // Returns false after posting an error.
  bool open() {
    const GstVideoInfo& info = input_->info;
    Owned<GstCaps> allowed(gst_pad_get_allowed_caps(base_->srcpad));
    if (!allowed) allowed.reset(gst_pad_get_pad_template_caps(base_->srcpad));
    try {
      StreamLimits limits = choose_limits(allowed.get(), GST_VIDEO_INFO_FORMAT(&info));
      // A sink that takes anything, such as a file, has nowhere to put the headers that avc needs.
      limits.byte_stream |=
          gst_caps_is_any(Owned<GstCaps>(gst_pad_peer_query_caps(base_->srcpad, nullptr)).get()) !=
          FALSE;
      encoder_.emplace(settings_, info, limits);
      settings_.level_idc = encoder_->level_idc();
      const auto [sps, pps] = encoder_->parameter_sets();
      const CodecState output(gst_video_encoder_set_output_state(
          base_, output_caps(limits, allowed.get(), sps, pps, info).release(), input_.get()));
    } catch (const Error& error) {
      post(GST_MESSAGE_ERROR,
           {GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_SETTINGS, "Could not set up the encoder",
            error.what(), summary()},
           error.where());
      return false;
    }
    held_frames_ = encoder_->most_delayed_frames() + 1;
    frame_bytes_ = info.size;
    const GstClockTime latency = gst_util_uint64_scale_ceil(
        encoder_->most_delayed_frames() * GST_SECOND, info.fps_n > 0 ? info.fps_d : 1,
        info.fps_n > 0 ? info.fps_n : 25);
    gst_video_encoder_set_latency(base_, latency, latency);
    const int bitrate = rate().bitrate * 1000;
    GstTagList* tags = gst_tag_list_new(GST_TAG_ENCODER, "x264", GST_TAG_ENCODER_VERSION,
                                        X264_BUILD, GST_TAG_MAXIMUM_BITRATE, bitrate,
                                        GST_TAG_NOMINAL_BITRATE, bitrate, nullptr);
    gst_video_encoder_merge_tags(base_, tags, GST_TAG_MERGE_REPLACE);
    gst_tag_list_unref(tags);
    GST_INFO_OBJECT(element(), "opened libx264 for %" GST_PTR_FORMAT " with %s; it holds %u frames",
                    input_->caps, summary().c_str(), held_frames_.load());
    last_pts_.reset();
    return true;
  }

  GstFlowReturn emit(Encoder::Packet packet) {
    GstVideoCodecFrame* frame = gst_video_encoder_get_frame(base_, packet.frame_number);
    if (frame == nullptr) throw InputError("libx264 returned a frame that it was not given");
    frame->output_buffer = packet.data.release();
    const bool timed = GST_CLOCK_TIME_IS_VALID(frame->pts) && packet.dts >= 0 &&
                       std::cmp_less_equal(packet.dts, frame->pts);
    frame->dts = timed ? packet.dts : GST_CLOCK_TIME_NONE;
    if (packet.keyframe) GST_VIDEO_CODEC_FRAME_SET_SYNC_POINT(frame);
    return gst_video_encoder_finish_frame(base_, frame);
  }

  // libx264 cannot go on once flushed, so the next frame opens a new encoder.
  GstFlowReturn drain() {
    GstFlowReturn flow = GST_FLOW_OK;
    while (auto packet = encoder_ ? encoder_->flush() : std::nullopt) {
      const GstFlowReturn result = emit(std::move(*packet));
      if (flow == GST_FLOW_OK) flow = result;
    }
    encoder_.reset();
    return flow;
  }

  bool set_format(GstVideoCodecState* state) {
    drain();
    input_.reset(gst_video_codec_state_ref(state));
    settings_ = settings();
    return open();
  }

  // The base class sends a segment with its first frame, which could overtake the B-frames before.
  void begin_segment(GstEvent* event) {
    const GstSegment* next = nullptr;
    gst_event_parse_segment(event, &next);
    GST_VIDEO_ENCODER_STREAM_LOCK(base_);
    const GstSegment& last = base_->input_segment;
    // That does no harm if it still holds them, at all but the same times. Such a segment comes
    // when a demuxer finds, after the first frame, that the sound starts a little earlier.
    constexpr GstClockTimeDiff kSlightShift = 100 * GST_MSECOND;
    const auto origin = [](const GstSegment& segment) {
      return segment.start + segment.offset - segment.base;
    };
    const bool same_clock = next->rate == last.rate && next->start <= last.start &&
                            std::abs(GST_CLOCK_DIFF(origin(*next), origin(last))) < kSlightShift;
    if (last_pts_ && !same_clock) guarded(GST_FLOW_ERROR, [&] { return drain(); });
    GST_VIDEO_ENCODER_STREAM_UNLOCK(base_);
  }

  // libx264 wants times that rise. Jitter, gaps in the timestamps and reverse play must not show.
  int64_t rising_time(GstClockTime pts) {
    const bool follow =
        GST_CLOCK_TIME_IS_VALID(pts) && (!last_pts_ || base_->input_segment.rate > 0);
    const GstVideoInfo& info = input_->info;
    const int64_t period = info.fps_n > 0 ? GST_SECOND * info.fps_d / info.fps_n : GST_SECOND / 25;
    return last_pts_.emplace(
        follow ? std::max<int64_t>(static_cast<int64_t>(pts), last_pts_.value_or(-1) + 1)
               : last_pts_.value_or(0) + period);
  }

  // Without a buffer, before and after, libx264 takes no new bitrate.
  bool rate_needs_new_encoder(const RateSettings& wanted) const {
    const RateSettings& now = encoder_ ? encoder_->rate() : settings_.rate;
    return std::min(now.buffer_ms, wanted.buffer_ms) == 0 &&
           (now.buffer_ms != wanted.buffer_ms ||
            (now.bitrate != wanted.bitrate && settings_.pass == Pass::kCbr));
  }

  // Some sources start their clock again without a new segment.
  bool clock_restarted(GstClockTime pts) const {
    return last_pts_ && GST_CLOCK_TIME_IS_VALID(pts) && base_->input_segment.rate > 0 &&
           std::cmp_less(pts + GST_SECOND, *last_pts_);
  }

  GstFlowReturn encode(const CodecFrame& frame) {
    const FrameTimer timer(*this, frame->input_buffer);
    // The base class adds its offset even to a missing time.
    if (!GST_BUFFER_PTS_IS_VALID(frame->input_buffer)) frame->pts = GST_CLOCK_TIME_NONE;
    follow_controllers(base_->input_segment, GST_BUFFER_PTS(frame->input_buffer));
    const RateSettings wanted = rate();
    const bool new_rate = rate_needs_new_encoder(wanted);
    if (new_rate) settings_.rate = {settings_.rate.quantizer, wanted.bitrate, wanted.buffer_ms};
    if (new_rate || clock_restarted(frame->pts)) {
      if (const GstFlowReturn flow = drain(); flow != GST_FLOW_OK) return flow;
    }
    if (!encoder_ && !open()) return GST_FLOW_ERROR;
    try {
      encoder_->change_rate(wanted);
    } catch (const Error& error) {
      post(GST_MESSAGE_WARNING,
           {GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_SETTINGS,
            "Could not change the rate, so the old one stays", error.what(), summary()},
           error.where());
    }

    const GstVideoInfo& info = input_->info;
    const Rect whole{0, 0, info.width, info.height};
    const double strength = strength_;
    const Tick tick = clock_.tick(GST_BUFFER_PTS(frame->input_buffer));
    const auto [map, step] =
        strength > 0 ? maps_.read(frame->input_buffer, whole, tick) : MapReader::Reading{};
    const auto offsets = offsets_.update(map, whole.size(), strength, step);
    auto packet =
        encoder_->encode(VideoMapping(frame->input_buffer, info, GST_MAP_READ).video(),
                         static_cast<int>(frame->system_frame_number), rising_time(frame->pts),
                         GST_VIDEO_CODEC_FRAME_IS_FORCE_KEYFRAME(frame), offsets);
    return packet ? emit(std::move(*packet)) : GST_FLOW_OK;
  }

  std::atomic<double> strength_;
  std::atomic<Pass> pass_;
  std::atomic<int> quantizer_;
  std::atomic<int> bitrate_;
  std::atomic<int> buffer_ms_;
  std::atomic<int> preset_;
  std::atomic<int> tune_;
  Count key_interval_;
  Count bframes_;
  Count threads_;
  Text options_;

  GstVideoEncoder* base_;
  std::atomic<guint> held_frames_ = 0;
  std::atomic<gsize> frame_bytes_ = 0;
  // The base class's stream lock guards these.
  CodecState input_;
  // Fixed with the caps, so that an encoder that is opened again gives the same headers.
  EncoderSettings settings_;
  std::optional<Encoder> encoder_;
  std::optional<int64_t> last_pts_;
  FrameClock clock_;
  MapReader maps_{*this, "it is encoded evenly"};
  QpOffsets offsets_;
};

void X264Element::install(GstVideoEncoderClass* klass) {
  const GType passes =
      enum_type("GstSaliencyX264EncPass",
                {{0, "Constant bitrate", "cbr"},
                 {4, "Constant quantiser (refused: attention cannot take effect)", "quant"},
                 {5, "Constant quality", "qual"},
                 {17, "First of several passes (refused)", "pass1"},
                 {18, "Second of several passes (refused)", "pass2"},
                 {19, "Third of several passes (refused)", "pass3"}});
  std::vector<GEnumValue> presets{{0, "No preset", "None"}};
  for (const char* const* name = x264_preset_names; *name != nullptr; ++name)
    presets.push_back({static_cast<int>(presets.size()), *name, *name});
  const EncoderSettings usual;
  install_properties(
      klass,
      {field(&X264Element::strength_,
             g_param_spec_double("strength", "Strength",
                                 "How strongly bits follow attention; 0 encodes as x264enc does", 0,
                                 3, 1, kControllable)),
       field(&X264Element::pass_,
             g_param_spec_enum("pass", "Rate control", "How the rate is controlled", passes, 0,
                               kAtStart)),
       field(
           &X264Element::quantizer_,
           g_param_spec_uint("quantizer", "Quantizer", "The quality of pass=qual; lower is better",
                             0, 50, usual.rate.quantizer, kLive)),
       field(&X264Element::bitrate_,
             g_param_spec_uint("bitrate", "Bitrate",
                               "The bitrate in kbit/s; with pass=qual, its ceiling", 1, 2000 * 1024,
                               usual.rate.bitrate, kLive)),
       field(&X264Element::buffer_ms_,
             g_param_spec_uint("vbv-buf-capacity", "VBV buffer size",
                               "The size of the rate-control buffer in milliseconds", 0, 10000,
                               usual.rate.buffer_ms, kLive)),
       field(&X264Element::preset_,
             g_param_spec_enum("speed-preset", "Speed preset", "The trade of speed for quality",
                               enum_type("GstSaliencyX264EncPreset", presets), usual.preset,
                               kAtStart)),
       field(&X264Element::tune_,
             g_param_spec_flags("tune", "Tuning", "Tunings of the preset",
                                g_flags_register_static("GstSaliencyX264EncTune", kTunings.data()),
                                0, kAtStart)),
       implied(&X264Element::key_interval_,
               g_param_spec_uint("key-int-max", "Key-frame interval",
                                 "The most frames from one key frame to the next; 0 is ten seconds",
                                 0, G_MAXINT, 0, kAtStart)),
       implied(
           &X264Element::bframes_,
           g_param_spec_uint("bframes", "B-frames",
                             "The most B-frames in a row; unless this is set, the preset decides",
                             0, 16, 0, kAtStart),
           &ImpliedCounts::bframes),
       implied(&X264Element::threads_,
               g_param_spec_uint("threads", "Threads", "libx264's threads; 0 picks a number", 0,
                                 G_MAXINT, 0, kAtStart),
               &ImpliedCounts::threads),
       field(&X264Element::options_,
             g_param_spec_string("option-string", "Option string",
                                 "More of libx264's options, as key=value:key=value; the other "
                                 "properties override them",
                                 "", kAtStart))});
}

void X264Element::class_init(GstVideoEncoderClass* klass) {
  describe(klass, "Saliency H.264 encoder", "Codec/Encoder/Video",
           "Encodes H.264 with libx264, spending bits where people look");
  g_autofree char* raw = gst_caps_to_string(input_caps(nullptr).get());
  add_pad_template(klass, "sink", GST_PAD_SINK, raw);
  add_pad_template(klass, "src", GST_PAD_SRC, h264_caps());
  install(klass);

  klass->start = [](GstVideoEncoder* object) -> gboolean {
    // As in x264enc, time starts late enough for the first frames' DTS not to be negative.
    gst_video_encoder_set_min_pts(object, GST_SECOND * 60 * 60 * 1000);
    self<X264Element>(object).maps_.reset();
    self<X264Element>(object).clock_ = {};
    return TRUE;
  };
  klass->flush = [](GstVideoEncoder* object) -> gboolean {
    self<X264Element>(object).encoder_.reset();
    return TRUE;
  };
  klass->stop = [](GstVideoEncoder* object) -> gboolean {
    self<X264Element>(object).encoder_.reset();
    self<X264Element>(object).input_.reset();
    return TRUE;
  };
  klass->set_format = [](GstVideoEncoder* object, GstVideoCodecState* state) -> gboolean {
    auto& element = self<X264Element>(object);
    return element.guarded(false, [&] { return element.set_format(state); });
  };
  klass->handle_frame = [](GstVideoEncoder* object, GstVideoCodecFrame* frame) {
    auto& element = self<X264Element>(object);
    return element.guarded(GST_FLOW_ERROR, [&] { return element.encode(CodecFrame(frame)); });
  };
  klass->finish = [](GstVideoEncoder* object) {
    auto& element = self<X264Element>(object);
    return element.guarded(GST_FLOW_ERROR, [&] { return element.drain(); });
  };
  klass->sink_event = [](GstVideoEncoder* object, GstEvent* event) {
    auto& element = self<X264Element>(object);
    if (is_serialised(event)) element.clock_.follow(event);
    if (GST_EVENT_TYPE(event) == GST_EVENT_SEGMENT) element.begin_segment(event);
    return base_class().sink_event(object, event);
  };
  klass->getcaps = [](GstVideoEncoder* object, GstCaps* filter) {
    const Owned<GstCaps> allowed(gst_pad_get_allowed_caps(object->srcpad));
    return gst_video_encoder_proxy_getcaps(object, input_caps(allowed.get()).get(), filter);
  };
  klass->propose_allocation = [](GstVideoEncoder* object, GstQuery* query) {
    // Each input buffer is held until its packet comes out.
    const auto& element = self<X264Element>(object);
    if (element.held_frames_ > 0)
      gst_query_add_allocation_pool(query, nullptr, element.frame_bytes_, element.held_frames_, 0);
    gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);
    return base_class().propose_allocation(object, query);
  };
}

gboolean plugin_init(GstPlugin* plugin) {
  gst_saliency_meta_get_info();
  return register_element<X264Element>(plugin);
}

}  // namespace
}  // namespace saliency::gst

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, saliencyx264,
                  "H.264 encoding that spends bits where people look", saliency::gst::plugin_init,
                  SALIENCY_VERSION, "GPL", PACKAGE, "Unknown package origin")
