// SPDX-License-Identifier: LGPL-2.1-or-later

#include <gtest/gtest.h>

#include "analysis/scene_reader.h"
#include "support/footage.h"

namespace saliency::test {
namespace {

using Cuts = std::vector<int>;
using Film = std::function<Painting(int frame)>;

// The sizes at which the default and the fast model read frames.
class Shots : public testing::TestWithParam<PictureSpec> {
 protected:
  // The frames after the first that start a shot.
  static Cuts cuts_in(int frames, const Film& film, const std::function<double(int)>& time_of) {
    StreamClock clock;
    SceneReader reader;
    Scene scene;
    Cuts cuts;
    for (int frame = 0; frame < frames; ++frame) {
      const TestFrame picture({&PixelFormat::named("I420"), {160, 90}, {.full_range = false}},
                              film(frame));
      if (reader.read(picture.frame, GetParam(), clock.tick(time_of(frame)), scene) != Cut::kNone &&
          frame > 0) {
        cuts.push_back(frame);
      }
    }
    return cuts;
  }
  static Cuts cuts_in(int frames, const Film& film, double rate = 25) {
    return cuts_in(frames, film, [rate](int frame) { return frame / rate; });
  }

  // A pan over one place, and from frame 12 on over another.
  static Film two_pans(double speed) {
    return [speed](int frame) { return panned(patchwork(frame < 12 ? 1 : 2), speed * frame); };
  }
};

TEST_P(Shots, RepeatedFramesGiveTheCutsOfTheOriginal) {
  for (const double speed : {0.0, 0.01, 0.04}) {
    for (const double rate : {25.0, 30.0, 50.0, 62.5, 150.0}) {
      const auto original = [rate](int frame) { return static_cast<int>(frame * 25 / rate); };
      const Film film = [&](int frame) { return two_pans(speed)(original(frame)); };
      EXPECT_EQ(cuts_in(static_cast<int>(rate * 0.7), film, rate),
                Cuts{static_cast<int>(std::ceil(12 * rate / 25))})
          << speed << " at " << rate;
    }
  }
}

TEST_P(Shots, NoChangeOfLightIsACutAndNoneHidesOne) {
  const std::vector<std::pair<float, float>> lights{
      {1.6F, 60.F / 255}, {3, 0}, {0.15F, 0}, {1.5F, -0.5F}};
  for (const auto& [gain, offset] : lights) {
    // Single flashes, flashes at the cut and just before it, and a strobe.
    for (const int period : {5, 6, 11, 2}) {
      const Film film = [&, gain = gain, offset = offset](int frame) {
        const Painting painting = two_pans(0.005)(frame);
        return frame % period == 0 ? exposed(painting, gain, offset) : painting;
      };
      EXPECT_EQ(cuts_in(20, film), Cuts{12}) << gain << " every " << period;
    }
  }
}

TEST_P(Shots, BlankFramesEndAShotOnlyIfAnotherFollows) {
  for (const float level : {0.F, 1.F}) {
    const Film film = [&](int frame) {
      return frame % 4 == 3 ? flat(level) : two_pans(0.005)(frame);
    };
    EXPECT_EQ(cuts_in(20, film), Cuts{12}) << level;
  }
  const Film fade = [](int frame) {
    return exposed(patchwork(1), static_cast<float>(std::abs(frame - 10)) / 10);
  };
  EXPECT_EQ(cuts_in(21, fade), Cuts{});
  EXPECT_EQ(cuts_in(6, [](int frame) { return frame < 3 ? flat(0) : patchwork(1); }), Cuts{3});
}

TEST_P(Shots, CutsAreFoundInTheDarkAndAFewFramesApart) {
  for (const float gain : {1.F, 0.06F}) {
    Dice dice;
    std::vector<int> shots;
    Cuts expected;
    for (int shot = 1; shot <= 15; ++shot) {
      if (shot > 1) expected.push_back(static_cast<int>(shots.size()));
      // Some go back to the shot before the last.
      shots.insert(shots.end(), dice.integer(2, 6), shot % 4 == 3 ? shot - 2 : shot);
    }
    const Film film = [&](int frame) {
      return exposed(panned(patchwork(shots[frame]), 0.004 * frame), gain);
    };
    EXPECT_EQ(cuts_in(static_cast<int>(shots.size()), film), expected) << gain;
  }
}

TEST_P(Shots, AnotherPersonOnTheSameSetIsACutAndACaptionIsNot) {
  const Film film = [](int frame) {
    const Painting talk =
        with_person(patchwork(1), 1 + frame / 20, 0.45 + 0.1 * (frame / 20 % 2) + 0.0005 * frame);
    return frame % 20 >= 10 ? with_text(talk, {0.15, 0.76, 0.85, 0.92}) : talk;
  };
  EXPECT_EQ(cuts_in(50, film), (Cuts{20, 40}));
}

TEST_P(Shots, NeitherNoiseNorAWhipPanIsAChainOfCuts) {
  Dice dice;
  const Painting snow = [&](double, double) {
    const float level = dice.real(0, 1);
    return Rgb{level, level, level};
  };
  EXPECT_EQ(cuts_in(20, [&](int) -> const Painting& { return snow; }), Cuts{});
  EXPECT_LE(cuts_in(20, [](int frame) { return panned(patchwork(1), 0.15 * frame); }).size(), 1);
}

TEST_P(Shots, FastMotionThatIsSeenSeldomIsNoCut) {
  // A fast pan in gray suddenly outruns the search for motion.
  const Film film = [](int frame) -> Painting {
    const Painting pan = panned(patchwork(1), 0.08 * frame + 0.02 * std::max(frame - 6, 0));
    return [pan](double x, double y) { return flat(0.4F + 0.3F * pan(x, y)[1])(x, y); };
  };
  EXPECT_EQ(cuts_in(10, film, 10), Cuts{});
  EXPECT_EQ(cuts_in(20, [&](int frame) { return film(frame / 2); }), Cuts{});
}

TEST_P(Shots, TimeCountsAndNotFrames) {
  const Film slow = two_pans(0.02);
  EXPECT_EQ(cuts_in(18, slow, 1 / 1.001), Cuts{12});
  EXPECT_EQ(cuts_in(18, slow, 0.1), Cuts{12});
  EXPECT_EQ(cuts_in(18, slow, [](int frame) { return (frame - frame % 2) / 25.0; }), Cuts{12});
  // Half a second is lost, in which the camera goes on panning.
  const auto shown = [](int frame) { return frame < 8 ? frame : frame + 12; };
  EXPECT_EQ(cuts_in(
                16, [&](int frame) { return panned(patchwork(1), 0.012 * shown(frame)); },
                [&](int frame) { return shown(frame) / 25.0; }),
            Cuts{});
}

TEST_P(Shots, BarsThatComeToLightAreNoCut) {
  // At first the picture is too dark beside its bars for them to show.
  const Film film = [](int frame) {
    const Painting dark_sides = [frame](double x, double y) {
      const double light = frame < 5 ? std::clamp(std::min(y, 1 - y) * 12 - 0.5, 0.0, 1.0) : 1;
      return exposed(patchwork(1), static_cast<float>(light))(x, y);
    };
    return boxed(dark_sides, {0, 0.2, 1, 0.8});
  };
  EXPECT_EQ(cuts_in(7, film), Cuts{});
}

INSTANTIATE_TEST_SUITE_P(Models, Shots,
                         testing::Values(PictureSpec{144, 32, 4}, PictureSpec{192, 16, 2}));

TEST(PictureChange, IsTheSameOnEveryInstructionSet) {
  Picture before;
  Picture after;
  FrameReader().read(TestFrame("RGB", {192, 108}, patchwork(1)).frame, {}, before);
  // Two cells of the thumbnail to the side, which moving the blocks undoes but for the frame's
  // edge.
  FrameReader().read(TestFrame("RGB", {192, 108}, panned(patchwork(1), 2.0 / 48)).frame, {}, after);
  on_each_target([&] {
    PictureComparer comparer;
    std::array<Signature, 2> signatures;
    comparer.sign(before.thumbnail, signatures[0]);
    comparer.sign(after.thumbnail, signatures[1]);
    const Planes& a = signatures[0].edges;
    const Planes& b = signatures[1].edges;
    double energy = 20;
    for_each_cell(a.size(),
                  [&](int x, int y) { energy += std::pow(std::hypot(a.at(x, y), b.at(x, y)), 2); });
    double left = 0;
    for_each_cell({4, 3}, [&](int column, int row) {
      double least = INFINITY;
      for_each_cell({7, 7}, [&](int across, int down) {
        double sum = 0;
        for_each_cell({12, 9}, [&](int i, int j) {
          const int x = 12 * column + i + across - 3;
          const int y = 9 * row + j + down - 3;
          const float moved = x >= 0 && x < 48 && y >= 0 && y < 27 ? a.at(x, y) : 0;
          sum += std::pow(b.at(12 * column + i, 9 * row + j) - moved, 2);
        });
        least = std::min(least, sum);
      });
      left += least;
    });
    const PictureChange change = comparer.compare(signatures[0], signatures[1]);
    EXPECT_NEAR(change.moved, left / energy, 1e-4);
    EXPECT_LT(change.moved, 0.1 * change.in_place);
  });
}

TEST(StreamClock, OnlyGoesForwardAndKnowsALongGapFromASlowStream) {
  using enum Continuity;
  StreamClock clock;
  double time = 0;
  for (const auto& [timestamp, seconds, continuity] : {std::tuple{5.0, 0.04, kUnrelated},
                                                       {5.04, 0.04, kFollows},
                                                       {5.04, 0.04, kFollows},
                                                       {5.03, 0.01, kFollows},
                                                       {6.031, 1.001, kFollows},
                                                       {16.031, 10, kResumes},
                                                       {26.031, 10, kFollows}}) {
    const Tick tick = clock.tick(timestamp, 0.04);
    EXPECT_NEAR(tick.seconds, seconds, 1e-9) << timestamp;
    EXPECT_NEAR(tick.time, time += seconds, 1e-9) << timestamp;
    EXPECT_EQ(tick.continuity, continuity) << timestamp;
  }
  EXPECT_EQ(clock.tick({}, 0.04).continuity, kFollows);
  EXPECT_EQ(clock.tick({}).continuity, kUnrelated);
  EXPECT_EQ(clock.tick(1).continuity, kUnrelated);
}

}  // namespace
}  // namespace saliency::test
