// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <span>

#include "core/planes.h"

namespace saliency {

/// One coefficient for each atom at each cell of a grid, stored cell by cell without padding.
/// `atoms` is a multiple of kLanes.
struct Tensor {
  Size size;
  int atoms = 0;
  Buffer<float> storage;

  void reshape(Size new_size, int new_atoms) {
    size = new_size;
    atoms = new_atoms;
    grow(storage, count());
  }
  size_t count() const { return size.area() * atoms; }
  std::span<float> values() { return {storage.data(), count()}; }
  std::span<const float> values() const { return {storage.data(), count()}; }
  float* at(int x, int y) {
    return storage.data() + (static_cast<size_t>(y) * size.width + x) * atoms;
  }
  const float* at(int x, int y) const {
    return storage.data() + (static_cast<size_t>(y) * size.width + x) * atoms;
  }
};

/// Adds each coarse cell's code to the 2x2 fine cells under it.
void add_enlarged(const Tensor& coarse, Tensor& fine);

/// Sets `values` to zero wherever `codes` is not positive.
void keep_where_active(const Tensor& codes, Tensor& values);

/// Each atom's mean coefficient.
void mean_code(const Tensor& codes, std::span<float> mean);

/// The map of w'x, which is reshaped.
void read_out(const Tensor& codes, std::span<const float> weights, Planes& map);

/// The largest magnitude among a multiple of kLanes values.
float largest_magnitude(std::span<const float> values);

}  // namespace saliency
