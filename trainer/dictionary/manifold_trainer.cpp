// SPDX-License-Identifier: LGPL-2.1-or-later

#include "trainer/dictionary/manifold_trainer.h"

#include <Eigen/Cholesky>

#include "core/plane_math.h"
#include "image/scaler.h"
#include "media/images.h"
#include "media/pictures.h"
#include "scores/scores.h"
#include "trainer/dictionary/ica.h"

namespace saliency {
namespace {

constexpr uint32_t kPurpose = 4;  // Selects this stage's random numbers; see Job::random().

// The blur of the fixations in cells: just enough to share each among the cells around it.
constexpr double kFixationSigma = 0.5;
// Steps of Newton's method for the prior. More take longer and end nearer to the maximum.
constexpr int kNewtonSteps = 20;
// Longer steps are cut to this length. Shorter overshoots less, but needs more steps.
constexpr double kMaxStepLength = 2;
// The L2 penalty that keeps the Hessian invertible. More pulls the fit towards a uniform density.
constexpr double kRidge = 1e-3;
// The range that ManifoldShape::read() accepts for "map.power".
constexpr double kMinPower = 0.01;
constexpr double kMaxPower = 16;

void read_picture(const Still& still, const PictureSpec& spec, Picture& picture) {
  const cv::Mat image = read_image(still.stimulus->path);
  const Frame frame = frame_of(image);
  Scaler().scale(frame, frame.visible(), spec, picture);
}

Matrix sample_patches(const ManifoldRecipe& recipe, const std::vector<Still>& stills, Job& job) {
  const int side = recipe.shape.patch;
  const int64_t count = std::ssize(stills);
  Matrix patches(recipe.patches, recipe.shape.patch_length());
  job.for_each("sampling patches", static_cast<int>(count), [&](int64_t i, int) {
    Picture picture;
    read_picture(stills[i], recipe.shape.picture(), picture);
    Random random = job.random(kPurpose, i);
    for (int64_t row = i * recipe.patches / count; row < (i + 1) * recipe.patches / count; ++row) {
      const auto left = static_cast<int>(random() % (picture.rgb.width() - side + 1));
      const auto top = static_cast<int>(random() % (picture.rgb.height() - side + 1));
      float* value = &patches(row, 0);
      for (int y = 0; y < side; ++y) {
        for (int x = 0; x < side; ++x) {
          for (int c = 0; c < 3; ++c) *value++ = picture.rgb.at(left + x, top + y, c);
        }
      }
    }
  });
  return patches;
}

// The density is modelled as a softmax over the cells of a weighted sum of the prior's terms and
// the log of the map. The weights are the unknowns; the last one is the map's power.
constexpr int kUnknowns = Prior::kTerms + 1;
using Unknowns = Eigen::Matrix<double, kUnknowns, 1>;

// What one picture contributes to the likelihood.
struct Evidence {
  Eigen::Matrix<float, kUnknowns, Eigen::Dynamic> terms;  // One column for each cell.
  Unknowns at_fixations;  // The mean of the terms over the fixations.
};

Evidence gather_evidence(const Still& still, const Model& model, Predictor& predictor) {
  Scene scene;
  read_picture(still, model.picture_spec(), scene.picture);
  ThreadPool alone;
  Prediction prediction;
  predictor.predict(scene, 0, alone, prediction);
  Planes& map = prediction.map;
  take_logarithm(map);
  const Planes truth =
      fixation_density(places_of(still.stimulus->points()), map.size(), kFixationSigma);
  Evidence evidence{{kUnknowns, map.size().area()}, Unknowns::Zero()};
  for_each_cell(map.size(), [&](int x, int y) {
    auto cell = evidence.terms.col(y * map.width() + x);
    std::ranges::copy(Prior::terms({}, map.size(), x, y), cell.data());
    cell[Prior::kTerms] = map.at(x, y);
    evidence.at_fixations += truth.at(x, y) * cell.cast<double>();
  });
  return evidence;
}

// The log likelihood is concave in the unknowns, so damped Newton steps find its maximum.
Unknowns maximise_likelihood(const std::vector<Evidence>& pictures) {
  using Square = Eigen::Matrix<double, kUnknowns, kUnknowns>;
  Unknowns unknowns = Unknowns::Zero();
  for (int step = 0; step < kNewtonSteps; ++step) {
    Unknowns gradient = -kRidge * unknowns;
    Square negative_hessian = kRidge * Square::Identity();
    for (const Evidence& picture : pictures) {
      const Eigen::MatrixXd terms = picture.terms.cast<double>();
      Eigen::VectorXd density = terms.transpose() * unknowns;
      density = (density.array() - density.maxCoeff()).exp();
      density /= density.sum();
      const Unknowns expected = terms * density;
      gradient += picture.at_fixations - expected;
      negative_hessian +=
          terms * density.asDiagonal() * terms.transpose() - expected * expected.transpose();
    }
    const Unknowns change = negative_hessian.llt().solve(gradient);
    unknowns += change / std::max(1.0, change.norm() / kMaxStepLength);
  }
  return unknowns;
}

void fit_prior(std::vector<Still> stills, ManifoldShape shape, ModelFile& file, Job& job) {
  std::erase_if(stills, [](const Still& still) { return still.stimulus->fixations.empty(); });
  if (stills.empty()) {
    job.log("The data has no gaze, so the model gets no centre prior.");
    return;
  }
  const ManifoldModel model(file);
  std::vector<std::unique_ptr<Predictor>> predictors(job.pool().size());
  std::vector<Evidence> evidence(stills.size());
  job.for_each("fitting the prior", static_cast<int>(stills.size()), [&](int i, int thread) {
    if (!predictors[thread]) predictors[thread] = model.make_predictor();
    evidence[i] = gather_evidence(stills[i], model, *predictors[thread]);
  });
  const Eigen::VectorXf fitted = maximise_likelihood(evidence).cast<float>();
  file.tensors["prior"] = {{Prior::kTerms}, {fitted.data(), fitted.data() + Prior::kTerms}};
  shape.power = std::clamp(shape.power * fitted[Prior::kTerms], kMinPower, kMaxPower);
  shape.write(file.metadata);
}

}  // namespace

ManifoldRecipe ManifoldRecipe::read(const Settings& recipe) {
  ManifoldRecipe result{ManifoldShape::read(recipe)};
  result.patches = recipe.integer("ica.patches", {1000, 2000000, result.patches});
  result.rounds = recipe.integer("ica.rounds", {0, 10000, result.rounds});
  result.fit_prior = recipe.flag("map.fit-prior", result.fit_prior);
  return result;
}

ModelFile train_manifold(const ManifoldRecipe& recipe, std::span<const DataSet> sets, Job& job) {
  const std::vector<Still> stills = stills_of(sets);
  const ManifoldShape& shape = recipe.shape;
  const Matrix filters =
      learn_ica(sample_patches(recipe, stills, job), shape.filters, recipe.rounds, job);
  ModelFile file;
  file.metadata.set("kind", "manifold");
  shape.write(file.metadata);
  file.tensors["filters"] = {{shape.filters, shape.patch, shape.patch, 3},
                             tensor_of(filters).values};
  if (recipe.fit_prior) fit_prior(stills, shape, file, job);
  return file;
}

}  // namespace saliency
