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

TEST(Api, ScoresHaveKnownAnswers) {
  constexpr Size kSquare{100, 100};
  const std::array<Point, 4> hits{{{0.105, 0.105}, {0.205, 0.305}, {NAN, 0.5}, {1.2, 0.5}}};
  const std::array<Point, 1> others{{{0.9, 0.9}}};
  std::vector<float> map(kSquare.area(), 1);
  const Scores level = score(kSquare, map, hits, others, 3);
  EXPECT_EQ(level.auc, 0.5);
  EXPECT_EQ(level.sauc, 0.5);
  EXPECT_EQ(level.nss, 0);

  // Both fixations that count are on the bright half, one deviation above the mean.
  for_each_cell({50, 100}, [&](int x, int y) { map[y * kSquare.width + x] = 3; });
  const Scores half = score(kSquare, map, hits, others, 3);
  EXPECT_DOUBLE_EQ(half.auc, 0.75);
  EXPECT_DOUBLE_EQ(half.sauc, 1);
  EXPECT_NEAR(half.nss, 1, 1e-6);
  EXPECT_NEAR(half.kl, level.kl - std::log(1.5), 1e-4);

  for_each_cell(kSquare, [&](int x, int y) {
    const auto hill = [&](int across, int down) {
      return std::exp(-std::pow(std::hypot(x - across, y - down) / 3, 2) / 2);
    };
    map[y * kSquare.width + x] = static_cast<float>(hill(10, 10) + hill(20, 30));
  });
  const Scores perfect = score(kSquare, map, hits, {}, 3);
  EXPECT_NEAR(perfect.cc, 1, 1e-5);
  EXPECT_NEAR(perfect.sim, 1, 1e-5);
  EXPECT_NEAR(perfect.kl, 0, 1e-5);
  EXPECT_TRUE(std::isnan(perfect.sauc));
  EXPECT_THROW(score(kSquare, map, std::span(hits).last(2)), Error);
}

TEST(Api, ASampleOfAnySizeHasAMeanOfOne) {
  const Map map({2, 1}, std::array{1.F, 3.F}, {0, 0.25, 1, 0.75});
  for (const int width : {2, 14, 16, 50, 130}) {
    const std::vector<float> sample = map.sample({width, 4});
    EXPECT_EQ(sample.front(), 0);
    EXPECT_NEAR(sample[width], 1, 1e-5);
    EXPECT_NEAR(sample[3 * width - 1], 3, 1e-5);
    EXPECT_NEAR(std::reduce(sample.begin(), sample.end()), 4 * width, 1e-3);
  }
  std::array<float, 3> few{};
  EXPECT_THROW(map.sample({2, 2}, few), Error);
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
