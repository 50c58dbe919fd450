// SPDX-License-Identifier: LGPL-2.1-or-later

// Made-up pictures, and ways to compare maps.
#pragma once

#include <functional>
#include <random>
#include <vector>

#include "image/density.h"
#include "regions/regions.h"
#include "saliency/frame.h"

namespace saliency::test {

using Rgb = std::array<float, 3>;
/// A picture as R'G'B' at each place, given in fractions of its width and height.
using Painting = std::function<Rgb(double x, double y)>;

Painting flat(float level);
/// A disc, round at 16:9, on a background.
Painting with_dot(Painting background, Point centre, double radius = 0.04, Rgb colour = {1, 1, 1});
/// Smooth hills of colour with a few sharp-edged things on them, different for each seed.
Painting landscape(int seed);
/// Coloured patches of many sizes, as in a photograph. It goes on beyond the frame, for pans.
Painting patchwork(int seed);
/// `inner` within an area of a black frame.
Painting boxed(Painting inner, Area area);

/// Sets every sample of a frame.
void paint(const MutableFrame& frame, const Painting& painting);

/// A frame that owns its memory. Each plane is exactly as long as it must be, so that a sanitiser
/// sees any read beyond it.
struct TestFrame {
  TestFrame(const FrameLayout& layout, const Painting& painting, int row_padding = 0);
  TestFrame(const char* format, Size size, const Painting& painting)
      : TestFrame({&PixelFormat::named(format), size}, painting) {}
  TestFrame(const TestFrame&) = delete;
  TestFrame& operator=(const TestFrame&) = delete;
  ~TestFrame() = default;

  std::array<std::vector<uint8_t>, 3> memory;
  MutableFrame frame;
};

/// A seeded source of test values.
class Dice {
 public:
  explicit Dice(int seed = 1) : engine_(seed) {}
  int integer(int least, int most) { return std::uniform_int_distribution(least, most)(engine_); }
  float real(float least = -1, float most = 1) {
    return std::uniform_real_distribution(least, most)(engine_);
  }
  float normal() { return std::normal_distribution<float>()(engine_); }
  std::vector<float> reals(size_t count, float least = -1, float most = 1);
  /// The padding is set to NaN, which no result may pick up.
  Planes planes(Size size, int channels, float least = 0, float most = 1);

 private:
  std::mt19937 engine_;
};

/// Runs `test` once for each instruction set that this machine has.
void on_each_target(const std::function<void()>& test);

/// A map of Gaussian bumps, each a place and a height, over a low floor.
Density bumps(const std::vector<std::pair<Point, float>>& peaks, double sigma = 0.04);

/// A face's box around a middle, of a close shot's size.
Area face_at(Point middle);
/// bumps(), with a plane of faces that has such a face on each.
Density people(const std::vector<std::pair<Point, float>>& peaks);

/// Where the map is highest, in fractions of the frame.
Point peak_of(const Density& density);
double distance(Point a, Point b);
/// Pearson's correlation over the whole frame.
double correlation(const Density& a, const Density& b);
double largest_difference(const Planes& a, const Planes& b);

}  // namespace saliency::test
