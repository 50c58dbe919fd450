// SPDX-License-Identifier: LGPL-2.1-or-later

#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <cstring>

#include "analysis/frame_analyser.h"
#include "analysis/registry.h"
#include "core/files.h"
#include "core/plane_math.h"
#include "lcksvd/stack.h"
#include "network/network_model.h"
#include "support/networks.h"
#include "support/scratch.h"

namespace saliency::test {
namespace {

// The largest error of any output, as a share of its largest value.
double error_of(const TestNetwork& test, const std::vector<Planes>& expected, Precision precision,
                ForwardPass& pass, int threads = 1) {
  ThreadPool pool(threads);
  pass.run(Network(test.graph, test.parameters, precision), test.inputs(), pool);
  double worst = 0;
  for (size_t output = 0; output < expected.size(); ++output) {
    Planes found;
    pass.read_output(output, found);
    Planes zero(found.size(), found.channels());
    worst = std::max(worst, largest_difference(found, expected[output]) /
                                std::max(largest_difference(expected[output], zero), 0.5));
  }
  return worst;
}

TEST(Network, EachLayerMatchesItsFormulaInBothPrecisions) {
  Dice dice;
  ForwardPass pass;  // It is used again and again, so that stale memory would show.
  for (const std::string& layers : layer_examples()) {
    for (const Size size : {Size{1, 1}, {dice.integer(2, 19), dice.integer(2, 11)}}) {
      const TestNetwork test(layers, size, dice);
      const std::vector<Planes> expected = test.plain_outputs();
      on_each_target([&] {
        EXPECT_LT(error_of(test, expected, Precision::kFloat, pass), 1e-5) << layers;
        EXPECT_LT(error_of(test, expected, Precision::kInt16, pass), 0.01) << layers;
      });
    }
  }
}

TEST(Network, EightBitsMatchTheFormulaAndGiveTheSameSumsOnEveryProcessor) {
  Dice dice;
  ForwardPass pass;
  for (const char* rest : {"map = conv x channels=40", "map = conv x channels=21 size=3 add=x",
                           "map = conv x channels=7 size=3 dilation=2 padding=zeros",
                           "y = pool x method=mean\nmap = conv y channels=33 size=2 stride=2"}) {
    const TestNetwork test(std::string("x = conv a b channels=21 activation=relu\n") + rest,
                           {dice.integer(3, 19), dice.integer(3, 11)}, dice);
    const Network network(test.graph, test.parameters, Precision::kInt8);
    ASSERT_EQ(network.kernel(test.graph->outputs[0]).method(), Kernel::Method::kInt8) << rest;
    std::optional<double> first_error;
    on_each_target([&] {
      const double error = error_of(test, test.plain_outputs(), Precision::kInt8, pass);
      EXPECT_LT(error, 0.03) << rest;
      first_error = first_error.value_or(error);
      EXPECT_NEAR(error, first_error.value_or(0), 2e-3) << rest;
    });
  }
}

TEST(Network, EightBitsAreNotUsedOnValuesThatMayBeNegative) {
  Dice dice;
  ForwardPass pass;
  for (const std::string& layers : layer_examples()) {
    const TestNetwork test(layers, {7, 5}, dice);
    EXPECT_LT(error_of(test, test.plain_outputs(), Precision::kInt8, pass), 0.03) << layers;
  }
}

// Layers of one size and width, each on any of those before.
std::string tangled_layers(Dice& dice, int count) {
  std::string layers = "l0 = conv a channels=16\n";
  std::set<int> unread{0};
  for (int i = 1; i < count; ++i) {
    const auto earlier = [&] {
      const int layer = dice.integer(std::max(0, i - 4), i - 1);
      unread.erase(layer);
      return layer;
    };
    constexpr std::array kKinds{"conv l{} channels=16 add=l{}",
                                "conv l{} channels=16 size=3 add=l{}",
                                "add l{} l{}",
                                "multiply l{} l{} activation=sigmoid",
                                "pool l{} size=3 stride=1 add=l{}",
                                "scale l{} add=l{}"};
    const int first = earlier();
    const int second = earlier();
    layers += fmt::format("l{} = {}\n", i,
                          fmt::format(fmt::runtime(kKinds.at(dice.integer(0, 5))), first, second));
    unread.insert(i);
  }
  return layers + fmt::format("outputs = l{}\n", fmt::join(unread, " l"));
}

TEST(Network, SharingBuffersChangesNoResult) {
  Dice dice;
  for (int trial = 0; trial < 60; ++trial) {
    const std::string layers = tangled_layers(dice, 10);
    const TestNetwork test(layers, {5, 4}, dice);
    ForwardPass pass;
    ASSERT_LT(error_of(test, test.plain_outputs(), Precision::kFloat, pass), 1e-4) << layers;
  }
}

TEST(Network, HeldLayersKeepWhatTheyMadeOfTheOldInput) {
  Dice dice;
  for (int trial = 0; trial < 30; ++trial) {
    // The tangle reads only "a", and the layers that run again read "b" and parts of the tangle.
    std::string layers = tangled_layers(dice, 8);
    layers.insert(layers.find('\n'), " hold=0.1");
    layers.insert(layers.size() - 1, " last");
    layers += fmt::format(
        "new = conv b channels=16 add=l{}\nnext = conv new channels=16 size=3\n"
        "last = multiply next l{}\n",
        dice.integer(0, 7), dice.integer(0, 7));
    TestNetwork test(layers, {5, 4}, dice);
    const Network network(test.graph, test.parameters, Precision::kFloat);
    ThreadPool pool;
    ForwardPass pass;
    pass.run(network, test.inputs(), pool);
    const Planes unseen = dice.planes({5, 4}, 3);
    for (int again = 0; again < 2; ++again) {
      test.planes[1] = dice.planes({5, 4}, 2);
      pass.run_again(network, std::array<const Planes*, 2>{&unseen, &test.planes[1]}, pool);
      const std::vector<Planes> expected = test.plain_outputs();
      for (size_t output = 0; output < expected.size(); ++output) {
        Planes found;
        pass.read_output(output, found);
        ASSERT_LT(largest_difference(found, expected[output]), 1e-3) << layers;
      }
    }
  }
}

// A ResNet-50 with its batch normalisation folded into the convolutions, at a share of its width.
std::string resnet50(int narrowing) {
  std::string layers = fmt::format(
      "stem = conv a channels={} size=7 stride=2 padding=zeros activation=relu\n"
      "x0 = pool stem size=3 stride=2\n",
      64 / narrowing);
  int block = 0;
  for (int stage = 0; stage < 4; ++stage) {
    for (int i = 0; i < std::array{3, 4, 6, 3}[stage]; ++i, ++block) {
      const int width = (64 << stage) / narrowing;
      const int stride = i == 0 && stage > 0 ? 2 : 1;
      if (i == 0)
        layers +=
            fmt::format("s{0} = conv x{0} channels={1} stride={2}\n", block, 4 * width, stride);
      layers += fmt::format(
          "p{0} = conv x{0} channels={1} activation=relu\n"
          "q{0} = conv p{0} channels={1} size=3 stride={2} padding=zeros activation=relu\n"
          "x{3} = conv q{0} channels={4} add={5}{0} activation=relu\n",
          block, width, stride, block + 1, 4 * width, i == 0 ? 's' : 'x');
    }
  }
  return layers + "pooled = mean x16\nmap = conv pooled channels=1000\noutputs = map x13\n";
}

TEST(Network, RunsAResNet50InAFewBuffers) {
  const Graph whole = Graph::read(parse_key_file("[network]\n" + resnet50(1)),
                                  std::array<Graph::Input, 1>{{{"a", 3}}});
  // The published figure for 224x224 pixels.
  EXPECT_NEAR(whole.cost(whole.sizes(std::array{Size{224, 224}})), 4.09e9, 0.01e9);

  Dice dice;
  const TestNetwork test(resnet50(3), {70, 45}, dice);
  const std::vector<Planes> expected = test.plain_outputs();
  ForwardPass predicting;
  ForwardPass training(true);
  EXPECT_LT(error_of(test, expected, Precision::kInt16, predicting, 2), 0.02);
  EXPECT_LT(error_of(test, expected, Precision::kFloat, training), 1e-4);
  EXPECT_LT(4 * predicting.bytes(), training.bytes());
}

TEST(Network, SixteenBitSumsCannotOverflow) {
  for (const char* window : {"size=3", "size=5"}) {
    Dice dice;
    TestNetwork test(fmt::format("x = conv a channels=128\nmap = conv x channels=1 {}", window),
                     {1, 1}, dice);
    std::ranges::fill(test.parameters, 0);
    for (const Parameter& parameter : test.graph->parameters) {
      if (parameter.name == "x.bias" || parameter.name == "map.weights")
        std::ranges::fill(parameter.of(test.parameters), 100);
    }
    ForwardPass pass;
    EXPECT_LT(error_of(test, test.plain_outputs(), Precision::kInt16, pass), 0.01) << window;
  }
}

TEST(Network, DropoutActsOnlyInTrainingAndKeepsTheMean) {
  Dice dice;
  const TestNetwork test("x = conv a channels=1000 activation=sigmoid\nmap = dropout x rate=0.25",
                         {1, 1}, dice);
  std::seed_seq seed{1};
  std::mt19937_64 random(seed);
  ThreadPool pool;
  ForwardPass pass(true);
  pass.run(Network(test.graph, test.parameters, Precision::kFloat), test.inputs(), pool, &random);
  Planes found;
  pass.read_output(0, found);
  const Planes whole = test.plain_outputs().at(0);
  int dropped = 0;
  for (int c = 0; c < 1000; ++c) {
    dropped += found.at(0, 0, c) == 0 ? 1 : 0;
    if (found.at(0, 0, c) != 0) {
      ASSERT_NEAR(found.at(0, 0, c), whole.at(0, 0, c) / 0.75, 1e-5);
    }
  }
  EXPECT_NEAR(dropped, 250, 45);
}

NetworkSpec spec_of(const std::string& layers) {
  return NetworkSpec::read(
      parse_key_file("[features]\nblocks=24\nscales=2\nimage=true\n[network]\n" + layers));
}

TEST(Graph, SlipsAreNamed) {
  for (const auto& [layers, words] :
       {std::pair{"x = conv image channels=1", "there is no layer or input map"},
        {"map = conv imgae channels=1", "network.map: there is no layer or input imgae"},
        {"map = conv image", "network.map: channels is missing"},
        {"map = conv image channels=1 strid=2", "strid is not a known setting"},
        {"map = blur image", "\"blur\" is not one of"},
        {"map = conv image channels=2", "must have 1 channel"},
        {"map = conv image channels=1\nspare = pool map", "network.spare: no output depends"},
        {"map = add x x\nx = pool map", "depends on itself"},
        {"map = pool luma", "only a conv can read inputs"},
        {"map = conv features-5 features-6 channels=1", "but features-6 has"},
        {"x = conv luma channels=2\nmap = conv x channels=1 add=x",
         "it has 1 channels, but x has 2"},
        {"x = conv luma channels=1\nmap = pool x add=x", "resize it first"},
        {"x = conv luma channels=2 weights=w\nmap = conv x channels=1 weights=w",
         "another layer has it as"},
        {"x = conv image channels=4096\ny = conv x channels=4096 size=11\nmap = conv y channels=1",
         "over 268435456 parameters"},
        {"x = conv image channels=1024\ny = conv x channels=1024 size=11 weights=w\n"
         "z = conv y channels=1024 size=11 weights=w\nv = conv z channels=1024 size=11 weights=w\n"
         "u = conv v channels=1024 size=11 weights=w\nmap = conv u channels=1",
         "multiply-adds"}}) {
    EXPECT_TRUE(refuses([text = layers] { spec_of(text); }, words));
  }
}

TEST(NetworkModel, SeesPixelsAndSurvivesEachStorage) {
  // Red less green, over cells of 4x4 pixels.
  const NetworkSpec spec = spec_of("map = conv image channels=1 size=4 stride=4");
  std::vector<float> parameters(spec.graph->parameter_count);
  const Layer& layer = spec.graph->layers.back();
  std::ranges::fill(layer.gain.of(parameters), 1);
  for (size_t i = 0; i < layer.weights.size; ++i)
    layer.weights.of(parameters)[i] = std::array{0.5F, -0.31F, 0.F}[i % 3];
  const TestFrame picture("NV12", {320, 180},
                          with_dot(with_dot(flat(0.4F), {0.3, 0.6}, 0.05, {1, 0, 0}), {0.7, 0.3}));

  std::set<size_t> sizes;
  for (const auto& [storage, tolerance] :
       {std::pair{Storage::kFloat32, 0.0}, {Storage::kFloat16, 2e-4}, {Storage::kInt8, 2e-3}}) {
    ModelFile file = spec.to_file(parameters, {});
    file.tensors["map.weights"].storage = storage;
    const std::string bytes = file.serialise();
    sizes.insert(bytes.size());
    const ModelFile back = ModelFile::parse(bytes);
    EXPECT_EQ(back.version(), 2);
    EXPECT_EQ(back.tensors.size(), file.tensors.size());
    EXPECT_NEAR(back.tensors.at("map.weights").values[1], -0.31F, tolerance);
    EXPECT_LT(distance(peak_of(FrameAnalyser(make_model(back)).analyse(picture.frame)), {0.3, 0.6}),
              0.03);
  }
  EXPECT_EQ(sizes.size(), 3);
}

TEST(NetworkModel, RunsHeldLayersAboutOnTimeAtAnyFrameRateAndAtOnceAfterACut) {
  const NetworkSpec spec = spec_of("map = conv image channels=1 size=4 stride=4 hold=0.11");
  const std::vector<float> parameters = Dice().reals(spec.graph->parameter_count, 0.1F, 0.3F);
  const auto model = make_model(spec.to_file(parameters, {}));
  for (const auto& [rate, period] : {std::pair{5, 1}, {24, 3}, {25, 3}, {30, 3}, {60, 7}}) {
    FrameAnalyser analyser(model, {.smoothing = 1e-6});
    FrameAnalyser unsmoothed(model, {.smoothing = 0});
    Planes last;
    constexpr int kCut = 8;
    for (int frame = 0; frame < 16; ++frame) {
      const Painting painting =
          with_dot(landscape(frame < kCut ? 1 : 2), {0.3 + 0.004 * frame, 0.5});
      const TestFrame picture("I420", {320, 180}, painting);
      const Planes& map = analyser.analyse(picture.frame, 1.0 * frame / rate).values;
      const bool changed = frame == 0 || largest_difference(map, last) > 1e-4;
      EXPECT_EQ(changed, frame % kCut % period == 0) << rate << " " << frame;
      EXPECT_EQ(largest_difference(unsmoothed.analyse(picture.frame, 1.0 * frame / rate).values,
                                   FrameAnalyser(model).analyse(picture.frame).values),
                0);
      last = map;
    }
  }
}

TEST(NetworkModel, VideoHasItsOwnBlur) {
  const NetworkSpec spec = spec_of(
      "unused = conv video channels=1\nmap = conv image channels=1 size=4 stride=4 add=unused");
  std::vector<float> parameters = Dice().reals(spec.graph->parameter_count, 0.5F, 0.6F);
  const auto last_map = [&](float log_blur, float video_log_blur) {
    parameters[spec.log_blur.offset] = log_blur;
    parameters[spec.video_log_blur.offset] = video_log_blur;
    FrameAnalyser analyser(make_model(spec.to_file(parameters, {})), {.smoothing = 0});
    analyser.analyse(TestFrame("I420", {320, 180}, with_dot(landscape(1), {0.3, 0.5})).frame, 0);
    return analyser
        .analyse(TestFrame("I420", {320, 180}, with_dot(landscape(1), {0.32, 0.5})).frame, 0.04)
        .values;
  };
  EXPECT_EQ(largest_difference(last_map(0, 1), last_map(1, 0)), 0);
  EXPECT_GT(largest_difference(last_map(0, 1), last_map(0, 0)), 0.1);
}

TEST(NetworkModel, TheLargestStackOfFormatOneIsWithinTheLimits) {
  const std::vector<std::string> layers(12, "5x5+mean");
  for (const int cell : {4, 8}) {
    Settings stack = parse_key_file(
        "[features]\nblocks=1024\nscales=4\nhog=true\ncenter-surround=true\ncolour=true\n"
        "rarity=true\npixels=true\n[stack]\natoms=128\nmotion=true\n");
    stack.set("features.cell", cell);
    for (const char* list : {"shared", "scale-3", "scale-4", "scale-5", "scale-6"})
      stack.set(std::string("stack.") + list, fmt::to_string(fmt::join(layers, " ")));
    EXPECT_GT(NetworkSpec::read(expand_stack(stack)).cost, 1e11);
  }
}

// This file was saved by the first release of format 2. It and its map must never be made again.
TEST(NetworkModel, FormatTwoStillGivesItsMap) {
  std::string pixels = read_file(TEST_DATA "/format-1/picture.rgb", 1 << 20);
  const Frame frame{{&PixelFormat::named("RGB"), {96, 64}},
                    {reinterpret_cast<uint8_t*>(pixels.data())},
                    {ptrdiff_t{96} * 3}};
  const Density density =
      FrameAnalyser(load_model(TEST_DATA "/format-2/pyramid.safetensors")).analyse(frame);
  const std::string saved = read_file(TEST_DATA "/format-2/pyramid.f32", 1 << 20);
  std::vector<float> expected(saved.size() / sizeof(float));
  std::memcpy(expected.data(), saved.data(), saved.size());
  ASSERT_EQ(expected.size(), density.values.size().area());
  for_each_cell(density.values.size(), [&](int x, int y) {
    EXPECT_NEAR(density.values.at(x, y), expected[y * density.values.width() + x],
                0.03 * density.display_range());
  });
}

TEST(NetworkModel, AConvertedFileOfFormatOneIsWholeInFormatTwo) {
  const std::string path = TEST_DATA "/format-1/threshold.safetensors";
  const ModelFile saved = ModelFile::parse(read_model_file(path).serialise());
  EXPECT_EQ(saved.version(), 2);
  EXPECT_TRUE(mentions(saved.metadata.text("recipe"), "[stack]"));
  const TestFrame picture("RGB", {160, 90}, landscape(2));
  EXPECT_EQ(largest_difference(FrameAnalyser(make_model(saved)).analyse(picture.frame).values,
                               FrameAnalyser(load_model(path)).analyse(picture.frame).values),
            0);
}

}  // namespace
}  // namespace saliency::test
