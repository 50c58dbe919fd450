// SPDX-License-Identifier: LGPL-2.1-or-later

// The library as an outside program sees it.
#include <gtest/gtest.h>
#include <saliency.h>

#include <fstream>
#include <numeric>
#include <sstream>

namespace saliency {
namespace {

constexpr Size kSize{320, 180};

// Gray, with a bright square whose middle is at (x, 60).
std::vector<uint8_t> square_at(int x) {
  std::vector<uint8_t> pixels(kSize.area(), 80);
  for_each_cell({20, 20}, [&](int i, int j) { pixels[(50 + j) * kSize.width + x - 10 + i] = 240; });
  return pixels;
}

Frame view_of(const std::vector<uint8_t>& pixels) {
  return {{&PixelFormat::named("GRAY8"), kSize}, {pixels.data()}, {kSize.width}};
}

Map spot_at(int column, double time = 0, uint32_t shot = 0) {
  std::vector<float> cells(size_t{32} * 18, 1e-5F);
  cells[9 * 32 + column] = 1;
  return {{32, 18}, cells, {}, time, shot};
}

TEST(Api, AMapOutlivesItsAnalyserAndLaterFrames) {
  std::vector<Map> maps;
  {
    Analyser analyser(load_model("lcksvd/fast"));
    for (const int x : {80, 240}) maps.push_back(analyser.analyse(view_of(square_at(x))));
  }
  EXPECT_NEAR(RegionFinder().find(maps[0]).at(0).focus.x, 0.25, 0.03);
  EXPECT_NEAR(RegionFinder().find(maps[1]).at(0).focus.x, 0.75, 0.03);
  EXPECT_NE(maps[0].shot(), maps[1].shot());
  const std::vector<float> cells = maps[0].values();
  ASSERT_EQ(cells.size(), maps[0].size().area());
  EXPECT_NEAR(std::reduce(cells.begin(), cells.end()) / static_cast<float>(cells.size()), 1, 1e-4);
  const std::vector<float> pixels = maps[0].sample(kSize);
  EXPECT_NEAR((std::ranges::max_element(pixels) - pixels.begin()) % kSize.width, 80, 10);
}

TEST(Api, AModelLoadsFromBytes) {
  const std::string path = TEST_DATA "/format-1/threshold.safetensors";
  std::string bytes = (std::ostringstream() << std::ifstream(path).rdbuf()).str();
  const auto model = load_model(std::as_bytes(std::span(bytes)));
  bytes.assign(bytes.size(), 'x');
  const std::vector<uint8_t> picture = square_at(100);
  EXPECT_EQ(Analyser(model).analyse(view_of(picture)).values(),
            Analyser(load_model(path)).analyse(view_of(picture)).values());
  EXPECT_THROW(load_model(std::as_bytes(std::span(bytes))), Error);
}

TEST(Api, TimesJoinFramesIntoAShotUntilAReset) {
  Analyser analyser(load_model("lcksvd/fast"), {.region_boost = 0.8});
  const Map first = analyser.analyse(view_of(square_at(100)), 7);
  const Map second =
      analyser.analyse(view_of(square_at(102)), 7.04, std::array{Area{0.7, 0.7, 0.8, 0.8}});
  EXPECT_EQ(second.shot(), first.shot());
  EXPECT_NEAR(second.time() - first.time(), 0.04, 1e-9);
  EXPECT_GT(second.sample({10, 10})[77], 3 * first.sample({10, 10})[77]);
  analyser.reset();
  EXPECT_NE(analyser.analyse(view_of(square_at(102)), 7.08).shot(), first.shot());
}

TEST(Api, EachUseFollowsTheMapsShots) {
  RegionFinder regions;
  Cropper cropper({.size = kSize}, 9.0 / 16);
  QuantiserOffsets offsets(kSize);
  std::vector<int> ids;
  std::vector<int> lefts;
  std::vector<ptrdiff_t> best_columns;
  for (const Map& map : {spot_at(6), spot_at(6, 0.04), spot_at(25, 0.08, 1)}) {
    ids.push_back(regions.track(map).at(0).id);
    cropper.observe(map);
    lefts.push_back(cropper.place().x);
    const std::vector<float> blocks = offsets.next(map);
    ASSERT_EQ(blocks.size(), 20 * 12);
    best_columns.push_back((std::ranges::min_element(blocks) - blocks.begin()) % 20);
  }
  EXPECT_EQ(ids, (std::vector{1, 1, 2}));
  EXPECT_NEAR(lefts[1] + 51, 65, 10);
  EXPECT_NEAR(lefts[2] + 51, 255, 10);
  EXPECT_EQ(best_columns, (std::vector<ptrdiff_t>{4, 4, 15}));
  EXPECT_THROW(cropper.place(), Error);
}

TEST(Api, TheOverlayDrawsWhereTheMapIsHigh) {
  std::vector<uint8_t> pixels(kSize.area(), 80);
  Overlay().draw(spot_at(8),
                 {{&PixelFormat::named("GRAY8"), kSize}, {pixels.data()}, {kSize.width}});
  EXPECT_GT(pixels[95 * kSize.width + 85], 150);
  EXPECT_EQ(pixels[20 * kSize.width + 280], 80);
}

TEST(Api, BadArgumentsAreErrors) {
  const auto model = load_model("lcksvd/fast");
  std::vector<uint8_t> pixels = square_at(100);
  const MutableFrame small({&PixelFormat::named("GRAY8"), {10, 10}}, {pixels.data()}, {10});
  EXPECT_THROW(load_model("no such model"), Error);
  EXPECT_THROW(Analyser(nullptr), Error);
  EXPECT_THROW(Analyser(model, {.smoothing = -1}), Error);
  EXPECT_THROW(Analyser(model).analyse({}), Error);
  EXPECT_THROW(Map({2, 2}, std::array{1.F, 2.F}), Error);
  EXPECT_THROW(Map({1, 1}, std::array{NAN}), Error);
  EXPECT_THROW(spot_at(1).sample({0, 5}), Error);
  EXPECT_THROW(RegionFinder().find(spot_at(1), {.most = -1}), Error);
  EXPECT_THROW(Cropper({.size = kSize}, 0), Error);
  EXPECT_THROW(QuantiserOffsets({-1, 1}), Error);
  EXPECT_THROW(Overlay().draw(spot_at(1), small, {.opacity = NAN}), Error);
  EXPECT_THROW(copy_window(view_of(pixels), {0, 0, 20, 20}, small), Error);
  EXPECT_THROW(copy_window(view_of(pixels), {315, 0, 10, 10}, small), Error);
}

}  // namespace
}  // namespace saliency
