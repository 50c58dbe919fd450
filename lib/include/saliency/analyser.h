// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "saliency/frame.h"
#include "saliency/map.h"

namespace saliency {

/// A trained model. It never changes, so any number of analysers and threads may share it.
class Model;

/// A built-in model, such as "lcksvd/default", or else a model file. "lcksvd/" may be left out.
/// While one copy of a model is in use, all callers share it. Throws Error, naming the model.
SALIENCY_API std::shared_ptr<const Model> load_model(const std::string& name);

/// The same from the bytes of a model file, which are not needed afterwards.
SALIENCY_API std::shared_ptr<const Model> load_model(std::span<const std::byte> bytes);

struct AnalyserOptions {
  double center_bias = 1;   ///< The power of the model's centre prior, from 0 to 4.
  double smoothing = 0.3;   ///< The seconds over which maps are averaged, from 0 to 10.
  double region_boost = 0;  ///< The share of attention that goes to given regions, from 0 to 1.
  int threads = 1;          ///< 0 takes one for each processor. The map does not depend on it.
};

/// Turns one stream's frames into attention maps. One thread at a time may use it.
class SALIENCY_API Analyser {
 public:
  /// Throws Error for an option that is out of range.
  explicit Analyser(std::shared_ptr<const Model> model, const AnalyserOptions& options = {});
  ~Analyser();
  Analyser(Analyser&& other) noexcept;
  Analyser& operator=(Analyser&& other) noexcept;

  /// `time` is in seconds; a frame without one is a still picture. `regions` are what other
  /// detectors have found, such as faces. No pointer to the frame is kept. Throws Error for a frame
  /// that fails Frame::check().
  Map analyse(const Frame& frame, std::optional<double> time = {},
              std::span<const Area> regions = {});

  /// Forgets the frames before, as after a seek.
  void reset();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace saliency
