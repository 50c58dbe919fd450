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
#include "trainer/data/boxes.h"
#include "trainer/data/fixation.h"
#include "trainer/data/folder.h"

namespace saliency {

/// Places in a picture, in fractions of its width and height.
using Points = std::vector<cv::Point2f>;

/// The same places as the library takes them.
inline std::vector<Point> places_of(const Points& points) {
  std::vector<Point> places;
  places.reserve(points.size());
  for (const cv::Point2f& point : points) places.push_back({point.x, point.y});
  return places;
}

/// Seconds between the frames on which a clip is scored. Shorter takes longer, and scores the same
/// fixations more often.
inline constexpr double kScoringPeriod = 0.2;

/// A picture or clip with what is known of it.
struct Stimulus {
  std::filesystem::path path;
  Size size{};      ///< Not known for a picture without fixations.
  double rate = 0;  ///< Frames a second, for a clip.
  int frames = 0;
  std::vector<Fixation> fixations{};
  double pixel_aspect = 1;      ///< The width of a pixel over its height.
  std::filesystem::path map{};  ///< A dense map of gaze, in place of fixations.
  std::vector<Box> boxes{};     ///< In pixels.

  /// Reads a clip's size and timing from its file. Throws Error.
  void measure_clip();
  Cadence cadence() const { return {rate, frames}; }
  /// Its upright size with square pixels, scaled to about `pixels` if it has more.
  Size shown_size(double pixels) const;

  Points points() const;
  /// The places of the fixations that are in progress during a frame of a clip.
  Points points_during(int frame) const;
  /// The frames that have enough gaze to score or train on: one every `period` seconds, leaving out
  /// the clip's very start and end, and, if it has fixations, frames with too few in progress.
  std::vector<int> watched_frames(double period) const;
};

/// A folder of pictures or clips. docs/training.md describes the layouts.
struct DataSet {
  /// What says where people looked.
  enum class Truth : uint8_t { kNone, kFixations, kMaps };

  std::filesystem::path folder;
  std::string name;
  std::string credit;
  std::string terms;
  double degree = 0;  ///< Pixels in a degree of visual angle, or 0 if that is not known.
  bool clips = false;
  Truth truth = Truth::kNone;
  /// How many boxes of each label it has. Where it has any, a picture without one shows no such
  /// thing.
  std::array<size_t, kLabelNames.size()> boxes{};
  std::vector<Stimulus> stimuli;
  size_t empty = 0;       ///< Fixations left out because they have no coordinates.
  size_t off_screen = 0;  ///< Fixations left out because they lie off their picture.

  /// A set with no stimuli yet. Its credit, terms and degree are from its own dataset.ini, or else
  /// from the built-in entry for the public set with the folder's name.
  static DataSet describe(const std::filesystem::path& folder);

  /// The pixels in a degree of visual angle, estimated from the stimulus's size if not known.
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

/// A set's fixations and its table of boxes, if it has them.
std::optional<std::filesystem::path> find_gaze(const Folder& folder);
std::optional<std::filesystem::path> find_boxes(const Folder& folder);

/// Reads and checks a whole data set with fixations. Throws Error, naming the file and cause.
DataSet read_data_set(const std::filesystem::path& folder, ThreadPool& pool);

}  // namespace saliency
