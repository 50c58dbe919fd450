// SPDX-License-Identifier: LGPL-2.1-or-later

#include "image/tone_mapper.h"

#include "image/colour.h"
#include "image/sample_rows.h"

namespace saliency {

void ToneMapper::load_rows(const Frame& from, int y) {
  const PixelFormat& format = *from.layout.format;
  const int width = from.layout.size.width;
  for (int row = 0; row < 2; ++row) {
    const auto [zero, span] = from.layout.range(0);
    load_samples(format, from.row(0, std::min(y + row, from.layout.size.height - 1)), width,
                 pixels_.row(row));
    for (float& value : pixels_.line(row)) value = (value - zero) * (1 / span);
  }
  for (int c = 1; c < 3; ++c) {
    const auto [zero, span] = from.layout.range(c);
    float* chroma = chroma_.row(0);
    float* wide = pixels_.row(0, c);
    load_samples(format, from.row(c, y / 2), chroma_.width(), chroma);
    for (ptrdiff_t x = 0, end = chroma_.width(); x < end; ++x)
      wide[2 * x] = wide[2 * x + 1] = (chroma[x] - zero) * (1 / span);
    std::ranges::copy(pixels_.line(0, c), pixels_.row(1, c));
  }
}

void ToneMapper::store_rows(const MutableFrame& to, int y) {
  // Encoding is affine in R'G'B', so each stored row is a weighted sum of those and a row of ones.
  const std::array<float, 3> black = to.layout.encode({0, 0, 0});
  const std::array<std::array<float, 3>, 3> primaries{
      to.layout.encode({1, 0, 0}), to.layout.encode({0, 1, 0}), to.layout.encode({0, 0, 1})};
  const auto store = [&](int c, const Planes& rgb, int row, int count, uint8_t* at) {
    std::array<WeightedRow, 4> terms{{{}, {}, {}, {ones_.row(0), black[c]}}};
    for (int k = 0; k < 3; ++k) terms[k] = {rgb.row(row, k), primaries[k][c] - black[c]};
    store_samples(*to.layout.format, terms, count, at);
  };
  const auto [width, height] = to.layout.size;
  for (int row = 0; row < std::min(2, height - y); ++row)
    store(0, pixels_, row, width, to.row(0, y + row));
  for (int k = 0; k < 3; ++k) {
    float* upper = pixels_.row(0, k);
    float* lower = pixels_.row(1, k);
    if (width % 2 != 0) {
      upper[width] = upper[width - 1];
      lower[width] = lower[width - 1];
    }
    float* mean = chroma_.row(0, k);
    for (ptrdiff_t x = 0, end = chroma_.width(); x < end; ++x)
      mean[x] = (upper[2 * x] + upper[2 * x + 1] + lower[2 * x] + lower[2 * x + 1]) / 4;
  }
  for (int c = 1; c < 3; ++c) store(c, chroma_, 0, chroma_.width(), to.row(c, y / 2));
}

void ToneMapper::convert(const Frame& from, const MutableFrame& to) {
  const int pairs = from.layout.size.halved().width;
  chroma_.reshape({pairs, 1}, 3);
  pixels_.reshape({2 * pairs, 2}, 3);
  ones_.reshape({2 * pairs, 1});
  ones_.fill(1);
  for (int y = 0; y < from.layout.size.height; y += 2) {
    load_rows(from, y);
    ycbcr_to_rgb(from.layout.colorimetry, pixels_);
    to_sdr(from.layout.colorimetry, pixels_);
    store_rows(to, y);
  }
}

}  // namespace saliency
