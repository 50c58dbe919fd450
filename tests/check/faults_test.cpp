// SPDX-License-Identifier: LGPL-2.1-or-later

// What real streams bring, for every built-in model.
#include "check/harness.h"
#include "core/plane_math.h"
#include "image/picture.h"

namespace saliency::test {
namespace {

constexpr Size kSize{640, 360};

class Faults : public testing::TestWithParam<const char*> {
 protected:
  static Density still(const std::string& caps, const Painting& painting,
                       const std::string& properties = {}) {
    return Harness(GetParam() + properties, caps).analyse(painting);
  }
  static const Painting& scene() {
    static const Painting painting = landscape(4);
    return painting;
  }
  static Density usual() { return still(caps_of("I420", kSize), scene()); }
};

TEST_P(Faults, FeaturelessFramesHaveNoHotSpot) {
  Dice dice;
  const Painting noise = [&](double, double) {
    return Rgb{0.4F + 0.01F * dice.normal(), 0.4F + 0.01F * dice.normal(),
               0.4F + 0.01F * dice.normal()};
  };
  for (const Painting& painting : {flat(0), flat(1), flat(0.5F), noise}) {
    EXPECT_LT(moments(still(caps_of("I420", kSize), painting, " center-bias=0").values).highest,
              1.05);
  }
}

TEST_P(Faults, AFadeAndACheckerboardGiveFiniteMaps) {
  Harness harness(GetParam() + std::string(" center-bias=0 smoothing=0"),
                  caps_of("NV12", {320, 180}));
  const Painting board = [](double x, double y) {
    return flat((static_cast<int>(x * 16) + static_cast<int>(y * 9)) % 2 == 0 ? 0 : 1)(x, y);
  };
  EXPECT_NEAR(moments(harness.analyse(board).values).mean, 1, 1e-3);
  float peak = 0;
  for (const float light : {0.2F, 0.05F, 0.01F}) {
    const Density density =
        harness.analyse([&](double x, double y) { return flat(light * scene()(x, y)[0])(x, y); });
    EXPECT_NEAR(moments(density.values).mean, 1, 1e-3);
    peak = moments(density.values).highest;
  }
  EXPECT_LT(peak, 1.05);
}

TEST_P(Faults, AnySizeGivesAMapOfItsShape) {
  Harness harness(GetParam());
  for (const Size size : {Size{1, 1}, {2, 2}, {321, 241}, {8, 4096}, {360, 640}}) {
    harness.set_caps(caps_of("I420", size));
    const Density density = harness.analyse(scene());
    const double ratio = static_cast<double>(density.values.width()) / density.values.height() *
                         size.height / size.width;
    EXPECT_EQ(density.area, Area{});
    EXPECT_TRUE(size.width == 8 ? density.values.height() > 100 * density.values.width()
                                : std::abs(ratio - 1) < 0.1)
        << size.width;
  }
}

TEST_P(Faults, ADotNearACornerPeaksThere) {
  for (const auto& [size, dot] :
       {std::pair{Size{321, 241}, Point{0.1, 0.12}}, {{360, 640}, {0.9, 0.9}}}) {
    const Density density = still(caps_of("YUY2", size), with_dot(flat(0), dot, 0.02));
    EXPECT_LT(distance(peak_of(density), dot), 0.1) << size.width;
  }
  // Painting 8K pixel by pixel would take long.
  const std::string caps = caps_of("GRAY8", {7680, 4320});
  Owned<GstBuffer> huge(gst_buffer_new_allocate(nullptr, info_of(caps).size, nullptr));
  gst_buffer_memset(huge.get(), 0, 0, info_of(caps).size);
  for (gsize y = 400; y < 600; ++y) gst_buffer_memset(huge.get(), y * 7680 + 6800, 255, 200);
  EXPECT_LT(distance(peak_of(Harness(GetParam(), caps).analyse(std::move(huge))), {0.9, 0.116}),
            0.1);
}

TEST_P(Faults, PaddingAndCropMetaChangeNothing) {
  const Density expected = usual();
  const std::string caps = caps_of("I420", kSize);
  EXPECT_EQ(
      largest_difference(Harness(GetParam(), caps).analyse(buffer_of(caps, scene(), true)).values,
                         expected.values),
      0);

  const std::string whole = caps_of("I420", {700, 400});
  Owned<GstBuffer> cropped = buffer_of(whole, landscape(9), true);
  GstVideoCropMeta* crop = gst_buffer_add_video_crop_meta(cropped.get());
  std::tie(crop->x, crop->y, crop->width, crop->height) =
      std::tuple(40, 10, kSize.width, kSize.height);
  paint(gst::MappedFrame(cropped.get(), info_of(caps), GST_MAP_WRITE).writable(), scene());
  const Density density = Harness(GetParam(), caps).analyse(std::move(cropped));
  EXPECT_EQ(largest_difference(density.values, expected.values), 0);
  EXPECT_EQ(density.area, Area{});
}

TEST_P(Faults, OneSceneGivesNearlyOneMapHoweverItIsCoded) {
  const Size size{1280, 720};
  const Density expected = still(caps_of("I420", size), scene());
  for (const std::string& caps :
       {caps_of("I420", kSize), caps_of("NV12", {1920, 1080}),
        caps_of("YUY2", size, ",colorimetry=bt601"), caps_of("P010_10LE", size),
        caps_of("BGRx", size), caps_of("I420", size, ",colorimetry=1:3:5:1"),
        caps_of("I420", {960, 720}, ",pixel-aspect-ratio=4/3"),
        caps_of("I420_10LE", size, ",colorimetry=2:3:14:1"),
        caps_of("I420_10LE", size, ",colorimetry=2:3:15:1")}) {
    EXPECT_GT(correlation(still(caps, scene()), expected), 0.95) << caps;
  }
}

TEST_P(Faults, FineStripesAndNoiseAt4kRaiseNoHotSpot) {
  const std::string caps = caps_of("GRAY8", {3840, 2160});
  const Point dot{0.3, 0.4};
  for (const int period : {2, 3, 0}) {
    std::vector<uint8_t> pixels(info_of(caps).size);
    uint32_t noise = 1;
    for_each_cell({3840, 2160}, [&](int x, int y) {
      noise = noise * 1664525 + 1013904223;
      const int level =
          period == 0 ? 70 + static_cast<int>(noise >> 26) : 70 + (x % period == 0 ? 60 : 0);
      pixels[y * 3840 + x] = std::abs(x - 1152) < 70 && std::abs(y - 864) < 70 ? 250 : level;
    });
    Harness harness(GetParam() + std::string(" center-bias=0"), caps);
    EXPECT_LT(distance(peak_of(harness.analyse(
                           Owned<GstBuffer>(gst_buffer_new_memdup(pixels.data(), pixels.size())))),
                       dot),
              0.08)
        << period;
  }
}

TEST_P(Faults, AMirroredFrameGivesNearlyTheMirroredMap) {
  const Density mirrored =
      still(caps_of("I420", kSize), [](double x, double y) { return scene()(1 - x, y); });
  Density back;
  reorient(mirrored.values, {.flip_x = true}, back.values);
  EXPECT_GT(correlation(back, usual()), 0.88);
}

TEST_P(Faults, ARotationTagGivesTheUprightPicturesMap) {
  Harness harness(GetParam(), caps_of("I420", {kSize.height, kSize.width}));
  gst_harness_push_event(harness.raw(), gst_event_new_tag(gst_tag_list_new(
                                            GST_TAG_IMAGE_ORIENTATION, "rotate-90", nullptr)));
  // Turned clockwise, the stored frame's left edge becomes the top.
  const Density stored = harness.analyse([](double x, double y) { return scene()(1 - y, x); });
  Density upright{Planes({stored.values.height(), stored.values.width()})};
  for_each_cell(stored.values.size(), [&](int x, int y) {
    upright.values.at(stored.values.height() - 1 - y, x) = stored.values.at(x, y);
  });
  EXPECT_GT(correlation(upright, usual()), 0.98);
}

TEST_P(Faults, CombingIsNotDetail) {
  const Size size{720, 480};
  const auto field = [](double x, double y, int odd) { return scene()(x + 0.02 * odd, y); };
  const Density combed =
      still(caps_of("I420", size, ",interlace-mode=interleaved"),
            [&](double x, double y) { return field(x, y, static_cast<int>(y * size.height) % 2); });
  const Density blended = still(caps_of("I420", size), [&](double x, double y) {
    Rgb mean = field(x, y, 0);
    std::ranges::transform(mean, field(x, y, 1), mean.begin(),
                           [](float a, float b) { return (a + b) / 2; });
    return mean;
  });
  EXPECT_GT(correlation(combed, blended), 0.93);
}

TEST_P(Faults, BarsAreLeftOut) {
  const Density expected = usual();
  for (const Rect picture : {Rect{0, 60, 640, 360}, {100, 0, 640, 360}}) {
    const Size size{640 + 2 * picture.x, 360 + 2 * picture.y};
    const Area area = Area::of(picture, {0, 0, size.width, size.height});
    const Density density = still(caps_of("I420", size), boxed(scene(), area));
    EXPECT_EQ(density.area.pixels(size), picture);
    EXPECT_LT(largest_difference(density.values, expected.values), 0.02 * expected.display_range());
  }
}

TEST_P(Faults, WhatIsTransparentDrawsNoAttention) {
  const std::string caps = caps_of("RGBA", kSize);
  const auto half_hidden = [&](const Painting& under) {
    Owned<GstBuffer> buffer =
        buffer_of(caps, [&](double x, double y) { return x < 0.5 ? scene()(x, y) : under(x, y); });
    for_each_cell({kSize.width / 2, kSize.height}, [&](int x, int y) {
      gst_buffer_memset(buffer.get(), 4 * (y * 640 + 320 + x) + 3, 0, 1);
    });
    return Harness(GetParam(), caps).analyse(std::move(buffer));
  };
  Dice dice;
  EXPECT_EQ(largest_difference(
                half_hidden([&](double, double) { return Rgb{dice.real(0, 1), 0, 1}; }).values,
                half_hidden(flat(0)).values),
            0);
}

TEST_P(Faults, FramesWithoutTimesGetAMapEach) {
  for (const char* rate : {",framerate=0/1", ",framerate=30/1"}) {
    Harness harness(GetParam(), caps_of("I420", kSize, rate));
    harness.timed = false;
    harness.analyse(landscape(5));
    EXPECT_EQ(largest_difference(harness.analyse(scene()).values, usual().values), 0) << rate;
  }
}

TEST_P(Faults, NoMapCarriesOverNewCapsASeekOrALongGap) {
  const Painting moved = [](double x, double y) { return scene()(x + 0.01, y); };
  const Density expected = usual();
  const std::vector<std::function<void(Harness&)>> breaks{
      [](Harness& h) { h.set_caps(caps_of("I420", kSize, ",framerate=25/1")); },
      [](Harness& h) { h.flush(); }, [](Harness& h) { h.frames += 100; }};
  for (const auto& interrupt : breaks) {
    Harness harness(GetParam() + std::string(" interval=5 smoothing=5"), caps_of("I420", kSize));
    harness.analyse(moved);
    interrupt(harness);
    const Density density = harness.analyse(scene());
    EXPECT_EQ(largest_difference(density.values, expected.values), 0);
  }
}

TEST_P(Faults, ThreadsDoNotChangeTheMap) {
  EXPECT_EQ(largest_difference(still(caps_of("I420", kSize), scene(), " n-threads=3").values,
                               usual().values),
            0);
}

INSTANTIATE_TEST_SUITE_P(Quick, Faults,
                         testing::Values("lcksvdsaliency", "lcksvdsaliency model=fast",
                                         "manifoldsaliency"));
INSTANTIATE_TEST_SUITE_P(Paper, Faults,
                         testing::Values("lcksvdsaliency model=paper",
                                         "manifoldsaliency model=paper"));

}  // namespace
}  // namespace saliency::test
