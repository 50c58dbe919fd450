// SPDX-License-Identifier: LGPL-2.1-or-later

#include <gtest/gtest.h>

#include <opencv2/core.hpp>

#include "analysis/registry.h"
#include "core/files.h"
#include "media/images.h"
#include "media/pictures.h"
#include "support/pictures.h"
#include "support/scratch.h"
#include "trainer/recipe.h"
#include "trainer/scores/evaluation.h"

namespace saliency::test {
namespace {

// Pictures of a red and a green dot, where everyone looks at the red one.
class Trainer : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    create_directories(scratch / "images");
    Dice dice;
    std::string table = "image,x,y\n";
    for (int i = 0; i < 16; ++i) {
      const Point red{dice.real(0.1F, 0.4F) + 0.5 * (i % 2), dice.real(0.2F, 0.8F)};
      const cv::Mat image(90, 160, CV_8UC3);
      paint(frame_of(image), with_dot(with_dot(flat(0.4F), red, 0.06, {1, 0, 0}),
                                      {1 - red.x, 1 - red.y}, 0.06, {0, 0.6F, 0}));
      write_image(scratch / fmt::format("images/{}.png", i), image);
      for (int look = 0; look < 8; ++look)
        table += fmt::format("{}.png,{},{}\n", i, red.x * 160 + dice.real(-3, 3),
                             red.y * 90 + dice.real(-3, 3));
    }
    write_file(scratch / "fixations.csv", table);
    ThreadPool pool;
    sets.push_back(read_data_set(scratch / "", pool));
  }

  std::string trained(
      int threads, const std::vector<std::string>& changes = {},
      const std::optional<Job::Checkpoints>& checkpoints = {},
      const Job::Log& log = [](const std::string&) {}) {
    ThreadPool pool(threads);
    Job job(pool, log, checkpoints);
    return train(Recipe::load(fmt::format("{}/{}.recipe", TEST_DATA, GetParam()), changes),
                 {.sets = sets, .cache = scratch / "cache"}, job)
        .serialise();
  }

  Scratch scratch;
  std::vector<DataSet> sets;
};

TEST_P(Trainer, GivesOneFileFromOneSeedWhateverTheThreads) {
  const std::string once = trained(1);
  EXPECT_EQ(trained(3), once);
  EXPECT_NE(ModelFile::parse(trained(1, {"model.seed=2"})).tensors.begin()->second.values,
            ModelFile::parse(once).tensors.begin()->second.values);
  ThreadPool pool;
  const Evaluation result = evaluate(make_model(ModelFile::parse(once)), {}, sets[0], pool);
  EXPECT_GT(result.model.auc, 0.9);
  EXPECT_GT(result.model.nss, result.centre.nss + 1);
}

TEST_P(Trainer, ResumesToTheSameFile) {
  // Progress is first reported at a stage's last step, before that step is saved.
  const auto interrupt = [](const std::string& line) {
    if (line.contains("left; ")) throw InputError("interrupted");
  };
  Job::Checkpoints checkpoints{scratch / "checkpoint", std::chrono::seconds(0)};
  EXPECT_TRUE(refuses([&] { trained(2, {}, checkpoints, interrupt); }, "interrupted"));
  checkpoints.resume = true;
  EXPECT_TRUE(refuses([&] { trained(2, {"model.seed=2"}, checkpoints); }, "another recipe"));
  const std::string whole = trained(2);
  checkpoints.period = std::chrono::hours(1);
  EXPECT_EQ(trained(2, {}, checkpoints), whole);

  // A run that started over would give that file too, but would not notice a changed checkpoint.
  ModelFile saved = ModelFile::parse(read_file(checkpoints.path, kMaxModelBytes));
  for (auto& [name, tensor] : saved.tensors)
    std::ranges::reverse(std::span(tensor.values).first(2));
  write_file(checkpoints.path, saved.serialise());
  EXPECT_NE(trained(2, {}, checkpoints), whole);
}

INSTANTIATE_TEST_SUITE_P(Kinds, Trainer,
                         testing::Values("omp", "threshold", "pyramid", "manifold"));

TEST(Recipe, BuiltInOnesParseAndSlipsAreNamed) {
  for (const char* name : {"lcksvd/default", "lcksvd/fast", "lcksvd/large", "lcksvd/paper",
                           "lcksvd/fine-tune", "manifold/default", "manifold/paper"}) {
    EXPECT_NO_THROW(Recipe::load(name)) << name;
  }
  const auto changed = [](const std::string& change) {
    return [change] { Recipe::load("lcksvd/default", std::array{change}); };
  };
  EXPECT_TRUE(refuses(changed("refine.pases=3"), "refine.pases is not a known setting"));
  EXPECT_TRUE(refuses(changed("refine.teachers=4"), "name a model with --teacher"));
  EXPECT_TRUE(refuses(changed("stack.atoms=64"), "stack.atoms is not a known setting"));
  for (const auto& [change, words] :
       {std::pair{"stack.atoms=20", "multiple of 16"}, {"stack.shared=4x4", "4x4"}}) {
    const std::array<std::string, 1> changes{change};
    EXPECT_TRUE(refuses([&] { Recipe::load(TEST_DATA "/threshold.recipe", changes); }, words));
  }
  EXPECT_TRUE(refuses(changed("passes=3"), "group.key=value"));
  EXPECT_TRUE(refuses(
      [] {
        Recipe::load("lcksvd/fine-tune", std::array<std::string, 1>{"model.start=lcksvd/paper"});
      },
      "fine-tuned"));
}

TEST(Recipe, OneChangedKeyDoesNotOutlawOthers) {
  for (const std::string change :
       {"refine.first-atoms=random", "features.blocks=100", "model.start=lcksvd/default"}) {
    EXPECT_NO_THROW(Recipe::load("lcksvd/default", std::array{change})) << change;
  }
  const auto fine_tuning = [](const std::string& change) {
    return [change] { Recipe::load("lcksvd/fine-tune", std::array{change}); };
  };
  EXPECT_NO_THROW(fine_tuning("features.blocks=144")());
  EXPECT_TRUE(refuses(fine_tuning("features.blocks=100"), "the model of model.start has"));
  EXPECT_TRUE(refuses(fine_tuning("features.bloks=144"), "not a known setting"));
  EXPECT_TRUE(refuses(
      [] { Recipe::load("lcksvd/default", std::array<std::string, 1>{"model.start=lcksvd/fast"}); },
      "but the model of model.start has"));
}

TEST(Recipe, IsReadAsPeopleTypeIt) {
  for (const std::string end : {"\n", "\r\n", "\r"}) {
    const std::string text = fmt::format(
        "# A note{0}[Model]{0}KIND = LCKSVD{0}Coder=Threshold{0}[STACK]{0}Motion = TRUE{0}"
        "Shared = 3X3+Mean{0}[refine]{0}Passes = 3{0}",
        end);
    const auto read = std::get<RefineRecipe>(
        Recipe::parse(text, std::array<std::string, 1>{"Refine.passes=7"}).method);
    EXPECT_TRUE(read.spec.uses_motion);
    EXPECT_EQ(read.spec.graph->parameters.at(4).name, "shared.0.context.weights");
    EXPECT_EQ(read.passes, 7);
  }
}

}  // namespace
}  // namespace saliency::test
