// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include "core/planes.h"
#include "image/filter.h"
#include "image/row_filter.h"

namespace saliency {

/// A separable linear map from planes of one size to planes of another.
class Resampler {
 public:
  Resampler() = default;
  Resampler(Filter across, Filter down);

  Size input_size() const { return input_; }
  Size output_size() const { return output_; }

  /// Resamples every channel. `to` is reshaped, and may be `from`.
  void apply(const Planes& from, Planes& to);
  /// Resamples one channel into rows without padding.
  void apply(const Planes& from, std::span<float> to);

  /// The same, with the filters that `make(inputs, outputs)` gives for each axis. They are kept
  /// until a size changes.
  template <typename Make>
  void apply(const Planes& from, Size size, Planes& to, const Make& make) {
    if (from.size() != input_ || size != output_) {
      *this = Resampler(make(from.width(), size.width), make(from.height(), size.height));
    }
    apply(from, to);
  }

  /// Area averages, or linear interpolation where `size` is larger.
  void resize(const Planes& from, Size size, Planes& to) {
    apply(from, size, to, [](int inputs, int outputs) { return area_filter(inputs, outputs); });
  }
  /// The next level of a Gaussian pyramid.
  void reduce(const Planes& from, Planes& to) {
    apply(from, from.size().halved(), to, triangle_filter);
  }
  /// A Gaussian blur in place. `sigma` is in cells.
  void blur(Planes& planes, double sigma) {
    if (sigma != sigma_) input_ = {};
    apply(planes, planes.size(), planes,
          [sigma](int size, int) { return gaussian_filter(size, sigma); });
    sigma_ = sigma;
  }

 private:
  void filter_rows(const Planes& from, Planes& to);

  Size input_;
  Size output_;
  double sigma_ = 0;  // Of the last blur.
  RowFilter<float> across_;
  Filter down_;
  Planes between_;
};

}  // namespace saliency
