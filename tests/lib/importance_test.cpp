// SPDX-License-Identifier: LGPL-2.1-or-later

#include <gtest/gtest.h>

#include <cmath>

#include "core/plane_math.h"
#include "importance/qp_offsets.h"
#include "support/pictures.h"

namespace saliency::test {
namespace {

constexpr Size kFrame{1000, 562};
constexpr Size kBlocks{63, 36};
constexpr Step kNextFrame{1.0 / 30, false};
constexpr Step kLongAfter{10, false};

Planes offsets_of(const Density& map, const Luma& luma = {kFrame}, double strength = 1,
                  float masking = 0) {
  return QpOffsets().update(&map, luma, strength, {masking}, {}).offsets;
}

float at(const Planes& blocks, Point place) {
  return blocks.at(static_cast<int>(place.x * blocks.width()),
                   static_cast<int>(place.y * blocks.height()));
}

Luma luma_of(const TestFrame& picture) {
  const Frame& frame = picture.frame;
  return {frame.layout.size, frame.planes[0], frame.strides[0], frame.layout.format->depth};
}

TEST(Contrast, IsTheVarianceAndTheMeanSquaredStepOfEveryOtherRow) {
  on_each_target([] {
    Dice dice;
    for (const char* format : {"I420", "I420_10LE"}) {
      for (const Size size : {Size{18, 2}, Size{32, 16}, Size{70, 42}}) {
        const TestFrame picture(format, size,
                                [&](double, double) { return flat(dice.real(0, 1))(0, 0); });
        Contrast found;
        measure_contrast(luma_of(picture), found);
        ASSERT_EQ(found.variance.size(), blocks_over(size, 16));
        const double level = picture.frame.layout.format->depth > 8 ? 4 : 1;
        for_each_cell(found.variance.size(), [&](int column, int row) {
          const int left = std::min(16 * column, size.width - 17);
          const int top = std::max(std::min(16 * row, size.height - 16), 0);
          double sum = 0;
          double squares = 0;
          double steps = 0;
          for_each_cell({16, 8}, [&](int x, int y) {
            const int line = std::min(top + 2 * y, size.height - 1);
            const double here = picture.frame.read(0, left + x, line) / level;
            sum += here / 128;
            squares += here * here / 128;
            steps += std::pow(picture.frame.read(0, left + x + 1, line) / level - here, 2) / 128;
          });
          EXPECT_NEAR(found.variance.at(column, row), squares - sum * sum, 0.05);
          EXPECT_NEAR(found.sharpness.at(column, row), steps, 0.05);
        });
      }
    }
  });
}

TEST(QpOffsets, AreZeroForAFlatMapWhateverThePicture) {
  const TestFrame picture("I420", kFrame, patchwork(1));
  const Moments found = moments(offsets_of(bumps({}), luma_of(picture), 3, 1));
  EXPECT_EQ(found.lowest, 0);
  EXPECT_EQ(found.highest, 0);
  Density letterboxed = bumps({});
  letterboxed.area = {0, 0.2, 1, 0.8};
  EXPECT_NEAR(moments(offsets_of(letterboxed)).deviation, 0, 0.05);
}

TEST(QpOffsets, KeepThePlainQualityUnderAnyMapAndAreBounded) {
  Dice dice;
  for (int trial = 0; trial < 30; ++trial) {
    const auto place = [&] { return Point{dice.real(0.1F, 0.9F), dice.real(0.1F, 0.9F)}; };
    const Density map = bumps({{place(), 1}, {place(), dice.real(0, 1)}}, dice.real(0.04F, 0.15F));
    const Planes offsets = offsets_of(map);
    Planes weighted;
    DensitySampler().sample(map, kBlocks, weighted);
    modulate(weighted, offsets);
    EXPECT_NEAR(moments(weighted).mean, -0.4, 0.4) << trial;
    EXPECT_GT(moments(offsets).mean, 2) << trial;
    EXPECT_GE(moments(offsets).lowest, QpOffsets::kLowest);
    EXPECT_LE(moments(offsets).highest, QpOffsets::kHighest);
    EXPECT_FLOAT_EQ(moments(offsets_of(map, {kFrame}, 0.5)).highest, moments(offsets).highest / 2);
  }
}

TEST(QpOffsets, FollowAMapSmoothlyWithinAShotAndFadeWithoutOne) {
  QpOffsets offsets;
  const Density level = bumps({});
  const Density spike = bumps({{{0.25, 0.5}, 1}}, 0.01);
  offsets.update(&level, {kFrame}, 1, {}, {});
  const float first = moments(offsets.update(&spike, {kFrame}, 1, {}, kNextFrame).offsets).highest;
  const Planes settled = offsets.update(&spike, {kFrame}, 1, {}, kLongAfter).offsets;
  EXPECT_NEAR(first, 0.35 * moments(settled).highest, 0.5);
  EXPECT_NEAR(settled.at(15, 17), moments(settled).lowest, 1e-3);
  EXPECT_EQ(moments(offsets.update(nullptr, {kFrame}, 1, {}, kLongAfter).offsets).highest, 0);
}

TEST(QpOffsets, ShieldFacesTextLetteringAndWhatLiesBeyondTheMap) {
  constexpr Point kCorner{0.85, 0.85};
  const Density map = bumps({{{0.3, 0.4}, 1}});
  ASSERT_GT(at(offsets_of(map), kCorner), 6);
  for (const Label label : {kFaces, kText}) {
    Density labelled = map;
    labelled.labels[label] = people({{kCorner, 1}}).labels[kFaces];
    EXPECT_EQ(at(offsets_of(labelled, {kFrame}, 3), kCorner), 0);
    // A shield that the model loses for one frame stays.
    QpOffsets offsets;
    offsets.update(&labelled, {kFrame}, 1, {}, {});
    EXPECT_LT(at(offsets.update(&map, {kFrame}, 1, {}, kNextFrame).offsets, kCorner), 2.5);
  }

  Density letterboxed = map;
  letterboxed.area = {0, 0.2, 1, 0.8};
  EXPECT_EQ(at(offsets_of(letterboxed), kCorner), 0);
  EXPECT_GT(at(offsets_of(letterboxed), {0.85, 0.7}), 6);

  // Strokes two pixels wide are lettering. One outline of the same contrast is not.
  const auto offset_with_stripes = [&](int width) {
    const TestFrame picture("I420", kFrame, [&](double x, double y) {
      const bool lit = y > 0.8 && static_cast<int>(x * kFrame.width + 5) / width % 2 == 0;
      return flat(lit ? 0.85F : 0.2F)(0, 0);
    });
    return at(offsets_of(map, luma_of(picture)), kCorner);
  };
  EXPECT_EQ(offset_with_stripes(2), 0);
  EXPECT_GT(offset_with_stripes(16), 6);
}

TEST(QpOffsets, UndoPartOfTheEncodersOwnMaskingOfDetail) {
  const TestFrame picture("I420", kFrame, [](double x, double y) {
    return flat(y < 0.5 ? 0.5F : static_cast<float>(0.5 + 0.3 * std::sin(x * 400)))(0, 0);
  });
  const Density map = bumps({{{0.5, 0.5}, 1}}, 0.1);
  const auto gap = [&](float masking) {
    const Planes offsets = offsets_of(map, luma_of(picture), 1, masking);
    return offsets.at(31, 13) - offsets.at(31, 22);
  };
  EXPECT_NEAR(gap(0), 0, 0.2);
  // The waves have a variance of about 2^11, which x264 would raise by 4.6 steps.
  EXPECT_NEAR(gap(1), 0.7 * 4.6, 0.5);
}

TEST(OffsetGrid, PoolsMeansKeepsShieldsAndRepeatsItsEdge) {
  OffsetGrid grid{16, Planes({5, 2}), Planes({5, 2})};
  grid.shields.fill(0);
  for_each_cell({5, 2},
                [&](int x, int y) { grid.offsets.at(x, y) = static_cast<float>(2 * x - y); });
  grid.shields.at(3, 1) = 1;
  OffsetGrid pooled;
  grid.pool(32, pooled);
  grid.borrow_shields(pooled);
  EXPECT_EQ(grid.offsets.at(2, 0), 0);
  EXPECT_EQ(grid.offsets.at(1, 0), 2);
  std::vector<float> cells(14);
  pooled.lay_out(16, 7, cells);
  EXPECT_EQ(cells,
            (std::vector<float>{0.5, 0.5, 0, 0, 7.5, 7.5, 7.5, 0.5, 0.5, 0, 0, 7.5, 7.5, 7.5}));
}

}  // namespace
}  // namespace saliency::test
