// SPDX-License-Identifier: LGPL-2.1-or-later

#include "check/encoding.h"

#include <cmath>

#include "core/plane_math.h"

namespace saliency::test {
namespace {

constexpr int kBlock = 16;
constexpr Size kBlocks{kCodedSize.width / kBlock, kCodedSize.height / kBlock};

}  // namespace

std::string coded_caps() {
  return caps_of("I420", kCodedSize);
}

bool has_element(const char* name) {
  return Owned<GstElementFactory>(gst_element_factory_find(name)) != nullptr;
}

Painting grain(int seed) {
  return
      [dice = Dice(seed)](double, double) mutable { return flat(dice.real(0.35F, 0.65F))(0, 0); };
}

std::vector<Owned<GstBuffer>> encode(Harness& harness, int frames,
                                     const std::optional<Density>& density) {
  for (int i = 0; i < frames; ++i) {
    Owned<GstBuffer> frame = buffer_of(coded_caps(), grain(i));
    EXPECT_EQ(
        harness.push(density ? with_map(std::move(frame), *density, kCodedSize) : std::move(frame)),
        GST_FLOW_OK);
  }
  harness.finish();
  std::vector<Owned<GstBuffer>> packets;
  while (Owned<GstBuffer> packet = harness.pull()) packets.push_back(std::move(packet));
  return packets;
}

std::string stream_of(const std::string& encoder, int frames,
                      const std::optional<Density>& density) {
  Harness harness(
      encoder +
          " ! capsfilter caps=\"video/x-h264,stream-format=byte-stream;video/x-h265;video/x-av1\"",
      coded_caps());
  std::string stream;
  for (const auto& packet : encode(harness, frames, density)) stream += bytes_of(packet.get());
  return stream;
}

Planes coding_errors(const std::string& launch, const std::optional<Density>& density) {
  constexpr int kFrames = 4;
  Harness harness(launch, coded_caps());
  const auto decoded = encode(harness, kFrames, density);
  EXPECT_EQ(decoded.size(), kFrames) << launch;
  Planes errors(kBlocks);
  errors.fill(0);
  for (int i = 0; i < std::ssize(decoded); ++i) {
    const std::string original = bytes_of(buffer_of(coded_caps(), grain(i)).get());
    const gst::MappedFrame back(decoded[i].get(), harness.out_info(), GST_MAP_READ);
    for_each_cell(kCodedSize, [&](int x, int y) {
      const int error =
          back.frame().read(0, x, y) - static_cast<uint8_t>(original[y * kCodedSize.width + x]);
      errors.at(x / kBlock, y / kBlock) += static_cast<float>(error * error);
    });
  }
  rescale(errors, 1.F / (kFrames * kBlock * kBlock));
  return errors;
}

Density hot_spot(const Rect& blocks) {
  Density hot{Planes(kBlocks)};
  hot.values.fill(1);
  for_each_cell(blocks.size(),
                [&](int x, int y) { hot.values.at(blocks.x + x, blocks.y + y) = 200; });
  normalise_mean(hot.values);
  return hot;
}

std::string options_in(const std::string& stream) {
  const size_t start = stream.find("options: ");
  return start == std::string::npos
             ? "none"
             : stream.substr(start, stream.find_first_of(std::string("\0\x80", 2), start) - start);
}

bool is_key(const Owned<GstBuffer>& packet) {
  return !GST_BUFFER_FLAG_IS_SET(packet.get(), GST_BUFFER_FLAG_DELTA_UNIT);
}

std::string refusal_of(const std::string& encoder) {
  return Pipeline(fmt::format("videotestsrc num-buffers=2 ! {} ! fakesink", encoder)).run();
}

}  // namespace saliency::test
