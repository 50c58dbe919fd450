// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include "core/planes.h"

namespace saliency {

/// Of a cell's colour alone, then of its colour and local pattern.
inline constexpr int kRarityChannels = 2;

/// Each of R, G and B; then their differences across; down; and their Laplacians.
inline constexpr int kRarityTerms = 12;
/// Added to each term's variance, so that noise is not rare.
inline constexpr float kRarityFloor = 1e-5F;

/// How unusual each cell is within its picture: its Mahalanobis distance from the mean, over the
/// first three terms and over all, each divided by the root of their number. This is the manifold
/// model cut to the bone: with all its eigenvectors kept, that also only whitens and takes a norm.
/// Writes to `cells` from channel `first` on. Edges repeat.
void rarity(const Planes& rgb, Planes& cells, int first, Planes& scratch);

}  // namespace saliency
