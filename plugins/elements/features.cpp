// SPDX-License-Identifier: LGPL-2.1-or-later

/**
 * SECTION:element-saliencyfeatures
 *
 * Computes the multi-scale features once for all the #lcksvdsaliency elements downstream, or shows
 * one of their channels.
 *
 * |[
 * gst-launch-1.0 videotestsrc ! saliencyfeatures output=map channel=intensity-surround-2 \
 *     ! videoconvert ! autovideosink
 * ]|
 */
#include <list>

#include "analysis/frame_reader.h"
#include "analysis/registry.h"
#include "core/plane_math.h"
#include "core/recycler.h"
#include "elements/elements.h"
#include "elements/features_meta.h"
#include "elements/map_filter.h"

namespace saliency::gst {
namespace {

// What output=map can show: every channel, on the paper's grid.
constexpr FeatureSpec kEverything{.colour = true, .rarity = true, .pixels = true};

class FeaturesElement : public MapFilter {
 public:
  static constexpr const char* kName = "saliencyfeatures";
  static constexpr const char* kTypeName = "GstSaliencyFeatures";
  static GType parent_type() { return type_of<MapFilter>(); }
  static void class_init(GstBaseTransformClass* klass);

  using MapFilter::MapFilter;

 private:
  struct Maker {
    FeatureSpec spec;
    FrameReader reader{};
    Picture picture{};
    FeatureExtractor extractor{};
    Recycler<Features> results{};
  };

  void take_request(const FeatureRequest& request) {
    const std::lock_guard lock(requests_mutex_);
    std::erase_if(requests_,
                  [&](const auto& known) { return known.expired() || known.lock() == request; });
    requests_.push_back(request);
    asked_ = true;
  }

  void collect_requests() {
    wanted_.clear();
    const std::lock_guard lock(requests_mutex_);
    for (const auto& weak : requests_) {
      const FeatureRequest spec = weak.lock();
      if (spec && std::ranges::find(wanted_, *spec) == wanted_.end()) wanted_.push_back(*spec);
    }
    if (asked_) return;
    if (!usual_) usual_ = load_model("lcksvd/default")->feature_spec();
    wanted_.push_back(usual_.value_or(FeatureSpec{}));
  }

  std::shared_ptr<const Features> extract(const Frame& frame, const FeatureSpec& spec) {
    const auto known = std::ranges::find(makers_, spec, &Maker::spec);
    if (known == makers_.end()) {
      GST_INFO_OBJECT(element(), "extracting %d channels on %d scales of %d blocks",
                      spec.channels(), spec.scales, spec.blocks);
    }
    Maker& maker = known != makers_.end() ? *known : makers_.emplace_back(Maker{spec});
    if (tick().continuity == Continuity::kUnrelated) maker.reader.reset();
    maker.reader.read(frame, spec.picture(), maker.picture, tick().time);
    const std::shared_ptr<Features> features = maker.results.take();
    maker.extractor.extract(maker.picture, spec, *features);
    return features;
  }

  void stop() override { makers_.clear(); }

  GstFlowReturn process(GstBuffer* buffer) override {
    collect_requests();
    makers_.remove_if([this](const Maker& maker) {
      return std::ranges::find(wanted_, maker.spec) == wanted_.end();
    });
    const MappedFrame mapped(buffer, in_info(), GST_MAP_READ, orientation());
    for (const FeatureSpec& spec : wanted_) {
      attach_features(buffer, {extract(mapped.frame(), spec),
                               {in_info().width, in_info().height},
                               mapped.frame().visible()});
    }
    return GST_FLOW_OK;
  }

  GstFlowReturn show(GstBuffer* buffer, GstBuffer* picture) override {
    const auto features =
        extract(MappedFrame(buffer, in_info(), GST_MAP_READ, orientation()).frame(), kEverything);
    const Planes& cells = features->scales[scale_ - kEverything.finest_scale()];
    channel_.reshape(cells.size());
    std::copy_n(cells.row(0, shown_channel_), cells.pitch(), channel_.row(0));
    // From the channel's lowest value, or zero, to its highest; a faint channel stays dim.
    const Moments range = moments(channel_);
    const float black = std::min(range.lowest, 0.F);
    rescale(channel_, 1, -black);
    reorient(channel_, orientation().inverse(), stored_);
    painter_.paint(stored_, features->placement.area, std::max(range.highest - black, 0.1F),
                   MappedFrame(picture, out_info(), GST_MAP_WRITE).gray());
    return GST_FLOW_OK;
  }

  std::atomic<int> shown_channel_;
  std::atomic<int> scale_;

  std::mutex requests_mutex_;  // Guards requests_ and asked_.
  std::vector<FeatureRequest::weak_type> requests_;
  bool asked_ = false;
  std::optional<FeatureSpec> usual_;  // What is attached until an analyser asks.
  std::vector<FeatureSpec> wanted_;
  std::list<Maker> makers_;
  Planes channel_;
  Planes stored_;
  GrayPainter painter_;
};

void FeaturesElement::class_init(GstBaseTransformClass* klass) {
  describe(klass, "Saliency features", "Filter/Analyzer/Video",
           "Attaches multi-scale centre-surround and HOG features for lcksvdsaliency");
  std::vector<GEnumValue> channels;
  for (const std::string& name : kEverything.channel_names()) {
    channels.push_back({static_cast<int>(channels.size()), g_intern_string(name.c_str()),
                        g_intern_string(name.c_str())});
  }
  constexpr int kIntensityContrast = Hog::kChannels + 2;
  install_properties(
      klass,
      {field(&FeaturesElement::shown_channel_,
             g_param_spec_enum("channel", "Channel", "The channel that output=map shows",
                               enum_type("GstSaliencyFeatureChannel", channels), kIntensityContrast,
                               kLive)),
       field(&FeaturesElement::scale_,
             g_param_spec_uint(
                 "scale", "Scale",
                 "The scale that output=map shows: cells of 2^scale pixels in a picture 1024 wide",
                 kEverything.finest_scale(), FeatureSpec::kCoarsestScale, 4, kLive))});
  klass->query = [](GstBaseTransform* object, GstPadDirection direction,
                    GstQuery* query) -> gboolean {
    const FeatureRequest request = direction == GST_PAD_SRC ? request_in(query) : nullptr;
    if (!request) return base_class().query(object, direction, query);
    self<FeaturesElement>(object).take_request(request);
    return TRUE;
  };
}

}  // namespace

bool register_features(GstPlugin* plugin) {
  return register_element<FeaturesElement>(plugin);
}

}  // namespace saliency::gst
