#include "train/refine.h"

#include <numeric>

#include "core/error.h"
#include "lcksvd/stack_model.h"
#include "train/backward.h"
#include "train/evaluation.h"
#include "train/stack_start.h"

namespace saliency {
namespace {

enum Purpose : uint8_t { kOrder = 6, kView };
const char* const kStage = "refining";
constexpr int kValidations = 8;

// The parameter vector is the stack's, then the prior of each data set.
class Refiner {
 public:
  Refiner(const RefineRecipe& recipe, std::span<const DataSet> sets, Job& job)
      : recipe_(recipe),
        shape_(recipe.shape),
        job_(job),
        examples_(load_examples(sets, stored_pixels(), recipe.clip_period, job)),
        shares_(sets.size()),
        parameters_(shape_.parameters + sets.size() * Prior::kTerms),
        optimiser_(shape_, parameters_.size(), recipe.optimiser),
        gradients_(recipe.batch),
        losses_(recipe.batch) {
    if (examples_.empty()) throw Error("no frame has five fixations in progress, so there is nothing to train on");
    for (const Example& example : examples_) shares_[example.set] += 1.F / static_cast<float>(examples_.size());
    for (int thread = 0; thread < job.pool().size(); ++thread) workers_.push_back(std::make_unique<Worker>());
    steps_ = static_cast<int>((recipe.passes * examples_.size() + recipe.batch - 1) / recipe.batch);
    if (const auto saved = job.restore(kStage)) {
      restore(*saved);
    } else {
      start(sets);
    }
  }

  ModelFile run(std::span<const DataSet> validation) {
    // A model that is being fine-tuned must be beaten to be replaced.
    if (step_ == 0 && recipe_.start) validate(validation);
    double loss = 0;
    for (int taken = 1; step_ < steps_; ++taken) {
      loss += (take_step() - loss) / std::min(taken, 300);
      job_.progress(kStage, ++step_, steps_, fmt::format("loss {:.3f}", loss));
      if (int64_t{step_} * kValidations % steps_ < kValidations) validate(validation);
      job_.save(kStage, [this] { return state(); });
    }
    return model_of(best_score_ > kNoScore ? best_ : parameters_);
  }

 private:
  static constexpr double kNoScore = -1000;

  struct Worker {
    ThreadPool alone;
    Augmenter augmenter;
    StackPass pass{true};
    Backward backward;
    Planes map;
    MapGradient slope;
  };

  // Enough that the closest crop is seldom enlarged.
  double stored_pixels() const {
    return 2.2 * shape_.features.blocks * std::pow(shape_.features.picture().luma_side, 2);
  }
  size_t prior_offset(size_t set) const { return shape_.parameters + set * Prior::kTerms; }

  void start(std::span<const DataSet> sets) {
    std::ranges::copy(starting_parameters(recipe_, sets, examples_, job_), parameters_.begin());
    const Prior prior = recipe_.start ? StackModel(*recipe_.start).prior() : Prior{{-1, -1, 0, 0, -1}};
    for (size_t set = 0; set < shares_.size(); ++set) std::ranges::copy(prior.weights, &parameters_[prior_offset(set)]);
    best_ = parameters_;
  }

  ModelFile state() {
    const auto tensor = [](const std::vector<float>& values) { return Tensor{{static_cast<int>(values.size())}, values}; };
    ModelFile file{{}, {{"parameters", tensor(parameters_)}, {"best", tensor(best_)}, {"optimiser", tensor(optimiser_.state())}}};
    file.metadata.set("step", step_);
    file.metadata.set("best-score", best_score_);
    return file;
  }

  void restore(const ModelFile& file) {
    const auto count = static_cast<int>(parameters_.size());
    parameters_ = file.tensor("parameters", {count});
    best_ = file.tensor("best", {count});
    optimiser_.state() = file.tensor("optimiser", {2 * count});
    step_ = file.metadata.integer("step", {0, steps_});
    best_score_ = file.metadata.number("best-score", {kNoScore, -kNoScore});
  }

  // The model's one prior is the mean of the data sets' own, by their sizes.
  ModelFile model_of(const std::vector<float>& parameters) const {
    Prior prior;
    for (size_t set = 0; set < shares_.size(); ++set) {
      for (int k = 0; k < Prior::kTerms; ++k) prior.weights[k] += shares_[set] * parameters[prior_offset(set) + k];
    }
    return stack_file(shape_, parameters, prior);
  }

  void validate(std::span<const DataSet> sets) {
    if (sets.empty()) return;
    const auto model = std::make_shared<StackModel>(model_of(parameters_));
    double score = 0;
    for (const DataSet& set : sets) {
      const Scores scores = evaluate(model, {}, set, job_.pool()).model;
      job_.log(fmt::format("validation on {} at step {}: NSS {:.3f}, CC {:.3f}, KL {:.3f}", set.name, step_, scores.nss, scores.cc, scores.kl));
      score += scores.nss / static_cast<double>(sets.size());
    }
    if (score <= best_score_) return;
    best_score_ = score;
    best_ = parameters_;
  }

  // Each pass shows every example once, in an order of its own.
  const Example& example_at(uint64_t position) {
    if (const uint64_t pass = position / examples_.size(); order_.empty() || pass != order_pass_) {
      order_.resize(examples_.size());
      std::iota(order_.begin(), order_.end(), 0);
      Random random = job_.random(kOrder, order_pass_ = pass);
      std::ranges::shuffle(order_, random);
    }
    return examples_[order_[position % examples_.size()]];
  }

  double add_gradient(const Example& example, const Stack& stack, std::span<const PackedMatrix<float>> transposed,
                      Random random, Worker& worker, std::span<float> gradient) const {
    Augmenter& view = worker.augmenter;
    view.draw(example, shape_.features, recipe_.augmentation, random);
    if (view.target().points.empty()) return 0;
    worker.pass.run(stack, view.features(), view.motion(), worker.alone, worker.map);
    Prior prior;
    std::copy_n(&parameters_[prior_offset(example.set)], Prior::kTerms, prior.weights.begin());
    map_loss(worker.map, stack.blur(), prior, view.target(), recipe_.loss, worker.slope);
    worker.backward.run(stack, transposed, worker.pass, worker.slope.log_map, gradient);
    gradient[shape_.blur.offset] = worker.slope.log_blur;
    std::ranges::copy(worker.slope.prior, &gradient[prior_offset(example.set)]);
    return worker.slope.loss;
  }

  // Each example's gradient is kept apart and summed in order, so threads cannot change the result.
  double take_step() {
    const Stack stack(shape_, parameters_, Precision::kFloat);
    const auto transposed = transposed_atoms(stack);
    const uint64_t first = static_cast<uint64_t>(step_) * recipe_.batch;
    std::vector<const Example*> batch(recipe_.batch);
    for (size_t i = 0; i < batch.size(); ++i) batch[i] = &example_at(first + i);
    job_.pool().for_each(recipe_.batch, [&](int i, int thread) {
      gradients_[i].assign(parameters_.size(), 0);
      losses_[i] = add_gradient(*batch[i], stack, transposed, job_.random(kView, first + i), *workers_[thread], gradients_[i]);
    });
    const auto all = [this](int i) { return Eigen::ArrayXf::Map(gradients_[i].data(), std::ssize(parameters_)); };
    for (int i = 1; i < recipe_.batch; ++i) all(0) += all(i);
    all(0) /= static_cast<float>(recipe_.batch);
    if (!all(0).allFinite()) throw Error("training diverged at step {}; lower refine.rate and refine.atom-rate", step_);
    optimiser_.update(parameters_, gradients_[0], step_, steps_);
    return std::reduce(losses_.begin(), losses_.end()) / recipe_.batch;
  }

  const RefineRecipe& recipe_;
  const StackShape& shape_;
  Job& job_;
  std::vector<Example> examples_;
  std::vector<float> shares_;
  std::vector<float> parameters_;
  Optimiser optimiser_;
  std::vector<std::vector<float>> gradients_;
  std::vector<double> losses_;
  std::vector<std::unique_ptr<Worker>> workers_;
  std::vector<size_t> order_;
  uint64_t order_pass_ = 0;
  int steps_ = 0;
  int step_ = 0;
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

}  // namespace

RefineRecipe RefineRecipe::read(const Settings& recipe, std::optional<ModelFile> start) {
  RefineRecipe result;
  if (start && start->metadata.text("coder", "") != "threshold") {
    throw Error("only models that code by thresholding, such as lcksvd/default, can be fine-tuned");
  }
  result.shape = StackShape::read(start ? start->metadata : recipe);
  result.passes = recipe.integer("refine.passes", {1, 100000, result.passes});
  result.batch = recipe.integer("refine.batch", {1, 256, result.batch});
  result.clip_period = recipe.number("refine.clip-period", {0.01, 100, result.clip_period});
  result.hold_out = recipe.number("refine.hold-out", {0, 0.5, result.hold_out});
  result.optimiser = {recipe.number("refine.rate", {0, 1, result.optimiser.rate}),
                      recipe.number("refine.atom-rate", {0, 1, result.optimiser.atom_rate}),
                      recipe.number("refine.decay", {0, 10, result.optimiser.decay})};
  result.loss = {recipe.number("refine.target-blur", {0, 10, result.loss.target_blur}),
                 recipe.number("refine.nss-weight", {0, 100, result.loss.nss})};
  result.augmentation = Augmentation::read(recipe);
  if (!result.shape.motion) result.augmentation.still = 1;
  if (!start && recipe.choice("refine.first-atoms", {"lcksvd", "random"}) == "lcksvd") {
    result.lcksvd = LcksvdOptions::read(recipe);
  }
  result.start = std::move(start);
  return result;
}

ModelFile refine(const RefineRecipe& recipe, std::span<const DataSet> sets, std::span<const DataSet> validation, Job& job) {
  std::vector<DataSet> training(sets.begin(), sets.end());
  const std::vector<DataSet> held = hold_out(training, validation.empty() ? recipe.hold_out : 0);
  return Refiner(recipe, training, job).run(validation.empty() ? std::span(held) : validation);
}

}  // namespace saliency
