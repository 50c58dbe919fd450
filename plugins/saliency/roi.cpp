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
#include <cstdio>

#include "common/map_meta.h"
#include "saliency/elements.h"
#include "saliency/filter.h"
#include "saliency/region_report.h"

namespace saliency::gst {
namespace {

class RoiElement : public VideoFilter {
 public:
  static constexpr const char* kTypeName = "GstSaliencyRoi";
  static GType parent_type() { return type_of<VideoFilter>(); }
  static void class_init(GstBaseTransformClass* klass);

  using VideoFilter::VideoFilter;

 private:
  bool start() override {
    maps_.reset();
    tracker_ = {};
    frames_ = 0;
    return open_log();
  }

  void stop() override {
    log_.reset();
    location_.clear();
  }

  void restart() override {
    tracker_.reset();
    until_message_ = 0;
  }

  // Follows the location property, so that a long run's file can be changed.
  bool open_log() {
    const std::string location = text("location");
    if (location == location_) return true;
    location_ = location;
    log_.reset(location.empty() ? nullptr : std::fopen(location.c_str(), "we"));
    if (location.empty() || log_) return true;
    post_file_error(GST_RESOURCE_ERROR_OPEN_WRITE, errno);
    location_.clear();
    return false;
  }

  bool write_log(GstClockTime pts) {
    const std::string line = report_.json(frames_, pts);
    if (std::fputs(line.c_str(), log_.get()) >= 0 && std::fflush(log_.get()) == 0) return true;
    post_file_error(errno == ENOSPC ? GST_RESOURCE_ERROR_NO_SPACE_LEFT : GST_RESOURCE_ERROR_WRITE,
                    errno);
    return false;
  }

  void post_file_error(GstResourceError code, int cause) const {
    post(GST_MESSAGE_ERROR, GST_RESOURCE_ERROR, code, "Could not write the regions",
         location_ + ": " + g_strerror(cause));
  }

  bool message_is_due() {
    until_message_ -= tick().elapsed;
    if (integer("post-messages") == 0 || until_message_ > 1e-4) return false;
    until_message_ = std::max(until_message_ + number("message-interval") / GST_SECOND, 0.0);
    return true;
  }

  GstFlowReturn process(GstBuffer* frame) override {
    const Rect visible = visible_rect(frame, in_info());
    if (const Density* density = maps_.read(frame, visible)) {
      const auto regions = tracker_.update(
          *density, {integer("max-regions"), number("threshold"), number("min-share")},
          tick().elapsed);
      report_.assign(regions, tracker_.focus(), visible, number("strength"));
    } else {
      report_.assign({}, {}, visible, 0);
    }
    report_.attach(frame);
    if (message_is_due()) {
      Owned<GstStructure> message = frame_message("saliencyroi", frame);
      report_.fill(message.get());
      post_message(std::move(message));
    }
    const bool logged = open_log() && (!log_ || write_log(GST_BUFFER_PTS(frame)));
    ++frames_;
    return logged ? GST_FLOW_OK : GST_FLOW_ERROR;
  }

  struct Close {
    void operator()(FILE* file) const {
      static_cast<void>(std::fclose(file));
    }  // Each line is flushed.
  };

  MapReader maps_{*this, "it gets no regions"};
  RegionTracker tracker_;
  RegionReport report_;
  uint64_t frames_ = 0;
  double until_message_ = 0;
  std::string location_;
  std::unique_ptr<FILE, Close> log_;
};

void RoiElement::class_init(GstBaseTransformClass* klass) {
  describe(klass, "Saliency regions", "Filter/Analyzer/Video",
           "Turns the attention map into ranked regions of interest and a focus point");
  add_pad_template(klass, "sink", GST_PAD_SINK, "video/x-raw(ANY)");
  add_pad_template(klass, "src", GST_PAD_SRC, "video/x-raw(ANY)");
  const RegionOptions usual;
  install_properties(
      klass,
      {g_param_spec_uint("max-regions", "Most regions", "The most regions in a frame", 1, 64,
                         usual.most, kLive),
       g_param_spec_double("threshold", "Threshold",
                           "A region's box holds all that is above this share of its peak", 0.01, 1,
                           usual.threshold, kControllable),
       g_param_spec_double("min-share", "Least share",
                           "Regions with less than this share of the attention are left out", 0, 1,
                           usual.least_share, kControllable),
       g_param_spec_double("strength", "Strength",
                           "Scales the delta-qp that regions ask of hardware encoders", 0, 4, 1,
                           kControllable),
       g_param_spec_boolean("post-messages", "Post messages", "Post the regions on the bus", TRUE,
                            kLive),
       g_param_spec_uint64("message-interval", "Message interval",
                           "Nanoseconds between messages; 0 posts one for every frame", 0,
                           G_MAXINT64, GST_SECOND / 10, kLive),
       g_param_spec_string("location", "Location",
                           "A file that gets one line of JSON for every frame", nullptr, kLive)});
}

}  // namespace

GType roi_type() {
  return type_of<RoiElement>();
}

}  // namespace saliency::gst
