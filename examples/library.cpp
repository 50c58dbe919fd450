// SPDX-License-Identifier: LGPL-2.1-or-later

// The processing library without GStreamer:
//
//   c++ -std=c++20 library.cpp $(pkg-config --cflags --libs saliency-0)
#include <saliency.h>

#include <cstdio>
#include <vector>

int main() {
  try {
    // A gray picture with one bright square.
    const saliency::Size size{640, 360};
    std::vector<uint8_t> pixels(size.area(), 80);
    saliency::for_each_cell({40, 40},
                            [&](int x, int y) { pixels[(88 + y) * size.width + 428 + x] = 240; });
    const saliency::Frame frame{
        {&saliency::PixelFormat::named("GRAY8"), size}, {pixels.data()}, {size.width}};

    saliency::Analyser analyser(saliency::load_model("lcksvd/default"));
    saliency::RegionFinder finder;
    for (const saliency::Region& region : finder.find(analyser.analyse(frame), {})) {
      std::printf("x=%.1f y=%.1f share=%.2f\n", region.focus.x, region.focus.y, region.share);
    }
    return 0;
  } catch (const std::exception& error) {
    std::puts(error.what());
    return 1;
  }
}
