// SPDX-License-Identifier: LGPL-2.1-or-later

#include <nlohmann/json.hpp>

#include "check/harness.h"
#include "core/files.h"

namespace saliency::test {
namespace {

constexpr Size kSize{640, 360};

Owned<GstBuffer> frame_with(const Density& density) {
  static const Owned<GstBuffer> gray = buffer_of(caps_of("I420", kSize), flat(0.5F));
  return with_map(Owned<GstBuffer>(gst_buffer_copy_deep(gray.get())), density, kSize);
}

TEST(Roi, GivesRankedRegionsAsMetasMessagesAndJsonLines) {
  const Scratch scratch;
  const std::string path = scratch / "regions.jsonl";
  Harness harness("saliencyroi message-interval=100000000 location=" + path,
                  caps_of("I420", kSize));
  Owned<GstBuffer> out;
  for (int i = 0; i < 9; ++i)
    out = harness.run(frame_with(bumps({{{0.25, 0.25}, 1}, {{0.75, 0.5}, 2}})));

  const auto regions = gst::region_metas(out.get());
  ASSERT_EQ(regions.size(), 2);
  EXPECT_NEAR(regions[0]->x + regions[0]->w / 2.0, 480, 5);
  EXPECT_NEAR(regions[1]->y + regions[1]->h / 2.0, 90, 5);
  const int strongest =
      field(gst_video_region_of_interest_meta_get_param(regions[0], "roi/vaapi"), "delta-qp");
  EXPECT_TRUE(strongest >= -10 && strongest < 0);
  EXPECT_LE(strongest,
            field(gst_video_region_of_interest_meta_get_param(regions[1], "roi/msdk"), "delta-qp"));

  const auto messages = harness.element_messages();
  ASSERT_EQ(messages.size(), 3);
  EXPECT_NEAR(field(messages[2].get(), "focus-x"), 480, 2);
  EXPECT_EQ(gst_value_array_get_size(gst_structure_get_value(messages[2].get(), "regions")), 2);

  const std::string lines = read_file(path, 1 << 20);
  EXPECT_EQ(std::ranges::count(lines, '\n'), 9);
  const auto first = nlohmann::json::parse(lines.substr(0, lines.find('\n')));
  EXPECT_EQ(first["regions"][0]["id"], regions[0]->id);
  EXPECT_EQ(first["regions"][1]["width"], regions[1]->w);
}

TEST(Roi, EachPropertyHasAnEffect) {
  std::set<std::string> results;
  for (const std::string properties : {"", "max-regions=1", "min-share=0.9", "threshold=0.8",
                                       "strength=0.3", "post-messages=false"}) {
    Harness harness("saliencyroi " + properties, caps_of("I420", kSize));
    const Owned<GstBuffer> out =
        harness.run(frame_with(bumps({{{0.25, 0.25}, 1}, {{0.75, 0.5}, 2}})));
    std::string result = std::to_string(harness.element_messages().size());
    for (auto* region : gst::region_metas(out.get())) {
      result += fmt::format(
          " {} {}", region->w,
          field(gst_video_region_of_interest_meta_get_param(region, "roi/msdk"), "delta-qp"));
    }
    EXPECT_TRUE(results.insert(result).second) << properties;
  }
}

TEST(Roi, AFileThatCannotBeWrittenIsAnError) {
  EXPECT_TRUE(mentions(
      Pipeline("videotestsrc ! lcksvdsaliency ! saliencyroi location=/dev/full ! fakesink").run(),
      "/dev/full"));
  EXPECT_TRUE(
      mentions(Pipeline("videotestsrc ! saliencyroi location=/no/such/folder ! fakesink").run(),
               "/no/such/folder"));
}

TEST(Roi, ReplacesOnlyALogAndOnlyOnceThereIsAFrame) {
  const Scratch scratch;
  const std::string path = scratch / "file";
  const auto run = [&](const char* source) {
    return Pipeline(fmt::format("{} ! lcksvdsaliency ! saliencyroi location={} ! fakesink", source,
                                path))
        .run();
  };
  for (const std::string contents : {"a clip", "{\"frame\":0,\"note\":\"someone else's\"}\n"}) {
    write_file(path, contents);
    EXPECT_TRUE(mentions(run("videotestsrc num-buffers=1"), "not a log of regions"));
    EXPECT_EQ(read_file(path, 100), contents);
  }
  write_file(path, "");
  EXPECT_EQ(run("videotestsrc num-buffers=3"), "");
  EXPECT_NE(run("filesrc location=mistyped ! rawvideoparse"), "");
  EXPECT_EQ(std::ranges::count(read_file(path, 1 << 20), '\n'), 3);
  EXPECT_EQ(run("videotestsrc num-buffers=2"), "");
  EXPECT_EQ(std::ranges::count(read_file(path, 1 << 20), '\n'), 2);
}

// All that msdk compares from frame to frame.
std::string seen_by_msdk(GstBuffer* frame) {
  std::string seen;
  for (auto* region : gst::region_metas(frame)) {
    if (const GstStructure* ask = gst_video_region_of_interest_meta_get_param(region, "roi/msdk"))
      seen += fmt::format("{} {} {} {} {};", region->x, region->y, region->w, region->h,
                          field(ask, "delta-qp"));
  }
  return seen;
}

Density moving_map(int frame) {
  Density map =
      bumps({{{0.1 + 0.008 * frame, 0.3}, 1}, {{0.7, 0.7}, frame % 2 == 0 ? 0.2F : 0.7F}});
  map.shot = frame < 70 ? 1 : 2;
  return map;
}

TEST(Roi, HoldsWhatEncodersSeeForASecondOrUntilACut) {
  Harness harness("saliencyroi message-interval=0", caps_of("I420", kSize));
  std::vector<int> changes;
  std::string last;
  for (int frame = 0; frame < 90; ++frame) {
    const std::string seen = seen_by_msdk(harness.run(frame_with(moving_map(frame))).get());
    if (std::exchange(last, seen) != seen) changes.push_back(frame);
    EXPECT_NEAR(field(harness.element_messages().at(0).get(), "focus-x"), 64 + 5.12 * frame, 5);
  }
  EXPECT_EQ(changes, (std::vector{0, 30, 60, 70}));

  harness.set("strength", "0");
  for (const int frame : {80, 90}) {
    const Owned<GstBuffer> out = harness.run(frame_with(moving_map(frame)));
    EXPECT_EQ(seen_by_msdk(out.get()), "");
    GstVideoRegionOfInterestMeta* first = gst::region_metas(out.get()).at(0);
    EXPECT_NEAR(first->x + first->w / 2.0, 64 + 5.12 * frame, 6);
    EXPECT_EQ(field(gst_video_region_of_interest_meta_get_param(first, "roi/vaapi"), "delta-qp"),
              0);
  }
}

TEST(Roi, TheOverlayOutlinesTheRegionsWhereTheyAreNow) {
  Harness held("saliencyroi max-regions=1 ! saliencyoverlay mode=regions", caps_of("I420", kSize));
  const auto drawn = [](Harness& harness, int frame) {
    return bytes_of(harness.run(frame_with(moving_map(frame))).get());
  };
  drawn(held, 1);
  Harness fresh("saliencyroi max-regions=1 ! saliencyoverlay mode=regions", caps_of("I420", kSize));
  Harness all("saliencyoverlay mode=regions", caps_of("I420", kSize));
  const std::string later = drawn(held, 21);
  EXPECT_TRUE(later == drawn(fresh, 21));
  EXPECT_FALSE(later == drawn(all, 21));
}

}  // namespace
}  // namespace saliency::test
