// SPDX-License-Identifier: LGPL-2.1-or-later

#include <unistd.h>

#include "analysis/registry.h"
#include "commands.h"
#include "core/error.h"
#include "core/files.h"
#include "trainer/recipe.h"
#include "trainer/scores/evaluation.h"

namespace saliency::tool {
namespace {

namespace fs = std::filesystem;

// Refuses an output that cannot be written, so that a long run does not fail at its very end.
void check_writable(const fs::path& output) {
  const fs::path folder = absolute(output).parent_path();
  if (is_directory(output)) throw InputError("cannot write {}: it is a folder", output.string());
  if (!is_directory(folder) || access(folder.c_str(), W_OK) != 0) {
    throw InputError("cannot write {}: {} is not a folder that can be written to", output.string(),
                     folder.string());
  }
}

}  // namespace

void train(Options& options) {
  std::vector<std::string> data;
  std::vector<std::string> validation;
  std::vector<std::string> changes;
  std::string output;
  bool resume = false;
  double threads = 0;
  options.add("data", "Data sets to train on", "DIR...", data);
  options.add("validate", "Data sets to score on, and to choose the best pass by", "DIR...",
              validation);
  options.add("output,o", "The model file to write", "MODEL", output);
  options.add("set", "Change keys of the recipe", "GROUP.KEY=VALUE...", changes);
  options.add("resume", "Go on from MODEL.checkpoint, which an interrupted run leaves", resume);
  options.add("threads", "Threads to use (default: all); the model does not depend on it", 0, 1024,
              threads);
  const auto words = options.parse(
      "RECIPE", "Train a model. RECIPE is a file, or a built-in one such as lcksvd/default.");
  if (words.size() != 1 || data.empty() || output.empty())
    throw InputError("train needs RECIPE --data DIR... -o MODEL");

  const Recipe recipe = Recipe::load(words[0], changes);
  check_writable(output);
  ThreadPool pool(static_cast<int>(threads));
  std::vector<fs::path> inputs{words[0], recipe.start};
  const auto read_all = [&](const std::vector<std::string>& folders, bool gaze) {
    std::vector<DataSet> sets;
    for (const std::string& folder : folders) {
      const DataSet& set =
          sets.emplace_back(gaze ? read_data_set(folder, pool) : read_pictures(folder, pool));
      report(set.summary());
      std::ranges::copy(set.files(), std::back_inserter(inputs));
    }
    return sets;
  };
  const std::vector<DataSet> sets = read_all(data, recipe.needs_gaze());
  const std::vector<DataSet> checks = read_all(validation, true);
  refuse_overwriting(output, inputs);

  const fs::path checkpoint = output + ".checkpoint";
  if (!resume && exists(checkpoint)) {
    throw InputError("{} holds an interrupted run; add --resume to go on with it, or delete it",
                     checkpoint.string());
  }
  Job job(pool, report, Job::Checkpoints{.path = checkpoint, .resume = resume});
  const std::string bytes = saliency::train(recipe, sets, checks, job).serialise();
  const auto model = naming("training failed", [&] { return make_model(ModelFile::parse(bytes)); });
  write_file(output, bytes);
  fs::remove(checkpoint);
  report(fmt::format("wrote {} ({} bytes)", output, bytes.size()));
  for (const DataSet& set : checks) {
    const Scores scores = evaluate(model, {}, set, pool).model;
    report(fmt::format("{}: AUC {:.3f}, sAUC {:.3f}, NSS {:.3f}, CC {:.3f}, KL {:.3f}", set.name,
                       scores.auc, scores.sauc, scores.nss, scores.cc, scores.kl));
  }
}

}  // namespace saliency::tool
