// SPDX-License-Identifier: LGPL-2.1-or-later

#include "atom_picture.h"

#include <numbers>
#include <opencv2/imgproc.hpp>

#include "features/hog.h"
#include "features/pixels.h"
#include "lcksvd/feature_windows.h"
#include "lcksvd/omp_model.h"
#include "manifold/manifold_model.h"
#include "network/network_model.h"

namespace saliency {
namespace {

constexpr int kTile = 64;                   // A tile's side in pixels.
constexpr int kGap = 4;                     // Pixels between tiles.
constexpr double kPictureAspect = 4.0 / 3;  // The shape that the grid of tiles aims for.
constexpr double kStrokeReach = 0.45;  // Half a stroke's length in cells; at 0.5 neighbours touch.
constexpr double kEpsilon = 1e-20;     // Avoids dividing by zero for an empty filter.
// NOLINTBEGIN(bugprone-throwing-static-initialization): four numbers cannot throw.
const cv::Scalar kBackground = cv::Scalar::all(40);
const cv::Scalar kOrange(40, 150, 250);
const cv::Scalar kBlue(200, 120, 50);
// NOLINTEND(bugprone-throwing-static-initialization)

// Weights as a picture, with zero as mid gray.
cv::Mat weight_tile(const cv::Mat& weights) {
  cv::Mat tile;
  weights.convertTo(tile, CV_8U, 127 / (cv::norm(weights, cv::NORM_INF) + kEpsilon), 128);
  cv::cvtColor(tile, tile, tile.channels() == 3 ? cv::COLOR_RGB2BGR : cv::COLOR_GRAY2BGR);
  cv::resize(tile, tile, {kTile, kTile}, 0, 0, cv::INTER_NEAREST);
  return tile;
}

// Draws HOG weights as strokes along the edges that they respond to. `cells` has one row of
// channels, HOG first, for each cell of a square window.
cv::Mat edge_tile(const cv::Mat& cells, int side) {
  // Each orientation has two signed channels and an unsigned one.
  constexpr int kOrientations = Hog::kDirections / 2;
  const auto group = [&](int i) {
    return cells.colRange(i * kOrientations, (i + 1) * kOrientations);
  };
  const cv::Mat strengths = group(0) + group(1) + group(2);
  const double most = cv::norm(cv::max(strengths, 0), cv::NORM_INF) + kEpsilon;
  cv::Mat tile = cv::Mat::zeros(kTile, kTile, CV_8UC3);
  const double cell = static_cast<double>(kTile) / side;
  for (int direction = 0; direction < kOrientations; ++direction) {
    // This is the gradient's angle; the edge lies across it.
    const double angle = direction * std::numbers::pi / kOrientations;
    const cv::Point2d reach =
        cv::Point2d(-std::sin(angle), std::cos(angle)) * (kStrokeReach * cell);
    cv::Mat strokes = cv::Mat::zeros(tile.size(), tile.type());
    for (int y = 0; y < side; ++y) {
      for (int x = 0; x < side; ++x) {
        const cv::Point2d middle((x + 0.5) * cell, (y + 0.5) * cell);
        const double level =
            255 * std::max(strengths.at<float>(y * side + x, direction) / most, 0.0);
        cv::line(strokes, middle - reach, middle + reach, cv::Scalar::all(level), side == 1 ? 2 : 1,
                 cv::LINE_AA);
      }
    }
    tile = cv::max(tile, strokes);
  }
  return tile;
}

cv::Mat feature_tile(const cv::Mat& cells, int side, const FeatureSpec& features,
                     int local_channels) {
  cv::Mat tile = features.hog ? edge_tile(cells, side) : weight_tile(cells);
  if (features.pixels) {
    const int first = local_channels - kPixelChannels;
    const cv::Mat filter =
        cells.row(cells.rows / 2).colRange(first, first + kPatchSide * kPatchSide);
    cv::hconcat(tile, weight_tile(filter.reshape(1, kPatchSide)), tile);
  }
  return tile;
}

cv::Mat rows_of(const ModelFile& file, const std::string& tensor, int rows) {
  return cv::Mat(file.tensors.at(tensor).values, true).reshape(1, rows);
}

// The filters of a network's first convolution, on its first input.
std::vector<cv::Mat> network_tiles(const ModelFile& file) {
  const NetworkSpec spec = NetworkSpec::read(file.metadata);
  const Layer& layer =
      *std::ranges::find(spec.graph->layers, Operation::kConvolution, &Layer::operation);
  const int side = layer.window.side;
  const int channels = spec.graph->layers[layer.sources.front()].channels;
  const cv::Mat filters =
      rows_of(file, layer.weights.name, side * side * layer.source_channels).t();
  std::vector<cv::Mat> tiles;
  for (int i = 0; i < filters.rows; ++i) {
    const cv::Mat cells = filters.row(i).reshape(1, side * side);
    if (spec.source_of(layer.sources.front()) == NetworkSpec::Source::kFeatures) {
      tiles.push_back(feature_tile(cells, side, spec.features, channels));
    } else {
      const int shown = channels == 3 ? 3 : 1;
      tiles.push_back(weight_tile(cells.colRange(0, shown).clone().reshape(shown, side)));
    }
  }
  return tiles;
}

std::vector<cv::Mat> tiles_of(const ModelFile& file) {
  std::vector<cv::Mat> tiles;
  if (file.metadata.text("kind") == "manifold") {
    const ManifoldShape shape = ManifoldShape::read(file.metadata);
    const cv::Mat filters = rows_of(file, "filters", shape.filters);
    for (int i = 0; i < filters.rows; ++i)
      tiles.push_back(weight_tile(filters.row(i).reshape(3, shape.patch)));
  } else if (file.metadata.text("coder", "") == "threshold") {
    tiles = network_tiles(file);
  } else {
    const OmpShape shape = OmpShape::read(file.metadata);
    const int channels = FeatureWindows::local_channels(shape.features);
    const int cells = shape.window * shape.window;
    const cv::Mat atoms = rows_of(file, "atoms", shape.atoms).colRange(0, cells * channels);
    for (int i = 0; i < atoms.rows; ++i) {
      cv::Mat tile =
          feature_tile(atoms.row(i).reshape(1, cells), shape.window, shape.features, channels);
      const bool salient = file.tensors.at("weights").values[i] > 0;
      cv::rectangle(tile, {0, 0, tile.cols, tile.rows}, salient ? kOrange : kBlue);
      tiles.push_back(tile);
    }
  }
  return tiles;
}

}  // namespace

cv::Mat atom_picture(const ModelFile& file) {
  const std::vector<cv::Mat> tiles = tiles_of(file);
  const auto count = static_cast<int>(tiles.size());
  const cv::Size step = tiles[0].size() + cv::Size(kGap, kGap);
  const int columns =
      std::min(count, cvCeil(std::sqrt(kPictureAspect * count / step.aspectRatio())));
  cv::Mat picture((count + columns - 1) / columns * step.height + kGap, columns * step.width + kGap,
                  CV_8UC3, kBackground);
  for (int i = 0; i < count; ++i) {
    tiles[i].copyTo(picture(cv::Rect(
        {kGap + i % columns * step.width, kGap + i / columns * step.height}, tiles[i].size())));
  }
  return picture;
}

}  // namespace saliency
