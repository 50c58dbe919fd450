// SPDX-License-Identifier: LGPL-2.1-or-later

// A model file is refused, or gives a finite map.
#include <cmath>

#include "analysis/frame_analyser.h"
#include "analysis/registry.h"
#include "core/error.h"
#include "core/files.h"
#include "core/plane_math.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace saliency;
  std::string bytes(reinterpret_cast<const char*>(data), size);
  // With the checksum put right, changes reach the code behind it.
  if (size > 32) bytes.replace(size - 32, 32, sha256(std::string_view(bytes).substr(0, size - 32)));
  try {
    const auto model = make_model(ModelFile::parse(bytes));
    if (model->cost() > 1e7) return 0;
    std::array<uint8_t, size_t{24} * 16> pixels{};
    for (size_t i = 0; i < pixels.size(); ++i) pixels[i] = i * i / 7;
    FrameAnalyser analyser(model);
    const Density& density =
        analyser.analyse(Frame{{&PixelFormat::named("GRAY8"), {24, 16}}, {pixels.data()}, {24}});
    if (!(std::abs(moments(density.values).mean - 1) < 0.01F)) std::abort();
  } catch (const Error&) {
    return 0;
  }
  return 0;
}
