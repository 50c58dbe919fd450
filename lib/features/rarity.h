// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include "core/planes.h"

namespace saliency {

/// The rarity of a cell's colour alone, then that of its colour and local pattern together.
inline constexpr int kRarityChannels = 2;

/// A cell is described by R, G and B, their horizontal and vertical gradients, and their
/// Laplacians.
inline constexpr int kRarityTerms = 12;
/// Added to each term's variance, so that noise is not rare.
inline constexpr float kRarityFloor = 1e-5F;

/// How unusual each cell is within its picture: its Mahalanobis distance from the mean, over the
/// first three terms and over all, each divided by the root of their number. It is a cheap form of
/// the manifold model, which also only whitens and takes a norm when it keeps all its eigenvectors.
/// Writes to `cells` from channel `first` on. Edges repeat.
void rarity(const Planes& rgb, Planes& cells, int first, Planes& scratch);

}  // namespace saliency
