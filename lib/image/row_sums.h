// SPDX-License-Identifier: LGPL-2.1-or-later

// The vertical pass of the Scaler. It reads every byte of a frame, so it works in 16-bit integers.
#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace saliency {

/// Rows of one plane as they are stored. Each column of samples is summed on its own, so it does
/// not matter which component a sample belongs to.
struct SampleRows {
  const uint8_t* data;
  ptrdiff_t stride;  ///< In bytes.
  int samples;       ///< In a row.
  int sample_bytes;
  int shift;       ///< Bits that move a two-byte sample to the top of 16 bits.
  int alpha = -1;  ///< The alpha byte of four-byte pixels, which are then laid over mid gray.
};

/// sums[i] = the sum over rows r of sample(r, i) * weights[r] / 65536, each term rounded down, with
/// the samples moved to the top of 16 bits. Weights that sum to 32768 give a 15-bit average.
/// Reads no byte beyond the rows' samples.
void sum_rows(const SampleRows& rows, std::span<const uint16_t> weights, int16_t* sums);

/// Mixes each pixel's `step` interleaved 15-bit samples, 3 or 4, into one, by weights out of 32768.
/// Reads and writes whole groups of 32 pixels.
void mix_samples(const int16_t* samples, int pixels, int step,
                 const std::array<int16_t, 4>& weights, int16_t* mixed);

}  // namespace saliency
