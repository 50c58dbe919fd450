// SPDX-License-Identifier: LGPL-2.1-or-later

#include "trainer/scores/contact_sheet.h"

#include <opencv2/imgproc.hpp>

#include "drawing/overlay_painter.h"
#include "media/images.h"
#include "media/pictures.h"

namespace saliency {
namespace {

constexpr int kColumns = 5;  // How many of the best, and of the worst, are shown.
// The layout, in pixels.
constexpr int kTileWidth = 300;
constexpr int kTileHeight = 225;
constexpr int kCaption = 26;
constexpr int kGap = 6;
constexpr int kGroupHeight = kCaption + 2 * (kTileHeight + kGap);
constexpr int kTextBaseline = kCaption - 8;
constexpr int kDotRadius = 2;        // Of a fixation, without its black outline.
constexpr double kFontScale = 0.45;  // Larger cuts off more of a file's name.
// NOLINTBEGIN(bugprone-throwing-static-initialization): four numbers cannot throw.
const cv::Scalar kBackground = cv::Scalar::all(24);
const cv::Scalar kTextColour = cv::Scalar::all(235);
const cv::Scalar kDotColour(80, 255, 80);
// NOLINTEND(bugprone-throwing-static-initialization)

// Draws the picture twice: with its fixations, and below that with its map.
void draw_pair(const cv::Mat& image, const Density& density, const Points& points,
               const cv::Mat& column) {
  const double shrink = std::min(1.0 * kTileWidth / image.cols, 1.0 * kTileHeight / image.rows);
  const cv::Size size(std::max(1, cvFloor(image.cols * shrink)),
                      std::max(1, cvFloor(image.rows * shrink)));
  const cv::Point corner((kTileWidth - size.width) / 2, kCaption + (kTileHeight - size.height) / 2);
  cv::Mat seen = column(cv::Rect(corner, size));
  const cv::Mat predicted = column(cv::Rect(corner + cv::Point(0, kTileHeight + kGap), size));
  cv::Mat small;
  cv::resize(image, small, size, 0, 0, cv::INTER_AREA);
  if (small.channels() == 4) cv::cvtColor(small, small, cv::COLOR_BGRA2BGR);
  small.copyTo(seen);
  small.copyTo(predicted);
  OverlayPainter().draw(density, {}, {}, frame_of(predicted));
  for (const cv::Point2d point : points) {
    const cv::Point at(cvFloor(point.x * size.width), cvFloor(point.y * size.height));
    cv::circle(seen, at, kDotRadius + 1, {0, 0, 0}, cv::FILLED, cv::LINE_AA);
    cv::circle(seen, at, kDotRadius, kDotColour, cv::FILLED, cv::LINE_AA);
  }
}

void draw_stimulus(const Stimulus& stimulus, bool clip, FrameAnalyser& analyser,
                   const cv::Mat& column) {
  if (!clip) {
    const cv::Mat image = read_image(stimulus.path);
    draw_pair(image, analyser.analyse(frame_of(image)), stimulus.points(), column);
    return;
  }
  const std::vector<int> watched = stimulus.watched_frames(kScoringPeriod);
  const int shown = watched[watched.size() / 2];
  analyse_clip(stimulus, analyser, [&](int frame, const Frame& view, const Density& density) {
    if (frame == shown)
      draw_pair(upright_image(view, stimulus.shown_size(4.0 * kTileWidth * kTileHeight)), density,
                stimulus.points_during(frame), column);
    return frame < shown;
  });
}

}  // namespace

cv::Mat contact_sheet(const std::shared_ptr<const Model>& model, const AnalyserOptions& options,
                      const DataSet& set, const Evaluation& evaluation) {
  std::vector<StimulusScores> ranked = evaluation.stimuli;
  std::ranges::stable_sort(ranked, std::greater{},
                           [](const StimulusScores& entry) { return entry.model.nss; });
  const int columns = std::min(kColumns, static_cast<int>(ranked.size() + 1) / 2);
  cv::Mat sheet(2 * kGroupHeight, columns * (kTileWidth + kGap) + kGap, CV_8UC3, kBackground);
  FrameAnalyser analyser(model, options);
  for (const int worst : {0, 1}) {
    for (int x = 0; x < columns; ++x) {
      const StimulusScores& entry = ranked[worst == 1 ? ranked.size() - 1 - x : x];
      const Stimulus& stimulus = set.stimuli[entry.stimulus];
      cv::Mat column = sheet(
          cv::Rect(kGap + x * (kTileWidth + kGap), worst * kGroupHeight, kTileWidth, kGroupHeight));
      draw_stimulus(stimulus, set.clips, analyser, column);
      cv::putText(column,
                  fmt::format("{} NSS {:.2f}  {}", worst == 1 ? "worst" : "best", entry.model.nss,
                              stimulus.path.filename().string()),
                  {0, kTextBaseline}, cv::FONT_HERSHEY_SIMPLEX, kFontScale, kTextColour, 1,
                  cv::LINE_AA);
    }
  }
  return sheet;
}

}  // namespace saliency
