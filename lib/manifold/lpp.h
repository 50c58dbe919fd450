// SPDX-License-Identifier: LGPL-2.1-or-later

// Locality preserving projections over a grid of codes: section 2.2 of the manifold paper.
#pragma once

#include <array>
#include <memory>
#include <vector>

#include "core/planes.h"
#include "core/product.h"
#include "network/tensor.h"

namespace saliency {

struct LppOptions {
  /// Edge weights are exp(-|xi - xj|^2 / (heat * the mean of |xi - xj|^2)), or all 1 if this is 0.
  double heat = 1;
  int eigenvectors = 20;
  /// A floor under the codes' variance. It makes X D X' regular on gray or flat pictures, and
  /// gives the directions in which nothing varies the largest eigenvalue, 2.
  double noise = 1e-4;
};

class Lpp {
 public:
  /// Half of the 12 nearest neighbours, as (x, y) steps; the rest are their opposites.
  static constexpr std::array<std::array<int, 2>, 6> kNeighbours{
      {{1, 0}, {2, 0}, {-1, 1}, {0, 1}, {1, 1}, {0, 2}}};

  Lpp();
  ~Lpp();

  /// Solves Eq. 5, X L X' p = lambda X D X' p, with D scaled to a trace of 1 and p' X D X' p = 1.
  void solve(const Tensor& codes, const LppOptions& options, ThreadPool& pool);

  /// The smallest eigenvalues, ascending.
  std::span<const double> eigenvalues() const { return eigenvalues_; }
  /// Their eigenvectors as columns.
  const PackedMatrix<float>& projection() const { return projection_; }

  /// Eq. 6: the L1 norm of each cell's projection. `map` is reshaped.
  void project(const Tensor& codes, ThreadPool& pool, Planes& map);

 private:
  static constexpr size_t kBands = 8;  // Tasks in a picture, and so the most threads that can help.

  struct Solver;
  struct Band {
    Buffer<float> weighted;  // L X and D X, side by side, for one row of cells.
    Buffer<float> sums;      // X' times those.
    double degree = 0;
  };

  void weigh_edges(const Tensor& codes, double heat, ThreadPool& pool);
  void sum_scatter(const Tensor& codes, ThreadPool& pool);

  std::unique_ptr<Solver> solver_;
  Planes edges_;  // One channel for each of kNeighbours; 0 where the neighbour is outside.
  std::array<Band, kBands> bands_;
  std::vector<int32_t> cell_table_;
  std::vector<int32_t> channel_table_;
  std::vector<double> eigenvalues_;
  PackedMatrix<float> projection_;
};

}  // namespace saliency
