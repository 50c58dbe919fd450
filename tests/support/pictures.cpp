// SPDX-License-Identifier: LGPL-2.1-or-later

#include "support/pictures.h"

#include <gtest/gtest.h>

#include <cmath>

#include "core/plane_math.h"
#include "core/simd.h"
#include "image/colour.h"

namespace saliency::test {

Painting flat(float level) {
  return [level](double, double) { return Rgb{level, level, level}; };
}

Painting with_dot(Painting background, Point centre, double radius, Rgb colour) {
  return [=, background = std::move(background)](double x, double y) {
    const double across = x - centre.x;
    const double down = (y - centre.y) * 9 / 16;
    return across * across + down * down < radius * radius ? colour : background(x, y);
  };
}

Painting landscape(int seed) {
  Dice dice(seed);
  const std::vector<float> waves = dice.reals(6, 2, 9);
  Painting painting = [waves](double x, double y) {
    // A triangle wave is far cheaper than a sine, and these pictures are large.
    const auto wave = [](double phase) {
      return static_cast<float>(std::abs(phase / 6 - static_cast<int>(phase / 6) - 0.5));
    };
    const float light = 0.2F + 0.6F * wave(waves[0] * x + waves[1] * y + waves[2]);
    return Rgb{light + 0.2F * wave(waves[3] * x), light + 0.2F * wave(waves[4] * y),
               light + 0.2F * wave(waves[5] * (x + y))};
  };
  for (int i = 0; i < 3; ++i) {
    const Point centre{dice.real(0.15F, 0.85F), dice.real(0.2F, 0.8F)};
    painting = with_dot(with_dot(painting, centre, 0.06 - 0.015 * i,
                                 {dice.real(0.5F, 0.8F), dice.real(0.2F, 0.8F), 0.2F}),
                        centre, 0.015, {0.1F, 0.1F, 0.1F});
  }
  return painting;
}

Painting patchwork(int seed) {
  constexpr size_t kSide = 61;
  Dice dice(seed);
  return [lattice = dice.reals(kSide * kSide), tint = dice.reals(3, 0.7F, 1.1F)](double x,
                                                                                 double y) {
    // Value noise: random levels on a lattice, with straight slopes between them.
    const auto noise = [&](double cells) {
      const double u = (x + 100) * cells;
      const double v = (y + 100) * cells * 9 / 16;
      const auto column = static_cast<size_t>(u);
      const auto row = static_cast<size_t>(v);
      const auto along = [&](size_t line) {
        return std::lerp(lattice[line % kSide * kSide + column % kSide],
                         lattice[line % kSide * kSide + (column + 1) % kSide], u - std::floor(u));
      };
      return static_cast<float>(std::lerp(along(row), along(row + 1), v - std::floor(v)));
    };
    const float light = 0.45F + 0.2F * noise(5) + 0.12F * noise(13) + 0.08F * noise(31);
    return Rgb{light * tint[0], light * tint[1], light * tint[2]};
  };
}

Painting boxed(Painting inner, Area area) {
  return [=, inner = std::move(inner)](double x, double y) {
    const Area place = Area{x, y}.relative_to(area);
    return place.left >= 0 && place.left < 1 && place.top >= 0 && place.top < 1
               ? inner(place.left, place.top)
               : Rgb{};
  };
}

void paint(const MutableFrame& frame, const Painting& painting) {
  const FrameLayout& layout = frame.layout;
  const PixelFormat& format = *layout.format;
  const Rect visible = frame.visible();
  const auto stored_at = [&](double x, double y) {
    Rgb rgb = painting((x - visible.x) / visible.width, (y - visible.y) / visible.height);
    for (float& value : rgb) value = from_sdr(layout.colorimetry.transfer, value);
    return layout.encode(rgb);
  };
  const Component& chroma = format.components[1];
  const int across = 1 << chroma.shift_x;
  const int down = 1 << chroma.shift_y;
  for_each_cell(visible.size(), [&](int column, int row) {
    const int x = visible.x + column;
    const int y = visible.y + row;
    Rgb stored = stored_at(x + 0.5, y + 0.5);
    frame.write(0, x, y, stored[0]);
    if (format.alpha >= 0) frame.row(0, y)[4 * x + format.alpha] = 255;
    if ((x % across != 0 && column > 0) || (y % down != 0 && row > 0)) return;
    if (across > 1) stored = stored_at(x + across / 2.0, y + down / 2.0);
    for (int c = 1; c < format.component_count; ++c) frame.write(c, x, y, stored[c]);
  });
}

TestFrame::TestFrame(const FrameLayout& layout, const Painting& painting, int row_padding)
    : frame(layout, {}, {}) {
  for (int plane = 0; plane < layout.format->plane_count(); ++plane) {
    const Rect samples = layout.format->samples_of(frame.visible(), plane);
    frame.strides[plane] = samples.width * layout.format->sample_bytes() + row_padding;
    memory[plane].assign(frame.strides[plane] * samples.height - row_padding, 0xA5);
    frame.planes[plane] = memory[plane].data();
  }
  paint(frame, painting);
}

std::vector<float> Dice::reals(size_t count, float least, float most) {
  std::vector<float> values(count);
  for (float& value : values) value = real(least, most);
  return values;
}

Planes Dice::planes(Size size, int channels, float least, float most) {
  Planes planes(size, channels);
  planes.fill(NAN);
  for_each_cell({size.width, size.height * channels},
                [&](int x, int row) { planes.at(x, row) = real(least, most); });
  return planes;
}

void on_each_target(const std::function<void()>& test) {
  const std::string before = simd::current();
  for (const std::string& target : simd::available()) {
    SCOPED_TRACE(target);
    simd::cap(target);
    ASSERT_EQ(simd::current(), target);
    test();
  }
  simd::cap(before);
}

Density bumps(const std::vector<std::pair<Point, float>>& peaks, double sigma) {
  Density density{Planes({64, 36})};
  for_each_cell({64, 36}, [&](int x, int y) {
    double sum = 0.005;
    for (const auto& [place, height] : peaks) {
      sum += height * std::exp(-0.5 * std::pow(std::hypot((x + 0.5) / 64 - place.x,
                                                          ((y + 0.5) / 36 - place.y) * 9 / 16) /
                                                   sigma,
                                               2));
    }
    density.values.at(x, y) = static_cast<float>(sum);
  });
  normalise_mean(density.values);
  return density;
}

Area face_at(Point middle) {
  return Area{middle.x, middle.y, middle.x, middle.y}.grown(0.04, 0.1);
}

Density people(const std::vector<std::pair<Point, float>>& peaks) {
  Density density = bumps(peaks);
  const Size size = density.values.size();
  Planes& faces = density.labels[kFaces];
  faces.reshape(size);
  faces.fill(0);
  for_each_cell(size, [&](int x, int y) {
    const Area cell = Area::of({x, y, 1, 1}, {0, 0, size.width, size.height});
    for (const auto& [middle, height] : peaks)
      faces.at(x, y) +=
          static_cast<float>(face_at(middle).intersection(cell).extent() / cell.extent());
  });
  return density;
}

Point peak_of(const Density& density) {
  const Planes& map = density.values;
  const float highest = moments(map).highest;
  Area place;
  for_each_cell(map.size(), [&](int x, int y) {
    if (map.at(x, y) >= highest * (1 - 1e-5F))
      place = Area{(x + 0.5) / map.width(), (y + 0.5) / map.height()}.placed_in(density.area);
  });
  return {place.left, place.top};
}

double distance(Point a, Point b) {
  return std::hypot(a.x - b.x, a.y - b.y);
}

double correlation(const Density& a, const Density& b) {
  Planes one;
  Planes two;
  DensitySampler().sample(a, {64, 36}, one);
  DensitySampler().sample(b, {64, 36}, two);
  const Moments first = moments(one);
  const Moments second = moments(two);
  modulate(one, two);
  return (moments(one).mean - first.mean * second.mean) / (first.deviation * second.deviation);
}

double largest_difference(const Planes& a, const Planes& b) {
  if (a.size() != b.size() || a.channels() != b.channels()) return INFINITY;
  double largest = 0;
  for_each_cell({a.width(), a.height() * a.channels()}, [&](int x, int row) {
    const double difference = std::abs(a.at(x, row) - b.at(x, row));
    largest = std::isnan(difference) ? INFINITY : std::max(largest, difference);
  });
  return largest;
}

}  // namespace saliency::test
