// SPDX-License-Identifier: LGPL-2.1-or-later

/**
 * SECTION:element-saliencyroi
 *
 * Turns a frame's attention map into ranked regions and a focus point, and gives them out as
 * #GstVideoRegionOfInterestMeta, as element messages named `saliencyroi`, and as JSON Lines.
 *
 * |[
 * gst-launch-1.0 filesrc location=clip.mp4 ! decodebin ! lcksvdsaliency \
 *     ! saliencyroi location=regions.jsonl ! fakesink
 * ]|
 */
#include <fmt/format.h>

#include "common/map_meta.h"
#include "elements/elements.h"
#include "elements/filter.h"
#include "elements/region_log.h"
#include "elements/region_report.h"

namespace saliency::gst {
namespace {

constexpr double kHoldSeconds = 1;
constexpr double kTimeSlack = 1e-4;  // Timestamps are rounded.

class RoiElement : public VideoFilter {
 public:
  static constexpr const char* kName = "saliencyroi";
  static constexpr const char* kTypeName = "GstSaliencyRoi";
  static GType parent_type() { return type_of<VideoFilter>(); }
  static void class_init(GstBaseTransformClass* klass);

  using VideoFilter::VideoFilter;

 private:
  bool start() override {
    maps_.reset();
    tracker_ = {};
    frames_ = 0;
    return true;
  }

  void stop() override {
    log_.reset();
    log_path_.clear();
  }

  // The file is opened only once there is a line for it, so that a pipeline that never starts
  // leaves the last run's log alone. It follows the property, so that a long run can change files.
  bool write_log(GstClockTime pts) {
    if (std::string path = location_.str(); path != log_path_) {
      log_path_ = std::move(path);
      log_.reset();
    }
    if (log_path_.empty()) return true;
    try {
      if (!log_) log_.emplace(log_path_);
      log_->write(report_.json(frames_, pts));
      return true;
    } catch (const std::system_error& error) {
      GstResourceError code = log_ ? GST_RESOURCE_ERROR_WRITE : GST_RESOURCE_ERROR_OPEN_WRITE;
      if (error.code() == std::errc::no_space_on_device) code = GST_RESOURCE_ERROR_NO_SPACE_LEFT;
      post(GST_MESSAGE_ERROR, {GST_RESOURCE_ERROR, code, "Could not write the regions",
                               log_path_ + ": " + error.what(),
                               fmt::format("errno {} at frame {}", error.code().value(), frames_)});
      return false;
    }
  }

  bool message_is_due() {
    until_message_ =
        tick().continuity == Continuity::kFollows ? until_message_ - tick().seconds : 0;
    if (!post_messages_ || until_message_ > kTimeSlack) return false;
    until_message_ =
        std::max(until_message_ + static_cast<double>(message_interval_) / GST_SECOND, 0.0);
    return true;
  }

  // msdk's encoders close and open again whenever a frame's regions differ from the last frame's.
  void hold_for_encoders(const MapReader::Reading& reading) {
    held_for_ += reading.step.seconds;
    if (!reading.step.new_shot && held_for_ < kHoldSeconds - kTimeSlack && reading.map != nullptr &&
        held_.can_stand_for(report_)) {
      return;
    }
    held_ = report_;
    held_for_ = 0;
  }

  GstFlowReturn process(GstBuffer* frame) override {
    const Rect visible = visible_rect(frame, in_info());
    const MapReader::Reading reading = maps_.read(frame, visible, tick());
    const RegionOptions options{max_regions_, threshold_, min_share_};
    const auto regions = tracker_.update(reading.map, options, reading.step);
    report_.assign(regions, tracker_.focus(), visible, options, strength_);
    GST_LOG_OBJECT(element(), "%zu regions", regions.size());
    hold_for_encoders(reading);
    held_.attach_metas(frame);
    report_.attach_detections(frame);
    if (message_is_due()) {
      Owned<GstStructure> message = frame_message("saliencyroi", frame);
      report_.fill(message.get());
      post_message(std::move(message));
    }
    const bool logged = write_log(GST_BUFFER_PTS(frame));
    ++frames_;
    return logged ? GST_FLOW_OK : GST_FLOW_ERROR;
  }

  std::atomic<int> max_regions_;
  std::atomic<double> threshold_;
  std::atomic<double> min_share_;
  std::atomic<double> strength_;
  std::atomic<bool> post_messages_;
  std::atomic<guint64> message_interval_;
  Text location_;

  MapReader maps_{*this, "it gets no regions"};
  RegionFollower tracker_;
  RegionReport report_;
  RegionReport held_;  // What the region-of-interest metas say.
  double held_for_ = 0;
  uint64_t frames_ = 0;
  double until_message_ = 0;
  std::string log_path_;
  std::optional<RegionLog> log_;
};

void RoiElement::class_init(GstBaseTransformClass* klass) {
  describe(klass, "Saliency regions", "Filter/Analyzer/Video",
           "Turns the attention map into ranked regions of interest and a focus point");
  add_pad_template(klass, "sink", GST_PAD_SINK, "video/x-raw(ANY)");
  add_pad_template(klass, "src", GST_PAD_SRC, "video/x-raw(ANY)");
  const RegionOptions usual;
  install_properties(
      klass,
      {field(&RoiElement::max_regions_,
             g_param_spec_uint("max-regions", "Most regions", "The most regions in a frame", 1, 64,
                               usual.most, kLive)),
       field(&RoiElement::threshold_,
             g_param_spec_double("threshold", "Threshold",
                                 "A region's box holds all that is above this share of its peak",
                                 0.01, 1, usual.threshold, kControllable)),
       field(&RoiElement::min_share_,
             g_param_spec_double("min-share", "Least share",
                                 "Regions with less than this share of the attention are left out",
                                 0, 1, usual.least_share, kControllable)),
       field(&RoiElement::strength_,
             g_param_spec_double("strength", "Strength",
                                 "Scales the delta-qp that regions ask of hardware encoders. Above "
                                 "0, the metas change only once a second",
                                 0, 4, 1, kControllable)),
       field(&RoiElement::post_messages_,
             g_param_spec_boolean("post-messages", "Post messages", "Post the regions on the bus",
                                  TRUE, kLive)),
       field(&RoiElement::message_interval_,
             g_param_spec_uint64("message-interval", "Message interval",
                                 "Nanoseconds between messages; 0 posts one for every frame", 0,
                                 G_MAXINT64, GST_SECOND / 10, kLive)),
       field(&RoiElement::location_,
             g_param_spec_string("location", "Location",
                                 "A file that gets one line of JSON for every frame", nullptr,
                                 kLive))});
}

}  // namespace

bool register_roi(GstPlugin* plugin) {
  return register_element<RoiElement>(plugin);
}

}  // namespace saliency::gst
