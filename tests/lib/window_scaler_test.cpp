// SPDX-License-Identifier: LGPL-2.1-or-later

#include "image/window_scaler.h"

#include <gtest/gtest.h>

#include "image/tone_mapper.h"
#include "support/pictures.h"

namespace saliency::test {
namespace {

// Keys's cubic with a = -1/2.
double cubic(double x) {
  x = std::abs(x);
  if (x >= 2) return 0;
  return x < 1 ? 1.5 * x * x * x - 2.5 * x * x + 1 : -0.5 * x * x * x + 2.5 * x * x - 4 * x + 2;
}

// One output sample of a component, written plainly. The window lies well inside the frame.
double scaled_sample(const Frame& from, int c, const Area& source, Size target, int x, int y) {
  const Component& component = from.layout.format->components[c];
  const Point unit{1.0 * (1 << component.shift_x), 1.0 * (1 << component.shift_y)};
  const Point step{source.width() / target.width, source.height() / target.height};
  const Point middle{source.left / unit.x + ((x >> component.shift_x) + 0.5) * step.x,
                     source.top / unit.y + ((y >> component.shift_y) + 0.5) * step.y};
  double sum = 0;
  double total = 0;
  for_each_cell({25, 25}, [&](int i, int j) {
    const int column = static_cast<int>(middle.x) + i - 12;
    const int row = static_cast<int>(middle.y) + j - 12;
    const double weight = cubic((column + 0.5 - middle.x) / std::max(step.x, 1.0)) *
                          cubic((row + 0.5 - middle.y) / std::max(step.y, 1.0));
    if (weight == 0) return;
    sum += weight * from.read(c, column << component.shift_x, row << component.shift_y);
    total += weight;
  });
  return sum / total;
}

TEST(WindowScaler, IsBicubicInEveryFormat) {
  const Area source{10.3, 6.6, 90.3, 61.2};
  for (const PixelFormat& format : PixelFormat::all()) {
    const TestFrame from({&format, {101, 71}}, patchwork(1));
    for (const Size size : {Size{149, 101}, {46, 30}}) {
      on_each_target([&] {
        const TestFrame to({&format, size}, flat(0));
        WindowScaler().scale(from.frame, source, to.frame, {0, 0, size.width, size.height});
        const double level = 1 << format.shift;
        // Near the window's edges it repeats them, where the formula would read on.
        for (int y = 10; y < size.height - 10; y += 7) {
          for_each_cell({size.width - 20, format.component_count}, [&](int x, int c) {
            const double wanted = scaled_sample(from.frame, c, source, size, x + 10, y);
            ASSERT_NEAR(to.frame.read(c, x + 10, y),
                        std::clamp(wanted, 0.0, ((1 << format.depth) - 1) * level), 0.51 * level)
                << format.name;
          });
        }
      });
    }
  }
}

TEST(WindowScaler, ReadsOnlyItsWindowAndWritesAllOfItsTargetAtAnySize) {
  Dice dice;
  WindowScaler scaler;
  for (int trial = 0; trial < 400; ++trial) {
    const PixelFormat& format = PixelFormat::all()[trial % PixelFormat::all().size()];
    const Size frame{dice.integer(1, 60), dice.integer(1, 60)};
    const Size output{dice.integer(1, 70), dice.integer(1, 70)};
    const auto rect_in = [&](Size size) {
      const int x = dice.integer(0, size.width - 1) / 2 * 2;
      const int y = dice.integer(0, size.height - 1) / 2 * 2;
      return Rect{x, y, size.width - x, size.height - y};
    };
    const Rect window = rect_in(frame);
    const Rect target = rect_in(output);
    const bool interlaced = trial % 3 == 0;
    const TestFrame from({&format, frame, {}, 1, interlaced},
                         boxed(flat(0.6F), Area::of(window, {0, 0, frame.width, frame.height})));
    const TestFrame to({&format, output, {}, 1, interlaced}, flat(0.2F));
    const int outside = to.frame.read(0, 0, 0);
    scaler.scale(from.frame, Area::of(window), to.frame, target);
    int wrong = 0;
    for_each_cell(output, [&](int x, int y) {
      const int wanted =
          x >= target.x && y >= target.y ? from.frame.read(0, window.x, window.y) : outside;
      wrong += to.frame.read(0, x, y) != wanted ? 1 : 0;
    });
    ASSERT_EQ(wrong, 0) << trial << " " << format.name;
  }
}

TEST(WindowScaler, KeepsTheFieldsOfAnInterlacedFrameApartAndInTheirPlaces) {
  const FrameLayout layout{&PixelFormat::named("GRAY8"), {8, 40}, {}, 1, true};
  const TestFrame from(layout, flat(0));
  for_each_cell(layout.size, [&](int x, int y) {
    from.frame.write(0, x, y, static_cast<float>(3 * y + y % 2 * 100));
  });
  const TestFrame to({layout.format, {8, 60}, {}, 1, true}, flat(0));
  WindowScaler().scale(from.frame, {0, 5, 8, 35}, to.frame, {0, 0, 8, 60});
  for (int y = 8; y < 52; ++y)
    EXPECT_NEAR(to.frame.read(0, 4, y), 3 * (4.5 + (y + 0.5) / 2) + y % 2 * 100, 0.51) << y;
}

TEST(ToneMapper, GivesBackTheMidTonesThatWentIntoHdr) {
  for (const Transfer transfer : {Transfer::kPq, Transfer::kHlg}) {
    for (const Rgb colour : {Rgb{0.1F, 0.1F, 0.1F}, {0.7F, 0.5F, 0.4F}, {0.2F, 0.6F, 0.8F}}) {
      const Size size{37, 5};
      const TestFrame hdr(
          {&PixelFormat::named("I420_10LE"), size, {0.2627F, 0.0593F, false, transfer}},
          [&](double, double) { return colour; });
      const TestFrame sdr({&PixelFormat::named("I420"), size, {0.2126F, 0.0722F, false}}, flat(0));
      ToneMapper().convert(hdr.frame, sdr.frame);
      for_each_cell({size.width, 3 * size.height}, [&](int x, int row) {
        ASSERT_NEAR(sdr.frame.read(row % 3, x, row / 3), sdr.frame.layout.encode(colour)[row % 3],
                    2);
      });
    }
  }
}

}  // namespace
}  // namespace saliency::test
