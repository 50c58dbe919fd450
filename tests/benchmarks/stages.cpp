// SPDX-License-Identifier: LGPL-2.1-or-later

#include <fmt/format.h>

#include <cstring>

#include "analysis/frame_analyser.h"
#include "analysis/registry.h"
#include "core/product.h"
#include "frames.h"
#include "video/video.h"

namespace saliency::bench {
namespace {

// Multiply-adds a millisecond, for a product that never leaves the first cache.
double peak_multiply_adds() {
  constexpr int kRows = 96;
  constexpr int kTerms = 144;
  constexpr int kRepeats = 50;
  const Buffer<Pair> left(kRows + kTerms);
  PackedMatrix<Pair> right;
  right.reset(kTerms, kPanelWidth);
  Buffer<float> out(size_t{kRows} * kPanelWidth);
  std::vector<int32_t> rows;
  std::vector<int32_t> terms;
  const Gathered<Pair> windows{left.data(), ramp(rows, kRows, 1), ramp(terms, kTerms, 1)};
  return 2.0 * kRepeats * kRows * kTerms * kPanelWidth / median_ms([&](size_t) {
           for (int i = 0; i < kRepeats; ++i)
             multiply(windows, right.panels(), {out.data(), kPanelWidth});
         });
}

}  // namespace

void time_stages(const Footage& footage) {
  const Frames frames(footage, {1920, 1080}, "NV12");
  const gst::MappedFrame mapped(frames.buffers[0].get(), frames.info, GST_MAP_READ);
  const std::vector<uint8_t> bytes(frames.info.size, 1);
  const void* volatile found = nullptr;
  const double read_ms =
      median_ms([&](size_t) { found = std::memchr(bytes.data(), 0, bytes.size()); });
  const double peak = peak_multiply_adds();

  fmt::print("| Stage, 1080p NV12 | ms | Work | Limit, ms |\n|---|---|---|---|\n");
  for (const std::string name : {"default", "fast"}) {
    const auto model = load_model(name, "lcksvd");
    const FeatureSpec spec = model->feature_spec().value_or(FeatureSpec{});
    SceneReader reader;
    StreamClock clock;
    Scene scene;
    const double scale_ms = median_ms([&](size_t) {
      reader.read(mapped.frame(), spec.picture(), clock.tick({}, 1.0 / 30), scene);
    });
    fmt::print("| {}: bars, scaling and cuts | {:.3f} | {:.1f} MB read | {:.3f} |\n", name,
               scale_ms, static_cast<double>(bytes.size()) / 1e6, read_ms);

    FeatureExtractor extractor;
    const auto features = std::make_shared<Features>();
    const double features_ms =
        median_ms([&](size_t) { extractor.extract(scene.picture, spec, *features); });
    fmt::print("| {}: features | {:.3f} | {} pixels | |\n", name, features_ms,
               scene.picture.luma.size().area());

    scene.features = features;
    const auto predictor = model->make_predictor();
    ThreadPool pool;
    Prediction prediction;
    const double whole_ms =
        median_ms([&](size_t) { predictor->predict(scene, {}, pool, prediction); });
    fmt::print("| {}: all layers | {:.3f} | {:.0f} million multiply-adds | {:.3f} |\n", name,
               whole_ms, model->cost() / 1e6, model->cost() / peak);
    // No time passes, so the held layers never run again.
    const double code_ms =
        median_ms([&](size_t) { predictor->predict(scene, 0, pool, prediction); });
    fmt::print("| {}: motion and the layers that are not held | {:.3f} | | |\n", name, code_ms);

    Mapper mapper(model);
    const double all_ms = median_ms([&](size_t i) { scene.time = 1e-9 * static_cast<double>(i); },
                                    [&](size_t) { mapper.map(scene, {}); });
    fmt::print("| {}: prior and smoothing | {:.3f} | {} cells | |\n", name,
               std::max(all_ms - code_ms, 0.0), prediction.map.size().area());
  }
}

}  // namespace saliency::bench
