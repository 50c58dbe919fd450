// SPDX-License-Identifier: LGPL-2.1-or-later

// The vector kernels of the neighbour graph.
#pragma once

#include "core/planes.h"
#include "network/tensor.h"

namespace saliency {

/// Writes row `y` of each channel of `edges`: the squared distance from each cell's code to that of
/// its neighbour in Lpp::kNeighbours, or -1 where the neighbour is outside.
void edge_lengths(const Tensor& codes, int y, Planes& edges);

/// Turns lengths into weights exp(-rate * length), and -1 into 0.
void heat_kernel(Planes& edges, float rate);

/// For each cell of row `y`, writes its row of L X and then its row of D X. Returns the sum of D.
float apply_graph(const Tensor& codes, const Planes& edges, int y, float* out);

/// The L1 norm of each of `count` rows of `length` values, a multiple of kLanes.
void l1_norms(const float* rows, int count, int length, float* norms);

}  // namespace saliency
