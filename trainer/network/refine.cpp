// SPDX-License-Identifier: LGPL-2.1-or-later

#include "trainer/network/refine.h"

#include "core/error.h"
#include "lcksvd/stack.h"
#include "trainer/network/descent.h"
#include "trainer/network/initial_weights.h"
#include "trainer/scores/evaluation.h"

namespace saliency {
namespace {

const char* const kStage = "refining";
// Examples keep this many times the pixels that the model sees, so that a crop is seldom enlarged.
constexpr double kSparePixels = 2.2;
// A broad bump in the middle.
constexpr Prior kInitialPrior{{-1, -1, 0, 0, -1}};
constexpr int kStepsInMeanLoss = 300;
constexpr int kValidations = 8;
constexpr double kNoScore = -1000;

Array flat_tensor(const std::vector<float>& values) {
  return {{static_cast<int>(values.size())}, values};
}

// Trains the teachers one after another, and then the model.
class Refiner {
 public:
  Refiner(const RefineRecipe& recipe, std::span<const DataSet> sets,
          std::span<const DataSet> validation, Job& job)
      : recipe_(recipe),
        sets_(sets),
        validation_(validation),
        job_(job),
        shares_(sets.size()),
        saved_(job.restore(kStage)) {
    const FeatureSpec& features = recipe.spec.features;
    examples_ = load_examples(
        sets, kSparePixels * features.blocks * std::pow(features.picture().luma_side, 2),
        recipe.clip_period, job);
    if (examples_.empty())
      throw InputError("no frame has five fixations in progress, so there is nothing to train on");
    for (const Example& example : examples_)
      shares_[example.set] += 1.F / static_cast<float>(examples_.size());
  }

  ModelFile run() {
    while (saved_ && saved_->tensors.contains(teacher_name(teachers_.size()))) {
      teachers_.push_back(saved_tensor(teacher_name(teachers_.size()), parameter_count()));
    }
    // LC-KSVD comes first, so that its checkpoints cannot replace those of the teachers.
    const std::vector<float> first = start(0);
    for (int run = static_cast<int>(teachers_.size()) + 1; run <= recipe_.teachers; ++run) {
      std::vector<float> own = start(run);
      if (recipe_.lcksvd) {
        const Parameter& atoms = first_dictionary(recipe_.spec)->weights;
        std::ranges::copy(atoms.of(first), atoms.of(own).begin());
      }
      teachers_.push_back(descend(run, own));
    }
    const std::vector<float> last = descend(0, first);
    return model_of(best_score_ > kNoScore ? best_ : last);
  }

 private:
  static std::string teacher_name(size_t index) { return fmt::format("teacher-{}", index); }
  size_t parameter_count() const { return prior_offset(recipe_.spec, sets_.size()); }
  int steps_for(int passes) const {
    return static_cast<int>((passes * examples_.size() + recipe_.batch - 1) / recipe_.batch);
  }
  std::vector<float> saved_tensor(const std::string& name, size_t size) const {
    return saved_->tensor(name, {static_cast<int>(size)});
  }

  std::vector<float> start(int run) const {
    std::vector<float> parameters = initial_parameters(recipe_, sets_, examples_, run, job_);
    const Prior prior = recipe_.start ? NetworkModel(*recipe_.start).prior() : kInitialPrior;
    for (size_t set = 0; set < sets_.size(); ++set)
      std::ranges::copy(prior.weights, std::back_inserter(parameters));
    return parameters;
  }

  // Run 0 is the model's; the others are teachers'.
  std::vector<float> descend(int run, const std::vector<float>& first) {
    const bool last = run == 0;
    Descent descent(recipe_, examples_,
                    saved_ ? saved_tensor("parameters", parameter_count()) : first,
                    last ? std::span(teachers_) : std::span<std::vector<float>>(), run, job_);
    const int steps = steps_for(last ? recipe_.passes : recipe_.teacher_passes);
    int step = 0;
    best_ = descent.parameters();
    if (saved_) {
      step = saved_->metadata.integer("step", {0, steps});
      best_score_ = saved_->metadata.number("best-score", {kNoScore, -kNoScore});
      best_ = saved_tensor("best", parameter_count());
      descent.optimiser().state() = saved_tensor("optimiser", 2 * parameter_count());
      saved_.reset();
    } else if (last && recipe_.start) {
      // A model that is being fine-tuned must be beaten to be replaced.
      validate(descent.parameters(), 0);
    }

    const int teacher_steps = steps_for(recipe_.teacher_passes);
    const int before = static_cast<int>(teachers_.size()) * teacher_steps;
    const int total = recipe_.teachers * teacher_steps + steps_for(recipe_.passes);
    double loss = 0;
    for (int taken = 1; step < steps; ++taken) {
      loss += (descent.take_step(step, steps) - loss) / std::min(taken, kStepsInMeanLoss);
      job_.progress(
          kStage, before + ++step, total,
          fmt::format("{}loss {:.3f}", last ? "" : fmt::format("teacher {}, ", run), loss));
      if (last && int64_t{step} * kValidations % steps < kValidations)
        validate(descent.parameters(), before + step);
      job_.save(kStage, [&] { return state(descent, step); });
    }
    return descent.parameters();
  }

  ModelFile state(Descent& descent, int step) const {
    ModelFile file{{},
                   {{"parameters", flat_tensor(descent.parameters())},
                    {"best", flat_tensor(best_)},
                    {"optimiser", flat_tensor(descent.optimiser().state())}}};
    for (size_t i = 0; i < teachers_.size(); ++i)
      file.tensors[teacher_name(i)] = flat_tensor(teachers_[i]);
    file.metadata.set("step", step);
    file.metadata.set("best-score", best_score_);
    return file;
  }

  ModelFile model_of(const std::vector<float>& parameters) const {
    Prior prior;
    for (size_t set = 0; set < sets_.size(); ++set) {
      for (int k = 0; k < Prior::kTerms; ++k) {
        prior.weights[k] += static_cast<float>(recipe_.prior_strength) * shares_[set] *
                            parameters[prior_offset(recipe_.spec, set) + k];
      }
    }
    ModelFile file = recipe_.spec.to_file(parameters, prior);
    for (const Layer& layer : recipe_.spec.graph->layers) {
      if (layer.operation == Operation::kConvolution)
        file.tensors[layer.weights.name].storage = recipe_.storage;
    }
    return file;
  }

  void validate(const std::vector<float>& parameters, int step) {
    if (validation_.empty()) return;
    const auto model = std::make_shared<NetworkModel>(model_of(parameters));
    double score = 0;
    for (const DataSet& set : validation_) {
      const Scores scores = evaluate(model, {}, set, job_.pool()).model;
      job_.log(fmt::format("validation on {} at step {}: NSS {:.3f}, CC {:.3f}, KL {:.3f}",
                           set.name, step, scores.nss, scores.cc, scores.kl));
      score += scores.nss / static_cast<double>(validation_.size());
    }
    if (score <= best_score_) return;
    best_score_ = score;
    best_ = parameters;
  }

  const RefineRecipe& recipe_;
  std::span<const DataSet> sets_;
  std::span<const DataSet> validation_;
  Job& job_;
  std::vector<Example> examples_;
  std::vector<float> shares_;
  std::optional<ModelFile> saved_;  // A checkpoint that has not been taken up yet.
  std::vector<std::vector<float>> teachers_;
  std::vector<float> best_;
  double best_score_ = kNoScore;
};

// Moves every so-manyth stimulus of each set into a set of its own.
std::vector<DataSet> hold_out(std::vector<DataSet>& sets, double share) {
  std::vector<DataSet> held;
  for (DataSet& set : sets) {
    const std::vector<Stimulus> all = std::exchange(set.stimuli, {});
    DataSet part = set;
    part.name += " (held out)";
    for (int i = 0; i < std::ssize(all); ++i) {
      const bool taken = std::floor((i + 1) * share) > std::floor(i * share);
      (taken ? part : set).stimuli.push_back(all[i]);
    }
    if (!part.stimuli.empty()) held.push_back(std::move(part));
  }
  return held;
}

bool has_group(const Settings& recipe, std::string_view group) {
  return std::ranges::any_of(recipe.values(),
                             [&](const auto& entry) { return entry.first.starts_with(group); });
}

// A recipe spells its layers out, or gives them in short as a stack.
NetworkSpec read_spec(const Settings& recipe) {
  return has_group(recipe, "network.") ? NetworkSpec::read(recipe)
                                       : NetworkSpec::read(expand_stack(recipe));
}

// A model that is fine-tuned keeps its shape, which the recipe may repeat but not contradict.
void check_agrees(const Settings& recipe, const NetworkSpec& start) {
  Settings shape;
  start.features.write(shape);
  for (const auto& [key, value] : recipe.values()) {
    if (key.starts_with("features.") || key.starts_with("stack.") || key.starts_with("network."))
      shape.set(key, recipe.text(key));
  }
  const CheckedSettings given(std::move(shape));
  Settings wanted;
  if (has_group(recipe, "stack.") || has_group(recipe, "network.")) {
    read_spec(given).write(wanted);
  } else {
    FeatureSpec::read(given).write(wanted);
  }
  given.reject_unread("a network");
  Settings found;
  start.write(found);
  for (const auto& [key, value] : wanted.values()) {
    if (wanted.words(key) != found.words(key))
      throw InputError("{} is \"{}\", but the model of model.start has \"{}\"", key, value,
                       found.text(key, ""));
  }
}

}  // namespace

RefineRecipe RefineRecipe::read(const Settings& recipe, std::optional<ModelFile> start) {
  RefineRecipe result;
  if (start && start->metadata.text("coder", "") != "threshold") {
    throw InputError(
        "only models that code by thresholding, such as lcksvd/default, can be fine-tuned");
  }
  result.spec = start ? NetworkSpec::read(start->metadata) : read_spec(recipe);
  if (start) check_agrees(recipe, result.spec);
  const std::string storage = recipe.choice("model.storage", {"float32", "float16", "int8"});
  if (storage != "float32") result.storage = storage == "int8" ? Storage::kInt8 : Storage::kFloat16;
  const size_t bytes = result.spec.graph->parameter_count * bytes_of(result.storage);
  if (bytes > kMaxModelBytes) {
    throw InputError("the weights would take {} bytes in {}; a model file holds at most {}", bytes,
                     storage, kMaxModelBytes);
  }
  result.passes = recipe.integer("refine.passes", {1, 100000, result.passes});
  result.batch = recipe.integer("refine.batch", {1, 256, result.batch});
  result.teachers = recipe.integer("refine.teachers", {0, 32, result.teachers});
  result.teacher_passes =
      recipe.integer("refine.teacher-passes", {1, 10000, result.teacher_passes});
  result.teacher_share = recipe.number("refine.teacher-share", {0, 1, result.teacher_share});
  result.clip_period = recipe.number("refine.clip-period", {0.01, 100, result.clip_period});
  result.prior_strength = recipe.number("refine.prior-strength", {0, 4, result.prior_strength});
  result.hold_out = recipe.number("refine.hold-out", {0, 0.5, result.hold_out});
  result.optimiser = {recipe.number("refine.rate", {0, 1, result.optimiser.rate}),
                      recipe.number("refine.atom-rate", {0, 1, result.optimiser.filter_rate}),
                      recipe.number("refine.decay", {0, 10, result.optimiser.decay})};
  result.loss = {recipe.number("refine.target-blur", {0, 10, result.loss.target_blur}),
                 recipe.number("refine.nss-weight", {0, 100, result.loss.nss})};
  result.clip_loss = {recipe.number("refine.clip-target-blur", {0, 10, result.loss.target_blur}),
                      recipe.number("refine.clip-nss-weight", {0, 100, result.loss.nss})};
  result.augmentation = Augmentation::read(recipe);
  if (!result.spec.uses_motion) result.augmentation.still = 1;
  // These are read even where they have no use, since one changed key must not outlaw others.
  const LcksvdOptions lcksvd = LcksvdOptions::read(recipe);
  if (recipe.choice("refine.first-atoms", {"lcksvd", "random"}) == "lcksvd" && !start) {
    if (first_dictionary(result.spec) != nullptr) {
      result.lcksvd = lcksvd;
    } else if (recipe.has("refine.first-atoms")) {
      throw InputError(
          "refine.first-atoms is lcksvd, but the network does not start with a 1x1 conv of "
          "features");
    }
  }
  result.start = std::move(start);
  return result;
}

ModelFile refine(const RefineRecipe& recipe, std::span<const DataSet> sets,
                 std::span<const DataSet> validation, Job& job) {
  std::vector<DataSet> training(sets.begin(), sets.end());
  const std::vector<DataSet> held = hold_out(training, validation.empty() ? recipe.hold_out : 0);
  return Refiner(recipe, training, validation.empty() ? std::span(held) : validation, job).run();
}

}  // namespace saliency
