// SPDX-License-Identifier: LGPL-2.1-or-later

// The vector kernels of every layer but the convolution. Like a matrix product, they write through
// a Product, which scales, adds and rectifies on the way, so that those steps cost no pass of their
// own.
#pragma once

#include "core/product.h"
#include "image/filter.h"
#include "network/tensor.h"

namespace saliency {

/// Writes each cell of `from`, times the same cell of `factor` if there is one. `to` may be either.
void write_cells(const Tensor& from, const Tensor* factor, const Product& to);

/// A 1x1 convolution with one output, for which a matrix product would waste all lanes but one.
/// `weights` has one for each of the tensor's channels.
void read_out(const Tensor& from, const float* weights, const Product& to);

/// Resizing and pooling: each output cell combines the input cells that two filters give for it.
struct CellFilter {
  Filter across;
  Filter down;
  bool maximum = false;  ///< Takes the greatest of those cells, and not their weighted sum.

  /// `row` is working memory.
  void apply(const Tensor& from, const Product& to, Buffer<float>& row) const;
};

/// x = 1 / (1 + exp(-x))
void apply_sigmoid(Tensor& tensor);

/// Sets `values` to zero wherever `gate` is not positive.
void keep_where_positive(const Tensor& gate, Tensor& values);

float largest_magnitude(const Tensor& tensor);

}  // namespace saliency
