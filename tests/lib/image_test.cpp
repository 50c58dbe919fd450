// SPDX-License-Identifier: LGPL-2.1-or-later

#include <gtest/gtest.h>

#include <cmath>

#include "analysis/frame_reader.h"
#include "core/plane_math.h"
#include "drawing/blender.h"
#include "drawing/gray_painter.h"
#include "image/colour.h"
#include "image/gray_reader.h"
#include "image/resampler.h"
#include "support/pictures.h"
#include "support/scratch.h"

namespace saliency::test {
namespace {

// The mean of a step function over a part of it, at least one step wide, with its ends repeated.
template <typename Sample>
double box_mean(double from, double to, int first, int last, const Sample& sample) {
  const double middle = (from + to) / 2;
  const double reach = std::max(to - from, 1.0) / 2;
  double sum = 0;
  for (auto i = static_cast<int>(std::floor(middle - reach)); i < middle + reach; ++i) {
    sum += (std::min(i + 1.0, middle + reach) - std::max(i + 0.0, middle - reach)) *
           sample(std::clamp(i, first, last));
  }
  return sum / (2 * reach);
}

// One component's mean over cell (x, y) of a grid laid on `rect`, in 0..1 or -0.5..0.5.
double component_mean(const Frame& frame, int c, const Rect& rect, Size grid, int x, int y) {
  if (c >= frame.layout.format->component_count) return 0;
  const Component& place = frame.layout.format->components[c];
  const auto along = [](int start, int length, int cells, int cell, int shift, const auto& sample) {
    const auto edge = [&](int i) {
      return std::ldexp(start + static_cast<double>(length) * i / cells, -shift);
    };
    return box_mean(edge(cell), edge(cell + 1), start >> shift, (start + length - 1) >> shift,
                    sample);
  };
  const double stored = along(rect.y, rect.height, grid.height, y, place.shift_y, [&](int row) {
    return along(rect.x, rect.width, grid.width, x, place.shift_x, [&](int column) {
      return frame.read(c, column << place.shift_x, row << place.shift_y);
    });
  });
  return (stored - frame.layout.range(c).zero) / frame.layout.range(c).span;
}

Picture plain_picture(const Frame& frame, const Rect& rect, const PictureSpec& spec) {
  const Size grid = spec.grid(static_cast<double>(rect.width) / rect.height);
  Picture picture{spec, {}, Planes(grid * spec.luma_side), Planes(grid * spec.rgb_side, 3)};
  const bool rgb = frame.layout.format->rgb;
  for_each_cell(picture.luma.size(), [&](int x, int y) {
    for (int c = 0; c < (rgb ? 3 : 1); ++c) {
      picture.luma.at(x, y) +=
          static_cast<float>(component_mean(frame, c, rect, picture.luma.size(), x, y)) *
          (rgb ? kLumaWeights[c] : 1);
    }
  });
  const double kr = frame.layout.colorimetry.kr;
  const double kb = frame.layout.colorimetry.kb;
  for_each_cell(picture.rgb.size(), [&](int x, int y) {
    std::array<double, 3> v{};
    for (int c = 0; c < 3; ++c) v[c] = component_mean(frame, c, rect, picture.rgb.size(), x, y);
    const double red = v[0] + 2 * (1 - kr) * v[2];
    const double blue = v[0] + 2 * (1 - kb) * v[1];
    if (!rgb) v = {red, (v[0] - kr * red - kb * blue) / (1 - kr - kb), blue};
    for (int c = 0; c < 3; ++c)
      picture.rgb.at(x, y, c) = static_cast<float>(std::clamp(v[c], 0.0, 1.0));
  });
  return picture;
}

TEST(Scaler, IsAnAreaAverageForAnyFormatSizeStrideAndWindow) {
  on_each_target([] {
    Dice dice;
    Scaler scaler;
    Picture picture;
    for (const PixelFormat& format : PixelFormat::all()) {
      for (const int most : {6, 70, 400}) {
        const Size size{dice.integer(1, most), dice.integer(1, most / 2)};
        const bool hd = dice.integer(0, 1) == 1;
        const FrameLayout layout{
            &format, size, {hd ? 0.2126F : 0.299F, hd ? 0.0722F : 0.114F, format.rgb || !hd}};
        const TestFrame noise(
            layout,
            [&](double, double) { return Rgb{dice.real(0, 1), dice.real(0, 1), dice.real(0, 1)}; },
            dice.integer(0, 9));
        Rect rect{dice.integer(0, size.width / 3), dice.integer(0, size.height / 3), 0, 0};
        rect = {rect.x, rect.y, dice.integer((size.width - rect.x + 1) / 2, size.width - rect.x),
                size.height - rect.y};
        const PictureSpec spec{6, 8, 2};
        SCOPED_TRACE(fmt::format("{} {}x{}", format.name, size.width, size.height));
        scaler.scale(noise.frame, rect, spec, picture);
        const Picture expected = plain_picture(noise.frame, rect, spec);
        EXPECT_LT(largest_difference(picture.luma, expected.luma), 0.004);
        // In a packed frame that is enlarged, colour is averaged from the interpolated luma rows.
        if (rect.height >= 4 * picture.luma.height()) {
          EXPECT_LT(largest_difference(picture.rgb, expected.rgb), 0.008);
        }
      }
    }
  });
}

TEST(Scaler, GivesTheSameColoursFromEveryFormat) {
  const PictureSpec spec{24, 8, 2};
  Picture expected;
  FrameReader().read(TestFrame("RGB", {384, 216}, landscape(1)).frame, spec, expected);
  for (const PixelFormat& format : PixelFormat::all()) {
    if (format.component_count == 1) continue;
    Picture picture;
    FrameReader().read(
        TestFrame({&format, {384, 216}, {0.2126F, 0.0722F, format.rgb}}, landscape(1), 3).frame,
        spec, picture);
    EXPECT_LT(largest_difference(picture.rgb, expected.rgb), 0.02) << format.name;
  }
}

TEST(Scaler, BringsHdrToTheSameScene) {
  on_each_target([] {
    for (const auto& [transfer, signal] :
         {std::pair{Transfer::kPq, 0.58F}, {Transfer::kHlg, 0.75F}}) {
      Planes white({1, 1});  // BT.2408's reference white.
      white.fill(signal);
      to_sdr({.transfer = transfer}, white);
      EXPECT_NEAR(white.at(0, 0), 0.965, 0.01);
    }
    Planes red({1, 1}, 3);  // BT.709's red, in BT.2020's primaries.
    for (int c = 0; c < 3; ++c) red.at(0, 0, c) = std::sqrt(Rgb{0.6274F, 0.0691F, 0.0164F}[c]);
    to_sdr({.bt2020_primaries = true}, red);
    EXPECT_NEAR(red.at(0, 0, 0), 1, 0.01);
    EXPECT_NEAR(red.at(0, 0, 1) + red.at(0, 0, 2), 0, 0.02);
  });
}

TEST(Scaler, SeesNothingUnderZeroAlpha) {
  on_each_target([] {
    for (const char* name : {"RGBA", "ABGR"}) {
      Dice dice;
      TestFrame hidden(name, {99, 50},
                       [&](double, double) { return Rgb{dice.real(0, 1), dice.real(0, 1), 0}; });
      for (size_t i = hidden.frame.layout.format->alpha; i < hidden.memory[0].size(); i += 4)
        hidden.memory[0][i] = 0;
      Picture picture;
      FrameReader().read(hidden.frame, {6, 8, 2}, picture);
      EXPECT_NEAR(moments(picture.luma).lowest, 0.5, 0.005);
      EXPECT_NEAR(moments(picture.luma).highest, 0.5, 0.005);
    }
  });
}

TEST(Resampler, MatchesItsFiltersAppliedPlainly) {
  on_each_target([] {
    Dice dice;
    for (int trial = 0; trial < 30; ++trial) {
      const Planes in = dice.planes({dice.integer(1, 90), dice.integer(1, 20)}, 2);
      const auto filter = [&](int inputs) {
        const int outputs = dice.integer(1, 70);
        return trial % 2 == 0 ? triangle_filter(inputs, outputs)
                              : gaussian_filter(outputs, 1.5).after(area_filter(inputs, outputs));
      };
      const Filter across = filter(in.width());
      const Filter down = filter(in.height());
      Planes expected({across.size(), down.size()}, 2);
      for_each_cell({across.size(), 2 * down.size()}, [&](int x, int row) {
        const Filter::Taps& h = across.outputs[x];
        const Filter::Taps& v = down.outputs[row % down.size()];
        for_each_cell({h.end() - h.first, v.end() - v.first}, [&](int i, int j) {
          expected.at(x, row) +=
              h.weights[i] * v.weights[j] * in.at(h.first + i, v.first + j, row / down.size());
        });
      });
      Planes out;
      Resampler(across, down).apply(in, out);
      ASSERT_LT(largest_difference(out, expected), 1e-5);
    }
  });
}

TEST(Filter, HalvingIsBinomial) {
  EXPECT_EQ(triangle_filter(8, 4).outputs[1].weights,
            (std::vector<float>{0.125F, 0.375F, 0.375F, 0.125F}));
}

TEST(Reorient, IsUndoneByItsInverse) {
  const Planes original = Dice().planes({5, 3}, 2);
  for (int bits = 0; bits < 8; ++bits) {
    const Orientation orientation{(bits & 1) != 0, (bits & 2) != 0, (bits & 4) != 0};
    Planes turned;
    Planes back;
    reorient(original, orientation, turned);
    reorient(turned, orientation.inverse(), back);
    EXPECT_EQ(largest_difference(back, original), 0);
  }
}

TEST(Blender, BlendsAsThePlainFormulaInEveryFormat) {
  on_each_target([] {
    Dice dice;
    for (const PixelFormat& format : PixelFormat::all()) {
      const FrameLayout layout{&format, {2 * dice.integer(10, 60), 2 * dice.integer(4, 9)}};
      const TestFrame before(layout, landscape(2));
      const TestFrame after(layout, landscape(2));
      // Clear on the left, rising to a half-opaque red on the right.
      std::vector<Paint> cells(2 + Blender::kSpareCells);
      cells[1] = mix_paint(layout, {1, 0, 0}, 0.5F);
      Blender().apply(cells, {2, 1}, after.frame);
      for_each_cell({layout.size.width, layout.size.height * format.component_count}, [&](int x,
                                                                                          int row) {
        const int c = row / layout.size.height;
        const int y = row % layout.size.height;
        const int shift = format.components[c].shift_x;
        const double share =
            std::clamp(((x >> shift) + 0.5) / (layout.size.width >> shift) * 2 - 0.5, 0.0, 1.0);
        const double expected =
            before.frame.read(c, x, y) * (1 - share * 0.5) + share * cells[1][c];
        ASSERT_NEAR(after.frame.read(c, x, y), expected, share == 0 ? 0 : 0.7 * (1 << format.shift))
            << format.name;
      });
      EXPECT_TRUE(format.alpha < 0 || after.memory[0].end()[format.alpha - 4] == 255);
    }
  });
}

TEST(GrayMap, SmallLevelsKeepTheirShapeInEveryFormatAndRange) {
  std::vector<PixelFormat> formats(PixelFormat::all().begin(), PixelFormat::all().end());
  formats.push_back({.name = "GRAY16_LE", .components = {}, .component_count = 1, .depth = 16});
  on_each_target([&] {
    Dice dice;
    for (const PixelFormat& format : formats) {
      // Counts from 0 to 8 on a few pixels. Each cell is the mean of 3x3.
      const FrameLayout layout{&format, {384, 216}, {.full_range = dice.integer(0, 1) == 0}};
      const TestFrame picture(layout, flat(0));
      Planes expected({128, 72});
      expected.fill(0);
      for (int spot = 0; spot < 128; ++spot) {
        const int x = 3 * spot + dice.integer(0, 2);
        const int y = dice.integer(0, 215);
        const auto count = static_cast<float>(dice.integer(0, 8) << format.shift);
        for (int c = 0; c < (format.rgb ? 3 : 1); ++c)
          picture.frame.write(c, x, y, layout.range(0).zero + count);
        expected.at(x / 3, y / 3) = count;
      }
      normalise_mean(expected);
      Planes found;
      GrayReader().read(picture.frame, found);
      ASSERT_LT(largest_difference(found, expected), 0.01) << format.name;
    }
  });
}

TEST(GrayMap, ShowsDensityOverItsRangeAndReadsBack) {
  on_each_target([] {
    const Density density = bumps({{{0.3, 0.6}, 1}}, 0.1);
    for (const int bits : {8, 16}) {
      std::vector<uint8_t> pixels(size_t{331} * 187 * bits / 8);
      const GrayImage image{pixels.data(), 331 * bits / 8, {331, 187}, bits};
      GrayPainter().paint(density, image);
      Density back;
      const PixelFormat format{.components = {}, .component_count = 1, .depth = bits};
      GrayReader().read({{&format, image.size}, {image.data}, {image.stride}}, back.values);
      EXPECT_GT(correlation(density, back), 0.999);
      EXPECT_GE(pixels[(112 * 331 + 99 + 1) * bits / 8 - 1], 250);
      GrayPainter().paint(bumps({}), image);
      EXPECT_NEAR(pixels.back(), 63.5, 0.5);  // A flat map is a quarter of white.
    }
  });
}

TEST(Frame, RefusesWhatIsPastItsLimits) {
  TestFrame small("I420", {4, 4}, flat(0));
  small.frame.crop = {2, 2, 4, 4};
  EXPECT_TRUE(refuses([&] { small.frame.check(); }, "crop"));
  small.frame.layout.size = {kMaxFrameSide + 1, 4};
  EXPECT_TRUE(refuses([&] { small.frame.check(); }, "16384"));
}

}  // namespace
}  // namespace saliency::test
