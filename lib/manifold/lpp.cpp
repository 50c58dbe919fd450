// SPDX-License-Identifier: LGPL-2.1-or-later

#include "manifold/lpp.h"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>

#include "manifold/graph.h"

namespace saliency {

namespace {

constexpr double kTiny = 1e-12;  // Starts the sums that are divided by, so that they are never 0.
// Rounding in the float sums can reach this share of the total variance.
constexpr double kRoundingError = 1e-6;

}  // namespace

struct Lpp::Solver {
  Eigen::MatrixXd sums;  // X L X' above X D X'.
  Eigen::MatrixXd reduced;
  Eigen::MatrixXd vectors;
  Eigen::LLT<Eigen::MatrixXd> cholesky;
  Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> eigen;
};

Lpp::Lpp() : solver_(std::make_unique<Solver>()) {}
Lpp::~Lpp() = default;

void Lpp::weigh_edges(const Tensor& codes, double heat, ThreadPool& pool) {
  edges_.reshape(codes.size, kNeighbours.size());
  pool.for_each(codes.size.height, [&](int y, int) { edge_lengths(codes, y, edges_); });
  double total = kTiny;
  long count = 0;
  for (int row = 0; heat > 0 && row < edges_.height() * edges_.channels(); ++row) {
    for (const float length : edges_.line(row)) {
      total += std::max(length, 0.F);
      count += length >= 0 ? 1 : 0;
    }
  }
  heat_kernel(edges_,
              heat > 0 ? static_cast<float>(static_cast<double>(count) / (heat * total)) : 0);
}

// The bands are fixed, so the order of the sums does not depend on the number of threads.
void Lpp::sum_scatter(const Tensor& codes, ThreadPool& pool) {
  const int width = codes.size.width;
  const int channels = codes.channels;
  const int columns = 2 * channels;
  const auto count = static_cast<int>(bands_.size());
  const auto cells = ramp(cell_table_, width, channels);
  const auto components = ramp(channel_table_, channels, 1);
  pool.for_each(count, [&](int index, int) {
    Band& band = bands_[index];
    float* weighted = grow(band.weighted, static_cast<size_t>(width) * columns);
    band.sums.assign(static_cast<size_t>(channels) * columns, 0);
    band.degree = 0;
    for (int y = index * codes.size.height / count; y < (index + 1) * codes.size.height / count;
         ++y) {
      band.degree += apply_graph(codes, edges_, y, weighted);
      multiply({codes.at(0, y), components, cells}, Panels<float>{weighted, columns, columns},
               {.data = band.sums.data(), .stride = columns, .addend = band.sums.data()});
    }
  });
  double degree = kTiny;
  solver_->sums.setZero(columns, channels);
  for (const Band& band : bands_) {
    solver_->sums += Eigen::MatrixXf::Map(band.sums.data(), columns, channels).cast<double>();
    degree += band.degree;
  }
  solver_->sums /= degree;
}

void Lpp::solve(const Tensor& codes, const LppOptions& options, ThreadPool& pool) {
  weigh_edges(codes, options.heat, pool);
  sum_scatter(codes, pool);

  Solver& s = *solver_;
  const int channels = codes.channels;
  const double floor = options.noise + kRoundingError * s.sums.bottomRows(channels).trace();
  s.sums.topRows(channels).diagonal().array() += 2 * floor;
  s.sums.bottomRows(channels).diagonal().array() += floor;
  // With X D X' = C C', Eq. 5 becomes the ordinary problem of inv(C) X L X' inv(C').
  s.cholesky.compute(s.sums.bottomRows(channels));
  s.reduced = s.sums.topRows(channels);
  s.cholesky.matrixL().solveInPlace(s.reduced);
  s.reduced.transposeInPlace();
  s.cholesky.matrixL().solveInPlace(s.reduced);
  s.eigen.compute(s.reduced);

  const int kept = std::min(options.eigenvectors, channels);
  s.vectors = s.eigen.eigenvectors().leftCols(kept);
  s.cholesky.matrixU().solveInPlace(s.vectors);
  eigenvalues_.assign(s.eigen.eigenvalues().data(), s.eigen.eigenvalues().data() + kept);
  projection_.reset(channels, kept);
  for (int channel = 0; channel < channels; ++channel) {
    for (int vector = 0; vector < kept; ++vector)
      projection_.at(channel, vector) = static_cast<float>(s.vectors(channel, vector));
  }
}

void Lpp::project(const Tensor& codes, ThreadPool& pool, Planes& map) {
  const int width = codes.size.width;
  const int columns = projection_.columns();
  const auto count = static_cast<int>(bands_.size());
  const auto cells = ramp(cell_table_, width, codes.channels);
  const auto components = ramp(channel_table_, codes.channels, 1);
  map.reshape(codes.size);
  pool.for_each(count, [&](int band, int) {
    float* projected = grow(bands_[band].weighted, static_cast<size_t>(width) * columns);
    for (int y = band; y < codes.size.height; y += count) {
      multiply({codes.at(0, y), cells, components}, projection_.panels(), {projected, columns});
      l1_norms(projected, width, columns, map.row(y));
    }
  });
}

}  // namespace saliency
