// SPDX-License-Identifier: LGPL-2.1-or-later

#include "saliency/analyser.h"

#include "core/error.h"
#include "model/load.h"

namespace saliency::gst {

bool AnalyserElement::load(const std::string& name, GstMessageType severity) {
  Choice choice;
  try {
    choice.model = load_model(name.empty() ? "default" : name, kind());
  } catch (const Error& error) {
    post(severity, GST_RESOURCE_ERROR, GST_RESOURCE_ERROR_OPEN_READ,
         severity == GST_MESSAGE_ERROR ? "Could not load the model"
                                       : "Could not load the model, so the old one stays",
         error.what());
    return false;
  }
  if (const auto spec = choice.model->feature_spec()) {
    choice.request = std::make_shared<FeatureSpec>(*spec);
    announce(transform()->sinkpad, choice.request);
  }
  const std::lock_guard lock(choice_mutex_);
  std::swap(chosen_, choice);
  return true;
}

// While playing, the caller's thread loads the new model, so that the video does not wait for it.
void AnalyserElement::set_property(GParamSpec* spec, const GValue* value) {
  if (!g_str_equal(spec->name, "model")) {
    MapFilter::set_property(spec, value);
    return;
  }
  const std::lock_guard lock(load_mutex_);
  const char* name = g_value_get_string(value);
  if (!chosen_.model || load(name != nullptr ? name : "", GST_MESSAGE_WARNING))
    MapFilter::set_property(spec, value);
}

bool AnalyserElement::start() {
  const std::lock_guard lock(load_mutex_);
  if (!load(text("model"), GST_MESSAGE_ERROR)) return false;
  run_ = std::make_unique<Run>();
  return true;
}

void AnalyserElement::stop() {
  run_.reset();
  const std::scoped_lock lock(load_mutex_, choice_mutex_);
  chosen_ = {};
}

void AnalyserElement::restart() {
  Run& run = *run_;
  if (run.choice.model) run.stream.restart(run.choice.model);
  run.reader.reset();
  run.live.reset();
  run.until_next = 0;
}

void AnalyserElement::follow_model() {
  const std::shared_ptr<const Model> before = run_->choice.model;
  {
    const std::lock_guard lock(choice_mutex_);
    run_->choice = chosen_;
  }
  if (run_->choice.model == before) return;
  run_->stream.restart(run_->choice.model);
  run_->until_next = 0;
}

bool AnalyserElement::use_background(int interval) {
  const auto mode = choice<Async>("async");
  Run& run = *run_;
  // Where no frame follows on from the last, a map from the background would never be of use.
  if (run.fresh_starts > 1) return false;
  if (mode != Async::kAuto) return mode == Async::kAlways;
  if (!run.live) {
    const Owned<GstQuery> query(gst_query_new_latency());
    gboolean live = FALSE;
    if (gst_pad_peer_query(transform()->sinkpad, query.get()))
      gst_query_parse_latency(query.get(), &live, nullptr, nullptr);
    run.live = live != FALSE;
  }
  if (in_info().fps_n > 0) {
    run.period = static_cast<double>(in_info().fps_d) / in_info().fps_n;
  } else if (tick().elapsed > 0) {
    run.period += (tick().elapsed - run.period) / (run.period > 0 ? 8 : 1);
  }
  // One frame's stall counts in full, however many frames are skipped after it.
  return *run.live && run.pacer.use_background(
                          run.stream.seconds(),
                          (run.period > 0 ? run.period : 1.0 / 30) * std::min(interval, 2), late());
}

void AnalyserElement::analyse(GstBuffer* frame) {
  Run& run = *run_;
  Scene& scene = run.scene;
  const Rect visible = visible_rect(frame, in_info());
  const FeatureRequest& request = run.choice.request;
  scene.features = request ? find_features(frame, *request, {in_info().width, in_info().height},
                                           visible, orientation())
                           : nullptr;
  if (!scene.features) {
    run.reader.read(MappedFrame(frame, in_info(), GST_MAP_READ, orientation()).frame(),
                    run.choice.model->picture_spec(), scene.picture);
    // A saliencyfeatures may have been linked upstream since the last time.
    constexpr int kAnnounceEvery = 64;
    if (request && run.unannounced == 0) announce(transform()->sinkpad, request);
    run.unannounced = (run.unannounced + 1) % kAnnounceEvery;
  }
  scene.time = tick().time;
  const AnalyserOptions options{number("center-bias"), number("smoothing"), number("roi-boost"),
                                integer("n-threads")};
  scene.regions.clear();
  if (options.region_boost > 0) read_regions(frame, visible, RegionKind::kDetected, scene.regions);
  run.until_next = integer("interval");
  run.stream.analyse(scene, GST_BUFFER_PTS(frame), options, use_background(run.until_next));
  scene.features.reset();
}

void AnalyserElement::advance(GstBuffer* frame) {
  follow_model();
  Run& run = *run_;
  run.fresh_starts = tick().elapsed > 0 ? 0 : std::min(run.fresh_starts + 1, 2);
  run.until_next = std::min(run.until_next, integer("interval")) - 1;
  if (run.until_next <= 0) analyse(frame);
  if (auto latest = run.stream.latest(); latest != run.latest) {
    run.map = latest ? SharedMap(latest->density, latest->stamp) : SharedMap();
    run.latest = std::move(latest);
  }
}

GstFlowReturn AnalyserElement::process(GstBuffer* frame) {
  advance(frame);
  run_->map.attach(frame, visible_rect(frame, in_info()));
  return GST_FLOW_OK;
}

GstFlowReturn AnalyserElement::show(GstBuffer* frame, GstBuffer* picture) {
  advance(frame);
  if (run_->latest) {
    run_->painter.paint(run_->latest->density,
                        MappedFrame(picture, out_info(), GST_MAP_WRITE).gray());
  } else {
    gst_buffer_memset(picture, 0, 0, gst_buffer_get_size(picture));
  }
  run_->map.attach(picture, visible_rect(picture, out_info()));
  return GST_FLOW_OK;
}

void AnalyserElement::class_init(GstBaseTransformClass* klass) {
  gst_type_mark_as_plugin_api(G_TYPE_FROM_CLASS(klass), {});
  const GType modes =
      enum_type("GstSaliencyAsync",
                {{0, "Compute each frame's map before pushing the frame", "never"},
                 {1, "Analyse in the background; frames carry the newest finished map", "always"},
                 {2, "In the background only while a live pipeline would fall behind", "auto"}});
  const AnalyserOptions usual;
  install_properties(
      klass,
      {g_param_spec_string("model", "Model",
                           "The name of a built-in model (default, paper; for lcksvdsaliency also "
                           "fast), or a model file",
                           "default", kLive),
       g_param_spec_double(
           "center-bias", "Centre bias",
           "Weight of the model's centre prior; 0 leaves it out. The paper models have none", 0, 4,
           usual.center_bias, kControllable),
       g_param_spec_uint("interval", "Interval",
                         "Analyse every Nth frame; the frames between carry the latest map", 1,
                         G_MAXINT, 1, kLive),
       g_param_spec_double("smoothing", "Smoothing",
                           "Seconds over which maps are smoothed; 0 is off. Starts afresh at a "
                           "cut, a seek or new caps",
                           0, 10, usual.smoothing, kControllable),
       g_param_spec_double(
           "roi-boost", "ROI boost",
           "The share of attention given to upstream region-of-interest metas, such as faces", 0, 1,
           usual.region_boost, kControllable),
       g_param_spec_enum("async", "Async", "When frames are analysed in the background", modes,
                         static_cast<int>(Async::kAuto), kLive),
       g_param_spec_uint("n-threads", "Threads",
                         "Threads for one analysis; 0 takes one for each processor. The map does "
                         "not depend on it",
                         0, 256, usual.threads, kLive)});
}

}  // namespace saliency::gst
