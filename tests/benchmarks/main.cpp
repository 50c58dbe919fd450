// SPDX-License-Identifier: LGPL-2.1-or-later

// Times the product beside OpenCV's saliency methods, and prints the tables of docs/speed.md.
#include <fmt/format.h>
#include <gst/gst.h>

#include <opencv2/imgproc.hpp>
#include <opencv2/saliency.hpp>

#include "core/simd.h"
#include "media/clip_reader.h"
#include "media/images.h"
#include "timing.h"

namespace saliency::bench {
namespace {

constexpr size_t kFrames = 6;

double peer_ms(cv::saliency::Saliency& peer, const Footage& footage, Size size) {
  cv::Mat luma;
  cv::resize(footage.front(), luma, {size.width, size.height});
  cv::cvtColor(luma, luma, cv::COLOR_BGR2GRAY);
  cv::Mat fresh;
  cv::Mat map;
  return median_ms([&](size_t) { luma.copyTo(fresh); },
                   [&](size_t) { peer.computeSaliency(fresh, map); });
}

Footage read_footage(const char* video) {
  Footage footage;
  if (video != nullptr) {
    for (ClipReader reader(video, measure_cadence(video));
         footage.size() < kFrames && reader.advance();)
      footage.push_back(upright_image(reader.frame(), upright_size(reader.frame())));
    return footage;
  }
  // A disc that moves over texture of several scales.
  cv::Mat texture = cv::Mat::zeros(1080, 1920, CV_8UC3);
  for (int side = 4; side < 1000; side *= 4) {
    cv::Mat noise(side, side, CV_8UC3);
    cv::randu(noise, 0, 64);
    cv::resize(noise, noise, texture.size());
    texture += noise;
  }
  for (int i = 0; footage.size() < kFrames; ++i)
    cv::circle(footage.emplace_back(texture.clone()), {700 + 8 * i, 400}, 90, {40, 60, 230},
               cv::FILLED);
  return footage;
}

void time_peers(const Footage& footage) {
  const Size size{1920, 1080};
  fmt::print("| Peer, on 1080p luma | ms |\n|---|---|\n| OpenCV spectral residual | {:.2f} |\n",
             spectral_residual_ms(footage, size));
  fmt::print("| OpenCV fine-grained | {:.0f} |\n",
             peer_ms(*cv::saliency::StaticSaliencyFineGrained::create(), footage, size));
}

}  // namespace

double spectral_residual_ms(const Footage& footage, Size size) {
  return peer_ms(*cv::saliency::StaticSaliencySpectralResidual::create(), footage, size);
}

}  // namespace saliency::bench

int main(int argc, char** argv) {
  using namespace saliency::bench;
  try {
    gst_init(&argc, &argv);
    cv::setNumThreads(0);
    std::vector<std::string> wanted(argv + 1, argv + argc);
    const std::vector<std::pair<std::string, void (*)(const Footage&)>> parts{
        {"peers", time_peers},
        {"elements", time_elements},
        {"stages", time_stages},
        {"streams", time_streams},
        {"commands", time_commands}};
    const bool has_video = !wanted.empty() && wanted.front().contains('.');
    const Footage footage = read_footage(has_video ? argv[1] : nullptr);
    if (has_video) wanted.erase(wanted.begin());
    fmt::print("Instruction set: {}\n", saliency::simd::current());
    for (const auto& [name, part] : parts) {
      if (!wanted.empty() && std::ranges::find(wanted, name) == wanted.end()) continue;
      fmt::print("\n## {}\n\n", name);
      part(footage);
    }
    return 0;
  } catch (const std::exception& error) {
    g_printerr(
        "%s\nUsage: saliency-benchmark [VIDEO] [peers] [elements] [stages] [streams] [commands]\n",
        error.what());
    return 1;
  }
}
