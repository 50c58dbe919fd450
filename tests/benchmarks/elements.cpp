// SPDX-License-Identifier: LGPL-2.1-or-later

#include <fmt/format.h>
#include <gst/check/gstharness.h>

#include "core/buffer.h"
#include "core/error.h"
#include "core/simd.h"
#include "frames.h"

namespace saliency::bench {
namespace {

constexpr Size kFullHd{1920, 1080};
constexpr int kVideoRate = 30;
constexpr int kSlideRate = 1;  // Each frame is then analysed in full, as one after a cut is.

// Each frame has just been written, as by a decoder.
double element_ms(const std::string& launch, const Frames& frames, int rate) {
  const std::unique_ptr<GstHarness, decltype(&gst_harness_teardown)> harness(
      gst_harness_new_parse(launch.c_str()), gst_harness_teardown);
  gst_harness_set_live(harness.get(), FALSE);
  gst_harness_set_src_caps(harness.get(), gst_caps_ref(frames.caps.get()));
  gst_harness_set_drop_buffers(harness.get(), TRUE);
  Buffer<uint8_t> pixels(frames.info.size);
  return median_ms(
      [&](size_t i) {
        gst_buffer_extract(frames.buffers[i % frames.buffers.size()].get(), 0, pixels.data(),
                           pixels.size());
      },
      [&](size_t i) {
        GstBuffer* frame = gst_buffer_new_wrapped_full({}, pixels.data(), pixels.size(), 0,
                                                       pixels.size(), nullptr, nullptr);
        GST_BUFFER_PTS(frame) = i * GST_SECOND / rate;
        if (gst_harness_push(harness.get(), frame) != GST_FLOW_OK)
          throw InputError("{} failed", launch);
      });
}

void print_row(const std::string& label, const std::string& launch, const Frames& frames,
               const Footage& footage, int rate = kVideoRate) {
  const std::string best = simd::current();
  fmt::print("| {} |", label);
  for (const std::string& target : {best, std::string("avx2")}) {
    simd::cap(target);
    const double ms = element_ms(launch, frames, rate);
    fmt::print(" {:.2f} | {:.2f} |", ms, ms / spectral_residual_ms(footage, kFullHd));
  }
  simd::cap(best);
  fmt::print("\n");
}

}  // namespace

void time_elements(const Footage& footage) {
  const char* const columns = "| ms | ratio | AVX2 ms | AVX2 ratio |\n|---|---|---|---|---|\n";
  const Frames usual(footage, kFullHd, "NV12");
  fmt::print("| 1080p NV12 {}", columns);
  for (const std::string launch :
       {"lcksvdsaliency model=fast", "lcksvdsaliency", "saliencyfeatures ! lcksvdsaliency",
        "lcksvdsaliency output=map", "lcksvdsaliency ! saliencyoverlay",
        "lcksvdsaliency ! saliencyoverlay mode=spotlight",
        "lcksvdsaliency ! saliencyoverlay mode=contour",
        "lcksvdsaliency ! saliencyroi ! saliencycrop",
        "lcksvdsaliency ! saliencycrop width=1080 height=1920",
        "lcksvdsaliency ! saliencycrop width=1080 height=1920 layout=fit", "manifoldsaliency",
        "manifoldsaliency model=paper", "lcksvdsaliency model=paper"}) {
    print_row(fmt::format("`{}`", launch), launch, usual, footage);
  }
  for (const std::string launch : {"lcksvdsaliency model=fast", "lcksvdsaliency"})
    print_row(fmt::format("`{}`, on stills", launch), launch, usual, footage, kSlideRate);
  fmt::print("\n| Input {}", columns);
  for (const auto& [size, format] :
       std::vector<std::pair<Size, std::string>>{{{640, 360}, "NV12"},
                                                 {{1280, 720}, "NV12"},
                                                 {{3840, 2160}, "NV12"},
                                                 {kFullHd, "I420"},
                                                 {kFullHd, "YUY2"},
                                                 {kFullHd, "P010_10LE"},
                                                 {kFullHd, "RGB"},
                                                 {kFullHd, "BGRx"}}) {
    const Frames frames(footage, size, format);
    for (const std::string model : {"default", "fast"}) {
      print_row(fmt::format("{}p {}, {}", size.height, format, model),
                "lcksvdsaliency model=" + model, frames, footage);
    }
  }
}

}  // namespace saliency::bench
