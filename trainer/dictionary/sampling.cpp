// SPDX-License-Identifier: LGPL-2.1-or-later

#include "trainer/dictionary/sampling.h"

#include <opencv2/imgproc.hpp>

#include "image/scaler.h"
#include "lcksvd/feature_windows.h"
#include "media/images.h"
#include "media/pictures.h"
#include "scores/scores.h"

namespace saliency {
namespace {

constexpr uint32_t kPurpose = 1;  // Selects this stage's random numbers; see Job::random().

// One picture's windows and labels for one block.
struct Drawn {
  std::vector<float> windows;
  std::vector<float> labels;
};

struct Cell {
  float key;
  cv::Point place;
};

// The cells of the bottom and the top share, each in the order in which they are drawn.
std::array<std::vector<Cell>, 2> candidates(const cv::Mat& truth, double share, Random& random) {
  std::vector<Cell> cells;
  for_each_cell({truth.cols, truth.rows},
                [&](int x, int y) { cells.push_back({truth.at<float>(y, x), {x, y}}); });
  std::ranges::shuffle(cells, random);
  std::ranges::stable_sort(cells, {}, &Cell::key);
  const auto count = std::max<ptrdiff_t>(1, std::lround(share * static_cast<double>(cells.size())));
  std::array<std::vector<Cell>, 2> classes{
      {{cells.begin(), cells.begin() + count}, {cells.end() - count, cells.end()}}};
  std::ranges::shuffle(classes[0], random);
  // Sorting by an exponential variate divided by the density is weighted sampling without
  // replacement.
  constexpr double kEpsilon = 1e-9;  // Avoids dividing by a density of zero.
  for (Cell& cell : classes[1])
    cell.key = static_cast<float>(-std::log1p(-uniform(random, 0, 1)) / (cell.key + kEpsilon));
  std::ranges::stable_sort(classes[1], {}, &Cell::key);
  return classes;
}

class Sampler {
 public:
  std::vector<Drawn> draw(const DataSet& set, const Stimulus& stimulus, const OmpShape& shape,
                          size_t count, double share, Random& random) {
    const cv::Mat image = read_image(stimulus.path);
    const Frame frame = frame_of(image);
    scaler_.scale(frame, frame.visible(), shape.features.picture(), picture_);
    extractor_.extract(picture_, shape.features, features_);

    const int scales = shape.features.scales;
    const Size finest = features_.scales[0].size();
    const Planes gaze = fixation_density(places_of(stimulus.points()), finest,
                                         set.degree_of(stimulus) * finest.width / image.cols);
    cv::Mat density;
    cv::normalize(mat_of(gaze), density, 1, 0, cv::NORM_INF);
    std::vector<Drawn> blocks(size_t{2} * scales);
    for (int scale = 0; scale < scales; ++scale) {
      const Planes& cells = features_.scales[scale];
      windows_.assign(shape.features, cells, shape.window, Precision::kFloat);
      cv::Mat truth;
      cv::resize(density, truth, {cells.width(), cells.height()}, 0, 0, cv::INTER_AREA);
      int block = scale;
      for (const std::vector<Cell>& order : candidates(truth, share, random)) {
        for (const Cell& cell : std::span(order).first(std::min(count, order.size()))) {
          windows_.append(cell.place.x, cell.place.y, blocks[block].windows);
          blocks[block].labels.push_back(truth.at<float>(cell.place));
        }
        block += scales;
      }
    }
    return blocks;
  }

 private:
  Scaler scaler_;
  Picture picture_;
  FeatureExtractor extractor_;
  Features features_;
  FeatureWindows windows_;
};

}  // namespace

WindowSamples sample_windows(std::span<const DataSet> sets, const OmpShape& shape, int count,
                             double share, Job& job) {
  const std::vector<Still> pictures = stills_of(sets);
  std::vector<std::vector<Drawn>> drawn(pictures.size());
  std::vector<Sampler> samplers(job.pool().size());
  job.for_each("sampling windows", static_cast<int>(pictures.size()), [&](int i, int thread) {
    Random random = job.random(kPurpose, i);
    drawn[i] =
        samplers[thread].draw(*pictures[i].set, *pictures[i].stimulus, shape, count, share, random);
  });

  WindowSamples samples;
  for (size_t block = 0; block < drawn.front().size(); ++block) {
    Eigen::Index rows = 0;
    for (const auto& picture : drawn) rows += std::ssize(picture[block].labels);
    float* windows =
        samples.windows.emplace_back(rows, FeatureWindows::length(shape.features, shape.window))
            .data();
    float* labels = samples.labels.emplace_back(rows).data();
    for (auto& picture : drawn) {
      const Drawn part = std::move(picture[block]);
      windows = std::ranges::copy(part.windows, windows).out;
      labels = std::ranges::copy(part.labels, labels).out;
    }
  }
  return samples;
}

}  // namespace saliency
