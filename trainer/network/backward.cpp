// SPDX-License-Identifier: LGPL-2.1-or-later

#include "trainer/network/backward.h"

#include <Eigen/Core>

namespace saliency {
namespace {

using Eigen::ArrayXf;

auto array_of(std::span<float> values) {
  return ArrayXf::Map(values.data(), std::ssize(values));
}
auto array_of(std::span<const float> values) {
  return ArrayXf::Map(values.data(), std::ssize(values));
}
// One column a cell.
template <typename AnyCodes>
auto matrix_of(AnyCodes& codes) {
  return Eigen::MatrixXf::Map(codes.at(0, 0), codes.atoms,
                              static_cast<Eigen::Index>(codes.size.area()));
}
auto cell_of(Tensor& codes, int x, int y) {
  return ArrayXf::Map(codes.at(x, y), codes.atoms);
}

// The derivative by the atoms is the windows, transposed, times the derivative by the codes.
void add_atom_gradient(const Windows& windows, const Tensor& slope, std::span<float> gradient) {
  constexpr size_t kCells = 160;  // Their windows and slopes stay in the first cache.
  const Gathered<float> input = windows.floats();
  for (size_t first = 0; first < input.rows.size(); first += kCells) {
    multiply({input.data, input.terms,
              input.rows.subspan(first, std::min(kCells, input.rows.size() - first))},
             Panels<float>{slope.at(0, 0) + first * slope.atoms, slope.atoms, slope.atoms},
             {.data = gradient.data(), .stride = slope.atoms, .addend = gradient.data()});
  }
}

}  // namespace

std::vector<PackedMatrix<float>> transposed_atoms(const Stack& stack) {
  const int atoms = stack.shape.atoms;
  std::vector<PackedMatrix<float>> all(stack.shape.layers.size());
  for (size_t i = 1; i < all.size(); ++i) {
    const Layer& layer = stack.shape.layers[i];
    all[i].reset(layer.window.taps() * atoms, atoms);
    const float* weight = layer.atoms.of(stack.parameters).data();
    for (int tap = layer.window.taps() - 1; tap >= 0; --tap) {
      for_each_cell({atoms, atoms},
                    [&](int atom, int input) { all[i].at(tap * atoms + atom, input) = *weight++; });
    }
  }
  return all;
}

void Backward::through_readout(std::span<const float> weights, const Tensor& codes,
                               std::span<float> gradient, Tensor& slope) const {
  for_each_cell(codes.size, [&](int x, int y) {
    array_of(gradient) += map_.at(x, y) * ArrayXf::Map(codes.at(x, y), codes.atoms);
    cell_of(slope, x, y) += map_.at(x, y) * array_of(weights);
  });
}

// Finds the derivative by the padded input, then folds the padding onto the edge that it repeats.
void Backward::to_input(const PackedMatrix<float>& transposed, WindowShape window, Tensor& slope) {
  const Size size = slope.size;
  const int margin = window.margin();
  const int atoms = slope.atoms;
  padded_.reshape({size.width + 4 * margin, size.height + 4 * margin}, atoms);
  std::ranges::fill(padded_.values(), 0);
  for (int y = 0; y < size.height; ++y)
    std::copy_n(slope.at(0, y), size.width * atoms, padded_.at(2 * margin, y + 2 * margin));

  spread_.reshape({size.width + 2 * margin, size.height + 2 * margin}, atoms);
  const auto offset = [&](int x, int y) { return (y * padded_.size.width + x) * atoms; };
  cells_.clear();
  for_each_cell(spread_.size, [&](int x, int y) { cells_.push_back(offset(x, y)); });
  terms_.clear();
  for_each_cell({window.side, window.side}, [&](int x, int y) {
    for (int atom = 0; atom < atoms; ++atom)
      terms_.push_back(offset(x, y) * window.dilation + atom);
  });
  multiply({padded_.at(0, 0), cells_, terms_}, transposed.panels(), {spread_.at(0, 0), atoms});
  for_each_cell(spread_.size, [&](int x, int y) {
    cell_of(slope, std::clamp(x - margin, 0, size.width - 1),
            std::clamp(y - margin, 0, size.height - 1)) += cell_of(spread_, x, y);
  });
}

void Backward::run(const Stack& stack, std::span<const PackedMatrix<float>> transposed,
                   const StackPass& pass, const Planes& log_map, std::span<float> gradient) {
  const StackShape& shape = stack.shape;
  slopes_.resize(shape.features.scales);
  shrinkers_.resize(shape.features.scales);
  for (int scale = 0; scale < shape.features.scales; ++scale) {
    slopes_[scale].reshape(pass.final_codes(scale).size, shape.atoms);
    std::ranges::fill(slopes_[scale].values(), 0);
  }
  map_ = log_map;
  mean_.resize(shape.atoms);

  for (size_t i = shape.steps.size(); i-- > 0;) {
    const StackStep& step = shape.steps[i];
    const Layer& layer = shape.layers[step.layer];
    const StackPass::Record& record = pass.record(i);
    Tensor& slope = slopes_[step.scale];
    if (step.last) {
      if (step.scale > 0) {
        shrinkers_[step.scale].apply(map_, slope.size, map_, [](int fine, int coarse) {
          return area_filter(coarse, fine).transposed();
        });
      }
      const Block& readout = shape.readouts[step.scale];
      through_readout(readout.of(stack.parameters), pass.final_codes(step.scale),
                      readout.of(gradient), slope);
    }
    if (step.merges) {
      for_each_cell(slope.size, [&](int x, int y) {
        cell_of(slopes_[step.scale + 1], x / 2, y / 2) += cell_of(slope, x, y);
      });
    }

    keep_where_active(record.codes, slope);
    mean_code(slope, mean_);
    const auto mean_slope = Eigen::VectorXf::Map(mean_.data(), shape.atoms);
    const auto cells = static_cast<float>(slope.size.area());
    array_of(layer.bias.of(gradient)) += cells * mean_slope.array();
    add_atom_gradient(record.windows, slope, layer.atoms.of(gradient));
    if (step.first) continue;

    to_input(transposed[step.layer], layer.window, slope);
    if (layer.context.size == 0) continue;
    Eigen::MatrixXf::Map(layer.context.of(gradient).data(), shape.atoms, shape.atoms) +=
        cells * mean_slope * Eigen::RowVectorXf::Map(record.mean.data(), shape.atoms);
    const Eigen::VectorXf by_mean =
        Eigen::MatrixXf::Map(layer.context.of(stack.parameters).data(), shape.atoms, shape.atoms)
            .transpose() *
        mean_slope;
    matrix_of(slope).colwise() += by_mean;
  }
}

}  // namespace saliency
