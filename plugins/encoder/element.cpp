// SPDX-License-Identifier: LGPL-2.1-or-later

// The encoders' stream: from caps and frames to packets. class.cpp joins it to GObject.
#include "encoder/element.h"

#include "core/error.h"
#include "video/video.h"

namespace saliency::gst {

GstClockTime EncoderElement::frame_period() const {
  const GstVideoInfo& info = input_->info;
  return info.fps_n > 0 ? GST_SECOND * info.fps_d / info.fps_n : GST_SECOND / kAssumedFrameRate;
}

bool EncoderElement::set_format(GstVideoCodecState* state) {
  const bool within_a_pass = codec_ && codec_->traits().is_a_pass && last_pts_;
  if (within_a_pass && !gst_video_info_is_equal(&input_->info, &state->info))
    throw InputError("the format has changed, which an encoding in several passes cannot follow");
  if (within_a_pass) return true;
  drain();
  input_.reset(gst_video_codec_state_ref(state));
  properties_changed_ = false;
  settings_ = properties();
  steering_refused_ = false;
  return open_or_complain(false);
}

void EncoderElement::open(bool resumed, bool steered) {
  Owned<GstCaps> allowed(gst_pad_get_allowed_caps(base_->srcpad));
  if (!allowed) allowed.reset(gst_pad_get_pad_template_caps(base_->srcpad));
  const Owned<GstCaps> peer(gst_pad_peer_query_caps(base_->srcpad, nullptr));
  codec_ = open_codec({.settings = settings_,
                       .input = *input_,
                       .choice = formats_.choose(allowed.get(), *input_->info.finfo),
                       .sink_takes_anything = gst_caps_is_any(peer.get()) != FALSE,
                       .steered = steered,
                       .resumed = resumed});
  last_pts_.reset();
  announce();
}

bool EncoderElement::open_or_complain(bool resumed) {
  try {
    open(resumed, strength_ > 0 && !steering_refused_);
    return true;
  } catch (const Error& error) {
    post(GST_MESSAGE_ERROR,
         {GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_SETTINGS, "Could not set up the encoder",
          error.what(), settings_.summary()},
         error.where());
    return false;
  }
}

void EncoderElement::announce() {
  const Codec::Traits& traits = codec_->traits();
  const CodecState output(
      gst_video_encoder_set_output_state(base_, gst_caps_copy(traits.caps.get()), input_.get()));

  const GstVideoInfo& info = input_->info;
  const GstClockTime latency =
      info.fps_n > 0 ? gst_util_uint64_scale_ceil(traits.delay * GST_SECOND, info.fps_d, info.fps_n)
                     : traits.delay * frame_period();
  gst_video_encoder_set_latency(base_, latency, latency);

  const Owned<GstTagList> tags(gst_tag_list_new(GST_TAG_ENCODER, traits.library,
                                                GST_TAG_ENCODER_VERSION, traits.version, nullptr));
  if (const int bitrate = traits.kilobits_a_second * 1000; bitrate > 0) {
    gst_tag_list_add(tags.get(), GST_TAG_MERGE_REPLACE, GST_TAG_MAXIMUM_BITRATE, bitrate,
                     GST_TAG_NOMINAL_BITRATE, bitrate, nullptr);
  }
  gst_video_encoder_merge_tags(base_, tags.get(), GST_TAG_MERGE_REPLACE);
  GST_INFO_OBJECT(element(), "opened %s for %" GST_PTR_FORMAT " with %s; it holds %d frames",
                  traits.library, input_->caps, settings_.summary().c_str(), traits.delay);
}

// A codec that ends after a frame or two gives later times than its successor starts with. libx265
// then gives times that it has never set.
GstClockTime EncoderElement::decoding_time(int64_t dts, GstClockTime pts) {
  if (!GST_CLOCK_TIME_IS_VALID(pts)) return GST_CLOCK_TIME_NONE;
  const auto latest = static_cast<int64_t>(pts);
  if (dts < 0 || dts > latest) dts = last_dts_.value_or(latest);
  if (last_dts_) dts = std::max(dts, *last_dts_ + 1);
  return dts > latest ? GST_CLOCK_TIME_NONE : last_dts_.emplace(dts);
}

Codec::Output EncoderElement::pushing(GstFlowReturn& flow) {
  return [this, &flow](Codec::Packet packet) {
    if (packet.codec_data) {
      const CodecState known(gst_video_encoder_get_output_state(base_));
      GstCaps* caps = gst_caps_copy(known->caps);
      gst_caps_set_simple(caps, "codec_data", GST_TYPE_BUFFER, packet.codec_data.get(), nullptr);
      const CodecState complete(gst_video_encoder_set_output_state(base_, caps, input_.get()));
    }
    GstVideoCodecFrame* frame = gst_video_encoder_get_frame(base_, packet.number);
    if (frame == nullptr) throw InputError("the library returned a frame that it was not given");
    frame->output_buffer = packet.data.release();
    frame->dts = decoding_time(packet.dts, frame->pts);
    if (packet.key) GST_VIDEO_CODEC_FRAME_SET_SYNC_POINT(frame);
    const GstFlowReturn result = gst_video_encoder_finish_frame(base_, frame);
    if (flow == GST_FLOW_OK) flow = result;
  };
}

// No library can go on once it has been drained, so the next frame opens a new codec.
GstFlowReturn EncoderElement::drain() {
  GstFlowReturn flow = GST_FLOW_OK;
  if (const std::unique_ptr<Codec> codec = std::move(codec_)) codec->finish(pushing(flow));
  return flow;
}

// The base class sends a segment with its first frame, which could overtake the B-frames before.
void EncoderElement::begin_segment(GstEvent* event) {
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
  if (last_pts_ && !same_clock && may_restart()) guarded(GST_FLOW_ERROR, [&] { return drain(); });
  if (!same_clock) last_dts_.reset();
  GST_VIDEO_ENCODER_STREAM_UNLOCK(base_);
}

// The libraries want times that rise. Jitter, gaps in the timestamps and reverse play must not
// show.
int64_t EncoderElement::rising_time(GstClockTime pts) {
  const bool follow = GST_CLOCK_TIME_IS_VALID(pts) && (!last_pts_ || base_->input_segment.rate > 0);
  return last_pts_.emplace(
      follow ? std::max<int64_t>(static_cast<int64_t>(pts), last_pts_.value_or(-1) + 1)
             : last_pts_.value_or(0) + static_cast<int64_t>(frame_period()));
}

// Some sources start their clock again without a new segment.
bool EncoderElement::clock_restarted(GstClockTime pts) const {
  return last_pts_ && GST_CLOCK_TIME_IS_VALID(pts) && base_->input_segment.rate > 0 &&
         std::cmp_less(pts + GST_SECOND, *last_pts_);
}

void EncoderElement::warn_of_refusal(const Error& error, const Settings& wanted) const {
  post(GST_MESSAGE_WARNING,
       {GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_SETTINGS,
        "Could not change the settings, so the old ones stay", error.what(), wanted.summary()},
       error.where());
}

std::optional<Settings> EncoderElement::follow_properties() {
  if (!properties_changed_.exchange(false)) return {};
  Settings wanted = settings_;
  wanted.take_live(properties());
  if (wanted == settings_) return {};
  try {
    if (codec_->traits().is_a_pass) throw InputError("one of several passes keeps its rate");
    if (!codec_->change_rate(wanted)) return wanted;
    settings_ = wanted;
  } catch (const Error& error) {
    warn_of_refusal(error, wanted);
  }
  return {};
}

GstFlowReturn EncoderElement::restart(const Settings& wanted, bool steered) {
  const bool was_steered = codec_->traits().takes_offsets;
  const GstFlowReturn flow = drain();
  const Settings before = std::exchange(settings_, wanted);
  try {
    open(true, steered);
  } catch (const Error& error) {
    warn_of_refusal(error, settings_);
    settings_ = before;
    steering_refused_ = steered && !was_steered;
    open(true, was_steered);
  }
  return flow;
}

GstFlowReturn EncoderElement::encode(const CodecFrame& frame) {
  const FrameTimer timer(*this, frame->input_buffer);
  const GstClockTime pts = GST_BUFFER_PTS(frame->input_buffer);
  // The base class adds its offset even to a missing time.
  if (!GST_CLOCK_TIME_IS_VALID(pts)) frame->pts = GST_CLOCK_TIME_NONE;
  follow_controllers(base_->input_segment, pts);
  const double strength = strength_;
  const bool key = GST_VIDEO_CODEC_FRAME_IS_FORCE_KEYFRAME(frame);

  if (!codec_ && !open_or_complain(true)) return GST_FLOW_ERROR;
  const std::optional<Settings> wanted = follow_properties();
  const bool new_clock = clock_restarted(frame->pts);
  const bool steered = strength > 0 && !steering_refused_;
  const Codec::Traits& traits = codec_->traits();
  GstFlowReturn flow = GST_FLOW_OK;
  if (may_restart() && (wanted || new_clock || (steered && !traits.takes_offsets) ||
                        (key && last_pts_ && !traits.takes_key_requests)))
    flow = restart(wanted.value_or(settings_), steered);
  if (new_clock) last_dts_.reset();

  // The base class keeps each frame until its packet is out, but needs only the metas. So the
  // pixels go back to upstream's pool at once, however far the library looks ahead.
  const Owned<GstBuffer> pixels(frame->input_buffer);
  frame->input_buffer = gst_buffer_copy_region(pixels.get(), GST_BUFFER_COPY_METADATA, 0, -1);
  const GstVideoInfo& info = input_->info;
  const VideoMapping mapping(pixels.get(), info, GST_MAP_READ);
  const GstVideoFrame& video = mapping.video();
  const Rect whole{0, 0, info.width, info.height};
  const Tick tick = clock_.tick(pts);
  const auto [map, step] =
      strength > 0 ? maps_.read(pixels.get(), whole, tick) : MapReader::Reading{};
  const Luma luma{whole.size(), static_cast<const uint8_t*>(video.data[0]), video.info.stride[0],
                  static_cast<int>(GST_VIDEO_INFO_COMP_DEPTH(&info, 0))};
  codec_->encode({video, static_cast<int>(frame->system_frame_number), rising_time(frame->pts), key,
                  offsets_.update(map, luma, strength, codec_->traits().response, step)},
                 pushing(flow));
  return flow;
}

}  // namespace saliency::gst
