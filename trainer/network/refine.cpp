// SPDX-License-Identifier: LGPL-2.1-or-later

#include "trainer/network/refine.h"

#include <fmt/ranges.h>

#include "core/error.h"
#include "trainer/network/descent.h"
#include "trainer/network/initial_weights.h"
#include "trainer/scores/evaluation.h"

namespace saliency {
namespace {

using Truth = DataSet::Truth;

const char* const kStage = "refining";
// Examples keep this many times the pixels that the model sees, so that a crop is seldom enlarged.
// All models up to the least size share one cache, and so one set of the teacher's maps.
constexpr double kSparePixels = 2.2;
constexpr double kLeastPixels = 768 * 432;
// A broad bump in the middle.
constexpr Prior kInitialPrior{{-1, -1, 0, 0, -1}};
constexpr int kStepsInMeanLoss = 300;
constexpr int kValidations = 8;
constexpr double kNoScore = -1000;

Array flat_tensor(const std::vector<float>& values) {
  return {{static_cast<int>(values.size())}, values};
}

class Refiner {
 public:
  Refiner(const RefineRecipe& recipe, std::span<const DataSet> sets,
          std::span<const DataSet> validation, const Materials& materials, const Teacher* teacher,
          Job& job)
      : recipe_(recipe),
        sets_(sets),
        validation_(validation),
        teacher_(teacher),
        job_(job),
        examples_(sets, {materials.cache, example_pixels(), recipe.clip_period, teacher}, job),
        counts_(sets.size()) {
    if (examples_.size() == 0)
      throw InputError(
          "there is nothing to train on: the clips are too short, or no frame has five fixations "
          "in progress");
    for (size_t i = 0; i < examples_.size(); ++i) ++counts_[examples_.set_of(i)];
    if (recipe.start) start_.emplace(*recipe.start);
    parameters_ = initial_parameters(recipe, sets, examples_, materials.backbone, job);
    first_ = recipe.spec.graph->learned_of(parameters_);
    for (const DataSet& set : sets)
      std::ranges::copy(first_prior(set.clips).weights, std::back_inserter(first_));
  }

  ModelFile run() {
    const std::optional<ModelFile> saved = job_.restore(kStage);
    const auto saved_tensor = [&](const std::string& name, size_t copies) {
      return saved->tensor(name, {static_cast<int>(copies * first_.size())});
    };
    Descent descent(recipe_, sets_, examples_, parameters_,
                    saved ? saved_tensor("parameters", 1) : first_, job_);
    const double views = recipe_.passes * static_cast<double>(examples_.size());
    const auto steps =
        static_cast<int>(std::min<double>(std::ceil(views / recipe_.batch), INT32_MAX));
    int step = 0;
    best_ = first_;
    if (saved) {
      step = saved->metadata.integer("step", {0, steps});
      best_score_ = saved->metadata.number("best-score", {kNoScore, -kNoScore});
      best_ = saved_tensor("best", 1);
      descent.optimiser().state() = saved_tensor("optimiser", 2);
    } else if (start_) {
      // A model that is being fine-tuned must be beaten to be replaced.
      validate(first_, 0);
    }

    double loss = 0;
    for (int taken = 1; step < steps; ++taken) {
      loss += (descent.take_step(step, steps) - loss) / std::min(taken, kStepsInMeanLoss);
      job_.progress(kStage, ++step, steps, fmt::format("loss {:.3f}", loss));
      if (int64_t{step} * kValidations % steps < kValidations) validate(descent.learned(), step);
      job_.save(kStage, [&] { return state(descent, step); });
    }
    return model_of(best_score_ > kNoScore ? best_ : descent.learned());
  }

 private:
  double example_pixels() const {
    const FeatureSpec& features = recipe_.spec.features;
    return std::max(kSparePixels * features.blocks * std::pow(features.picture().luma_side, 2),
                    kLeastPixels);
  }

  Prior first_prior(bool video) const {
    if (start_) return start_->prior(video ? 1 : 0);
    return teacher_ != nullptr ? teacher_->model->prior(video ? 1 : 0) : kInitialPrior;
  }

  // The mean prior of the sets with people's gaze, or else of those that were taught. A network
  // that tells video from stills has a prior for each.
  std::optional<Prior> mean_prior(std::span<const float> learned, bool video) const {
    for (const bool taught : {false, true}) {
      Prior sum;
      float count = 0;
      for (size_t set = 0; set < sets_.size(); ++set) {
        if ((sets_[set].truth == Truth::kNone) != taught ||
            (recipe_.spec.uses_video && sets_[set].clips != video))
          continue;
        count += counts_[set];
        for (int k = 0; k < Prior::kTerms; ++k)
          sum.weights[k] += counts_[set] * prior_of(recipe_.spec, learned, set).weights[k];
      }
      if (count == 0) continue;
      for (float& weight : sum.weights)
        weight *= static_cast<float>(recipe_.prior_strength) / count;
      return sum;
    }
    return {};
  }

  // Where the data has no stills, or no clips, that prior comes from the teacher or from the other.
  Prior final_prior(std::span<const float> learned, bool video) const {
    if (const auto own = mean_prior(learned, video)) return *own;
    return teacher_ != nullptr ? first_prior(video)
                               : mean_prior(learned, !video).value_or(kInitialPrior);
  }

  ModelFile state(Descent& descent, int step) const {
    ModelFile file{{},
                   {{"parameters", flat_tensor(descent.learned())},
                    {"best", flat_tensor(best_)},
                    {"optimiser", flat_tensor(descent.optimiser().state())}}};
    file.metadata.set("step", step);
    file.metadata.set("best-score", best_score_);
    return file;
  }

  ModelFile model_of(std::vector<float> learned) {
    for (size_t i = 0; start_ && i < learned.size(); ++i)
      learned[i] = std::lerp(learned[i], first_[i], static_cast<float>(recipe_.keep));
    recipe_.spec.graph->set_learned(learned, parameters_);
    ModelFile file =
        recipe_.spec.to_file(parameters_, final_prior(learned, false), final_prior(learned, true));
    for (const Layer& layer : recipe_.spec.graph->layers) {
      if (layer.operation == Operation::kConvolution)
        file.tensors[layer.weights.name].storage =
            layer.pretrained.empty() ? recipe_.storage : Storage::kFloat16;
    }
    return file;
  }

  void validate(const std::vector<float>& learned, int step) {
    if (validation_.empty()) return;
    const auto model = std::make_shared<NetworkModel>(model_of(learned));
    double score = 0;
    for (const DataSet& set : validation_) {
      const Scores scores = evaluate(model, {}, set, job_.pool()).model;
      job_.log(fmt::format("validation on {} at step {}: NSS {:.3f}, CC {:.3f}, KL {:.3f}",
                           set.name, step, scores.nss, scores.cc, scores.kl));
      score += scores.nss / static_cast<double>(validation_.size());
    }
    if (score <= best_score_) return;
    best_score_ = score;
    best_ = learned;
  }

  const RefineRecipe& recipe_;
  std::span<const DataSet> sets_;
  std::span<const DataSet> validation_;
  const Teacher* teacher_;
  Job& job_;
  Examples examples_;
  std::vector<float> counts_;  // Of each set's examples.
  std::optional<NetworkModel> start_;
  std::vector<float> parameters_;  // All of the network's.
  // These two are laid out as Descent::learned().
  std::vector<float> first_;
  std::vector<float> best_;
  double best_score_ = kNoScore;
};

// Moves every so-manyth stimulus of each set with fixations into a set of its own.
std::vector<DataSet> hold_out(std::vector<DataSet>& sets, double share) {
  std::vector<DataSet> held;
  for (DataSet& set : sets) {
    if (set.truth != Truth::kFixations) continue;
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

// Refuses data from which nothing would be learned, and outputs that nothing would teach.
void check_lessons(const RefineRecipe& recipe, const Materials& materials) {
  if (materials.teacher) return;
  const auto has_lessons = [&](const DataSet& set) {
    return set.truth != Truth::kNone ||
           (recipe.spec.label_outputs[kFaces] && set.boxes[kFaces] > 0) ||
           (recipe.spec.label_outputs[kText] && set.boxes[kText] > 0);
  };
  // Beside other data, plain pictures keep a model that is fine-tuned from changing its mind on
  // them.
  if (recipe.start && std::ranges::any_of(materials.sets, has_lessons)) return;
  for (const DataSet& set : materials.sets) {
    if (has_lessons(set)) continue;
    throw InputError(
        "{}: there is no fixations.csv, fixations.mat, or folder of fixations or maps; to learn "
        "without gaze, name a model with --teacher",
        set.folder.string());
  }
  if (std::ranges::count(materials.sets, Truth::kNone, &DataSet::truth) ==
      std::ssize(materials.sets))
    throw InputError(
        "boxes alone cannot teach the map; add a data set with gaze, or name a model with "
        "--teacher");
}

// A label that nothing has taught would be noise, so the model does not offer it.
void hide_untaught_labels(const RefineRecipe& recipe, const Materials& materials,
                          const Teacher* teacher, ModelFile& file) {
  std::vector<std::string> untaught;
  for (const Label label : {kFaces, kText}) {
    const bool taught = (teacher != nullptr && teacher->knows(label)) ||
                        std::ranges::any_of(materials.sets, [label](const DataSet& set) {
                          return set.boxes[label] > 0;
                        });
    if (recipe.spec.label_outputs[label] && !taught) untaught.emplace_back(kLabelNames[label]);
  }
  if (!untaught.empty()) file.metadata.set("untaught", fmt::to_string(fmt::join(untaught, " ")));
}

}  // namespace

ModelFile refine(const RefineRecipe& recipe, const Materials& materials, Job& job) {
  check_lessons(recipe, materials);
  std::optional<Teacher> teacher = materials.teacher;
  if (teacher && recipe.start) teacher->take_assistant(Teacher(*recipe.start));
  if (!teacher && recipe.start) teacher.emplace(*recipe.start);
  const Teacher* any_teacher = teacher ? &*teacher : nullptr;
  std::vector<DataSet> training = materials.sets;
  const std::vector<DataSet> held =
      hold_out(training, materials.validation.empty() ? recipe.hold_out : 0);
  ModelFile file =
      Refiner(recipe, training, materials.validation.empty() ? held : materials.validation,
              materials, any_teacher, job)
          .run();
  hide_untaught_labels(recipe, materials, any_teacher, file);
  return file;
}

}  // namespace saliency
