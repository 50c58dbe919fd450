// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <filesystem>
#include <opencv2/core/types.hpp>
#include <span>
#include <string>
#include <vector>

#include "core/thread_pool.h"
#include "media/cadence.h"
#include "saliency/geometry.h"
#include "trainer/data/fixation.h"

namespace saliency {

/// Places in a picture, in fractions of its width and height.
using Points = std::vector<cv::Point2f>;

/// A picture or clip with the fixations that fell on it.
struct Stimulus {
  std::filesystem::path path;
  Size size{};
  double rate = 0;  ///< Frames a second, for a clip.
  int frames = 0;
  std::vector<Fixation> fixations{};
  double pixel_aspect = 1;  ///< The width of a pixel over its height.

  Cadence cadence() const { return {rate, frames}; }
  /// Its upright size with square pixels, scaled to about `pixels` if it has more.
  Size shown_size(double pixels) const;

  Points points() const;
  /// Those of the fixations that are in progress during a frame of a clip.
  Points points_during(int frame) const;
  /// A frame every `period` seconds from 0.4 s on, but for those that fewer than five are watching.
  std::vector<int> watched_frames(double period) const;
};

/// A folder of pictures or clips with gaze. docs/training.md describes the layouts.
struct DataSet {
  std::filesystem::path folder;
  std::string name;
  std::string credit;
  std::string terms;
  double degree = 0;  ///< Pixels in a degree of visual angle, or 0 if that is not known.
  bool clips = false;
  std::vector<Stimulus> stimuli;
  size_t empty = 0;  ///< Fixations left out, for either cause.
  size_t off_screen = 0;

  /// A degree in a stimulus's pixels; where it is not known, a share of the picture that is usual.
  double degree_of(const Stimulus& stimulus) const;
  /// Every file that was read.
  std::vector<std::filesystem::path> files() const;
  /// One line that counts what was read and what was left out.
  std::string summary() const;
};

struct Still {
  const DataSet* set;
  const Stimulus* stimulus;
};

/// The pictures of all the sets that are not clips. Throws Error if there is none.
std::vector<Still> stills_of(std::span<const DataSet> sets);

/// Reads and checks a whole data set. Throws Error, naming the file and cause.
DataSet read_data_set(const std::filesystem::path& folder, ThreadPool& pool);

/// The same if the folder has gaze; else its pictures, without fixations or sizes.
DataSet read_pictures(const std::filesystem::path& folder, ThreadPool& pool);

}  // namespace saliency
