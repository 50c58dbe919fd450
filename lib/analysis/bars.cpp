// SPDX-License-Identifier: LGPL-2.1-or-later

#include "analysis/bars.h"

#include <cmath>
#include <numeric>
#include <optional>

namespace saliency {
namespace {

// Each line is sampled at this many places. Counts of them stand for shares of its length.
constexpr int kProbes = 48;
constexpr int kFaintEdge = kProbes / 8;
constexpr int kClearEdge = kProbes / 3;  // More than a logo covers.
constexpr int kLongEdge = kProbes * 2 / 3;

// Levels are shares of white. A bar may be this light, as when limited range was taken for full.
constexpr float kLightestBar = 0.08F;
// A probe is lit if it departs from the bar's level by more than the bar's own noise, within these
// limits. The lower finds the edge of a dark film, and the upper is above most ringing.
constexpr float kLeastLit = 0.01F;
constexpr float kMostLit = 0.025F;
// In a grainy bar the upper limit rises to this many times the usual step between near pixels.
constexpr float kGrainFactor = 2.5F;
constexpr int kGrainSpacing = 3;

// Subtitles and logos light at most this share of a bar, and of its outermost line.
constexpr double kMostCovered = 0.3;
// Stray grain lights no more than this share.
constexpr double kStrayShare = 0.04;
// A line of subtitles is thinner than this share of the frame, which the picture is not.
constexpr double kTallestText = 0.09;
constexpr double kThickestBar = 0.4;  // 9:16 inside 2.4:1 leaves bars of 38%.
constexpr int kRinging = 16;          // Compression rings to the end of a macroblock.

// Bars that stay light for longer than a flash are the plain border of another picture.
constexpr double kLongestFlash = 0.5;
// Something in a bar is a subtitle only while the picture's edge shows now and then. Otherwise it
// is part of a dark picture that fills the frame.
constexpr double kLongestDoubt = 5;

using Probes = std::array<float, kProbes>;

// The rows, or the columns, of a rectangle, counted inwards from one end.
class Side {
 public:
  Side(const Frame& frame, const Rect& rect, bool rows, bool from_end)
      : frame_(frame), rect_(rect), rows_(rows), from_end_(from_end) {}

  bool is_rows() const { return rows_; }
  int count() const { return rows_ ? rect_.height : rect_.width; }
  // How far apart two edges may be and still be each other's mirror image.
  int slack() const { return std::max(count() / 100, 4); }

  // Whether enough of the outermost line is dark for a bar. Most frames stop here, within a few
  // pixels.
  bool starts_dark() const {
    int light = 0;
    for (int probe = 0; probe < kProbes && light <= kMostCovered * kProbes; ++probe)
      light += level(0, probe) > kLightestBar ? 1 : 0;
    return light <= kMostCovered * kProbes;
  }

  // Takes the bar's level and noise from the outermost line. All that follows needs them.
  void calibrate() {
    Probes levels = probes(0);
    std::ranges::sort(levels);
    bar_level_ = levels[kProbes / 2];
    const float spread = levels[kProbes / 2] - levels[kProbes / 8];
    if (is_black() && 3 * spread > kMostLit)
      most_lit_ = std::clamp(kGrainFactor * grain(), kMostLit, kLightestBar);
    threshold_ = std::clamp(3 * spread, kLeastLit, most_lit_);
  }
  bool is_black() const { return bar_level_ <= kLightestBar; }

  // The share of a bar that is not plain, leaving out where it rings; 1 if that is no bar at all.
  double covered(int thickness) const {
    constexpr int kSamples = 8;
    if (lit(0, most_lit_) > kMostCovered * kProbes) return 1;
    const int depth = thickness - std::min(kRinging, thickness / 2);
    int found = 0;
    for (int i = 0; i < kSamples; ++i)
      found += lit((2 * i + 1) * depth / (2 * kSamples), most_lit_);
    const double share = static_cast<double>(found) / (kSamples * kProbes);
    return most_lit_ > kMostLit ? std::max(share - kStrayShare, 0.0) : share;
  }

  struct Edge {
    int line = 0;    // The first line of picture.
    int length = 0;  // The probes at which the level steps up there.
  };

  // The sharpest step from bar to picture between two lines. Scaling softens it over a line or two.
  Edge edge_within(int first, int last) const {
    Edge best;
    float sharpest = 0;
    first = std::max(first, 2);
    last = std::min(last, count() - 2);
    if (first > last) return best;
    std::array<Probes, 4> around{Probes{}, probes(first - 2), probes(first - 1), probes(first)};
    for (int line = first; line <= last; ++line) {
      around = {around[1], around[2], around[3], probes(line + 1)};
      int length = 0;
      float sharpness = 0;
      for (int i = 0; i < kProbes; ++i) {
        const float outside = std::abs(around[0][i] - bar_level_);
        if (around[3][i] - bar_level_ <= threshold_ + 3 * outside) continue;
        ++length;
        sharpness += around[2][i] - around[1][i];
      }
      if (sharpness <= sharpest) continue;
      sharpest = sharpness;
      best = {line, length};
    }
    return best;
  }

  // The edge at which the picture starts, searching inwards from `first` and past any subtitles.
  // Its length is 0 if the picture only fades in, and its line is 0 if there is none in reach.
  Edge find_picture(int first) const {
    const int stride = std::max(count() / 90, 1);
    const auto tallest_text = static_cast<int>(kTallestText * count());
    int start = first;  // Where the present run of lit lines began.
    for (int line = first; start <= kThickestBar * count(); line += stride) {
      const int found = lit(line, threshold_);
      if (found < (start < line ? kClearEdge * 3 / 4 : kClearEdge)) start = line + stride;
      if (start > line || (line - start < tallest_text && found < kProbes)) continue;
      if (start == first) return {std::max(first, 1), 0};
      // What started it may be ringing, or a subtitle that touches the picture.
      const Edge edge = edge_within(start - stride, start + kRinging);
      return edge.length > 0 ? edge : Edge{start, 0};
    }
    return {};
  }

 private:
  float level(int line, int probe, int shift = 0) const {
    if (from_end_) line = count() - 1 - line;
    const int length = rows_ ? rect_.width : rect_.height;
    const int along = std::min((2 * probe + 1) * length / (2 * kProbes) + shift, length - 1);
    const int x = rect_.x + (rows_ ? along : line);
    const int y = rect_.y + (rows_ ? line : along);
    int brightest = frame_.read(0, x, y);
    if (frame_.layout.format->rgb)
      brightest = std::max({brightest, frame_.read(1, x, y), frame_.read(2, x, y)});
    return (static_cast<float>(brightest) - range_.zero) / range_.span;
  }

  Probes probes(int line) const {
    Probes levels;
    for (int probe = 0; probe < kProbes; ++probe) levels[probe] = level(line, probe);
    return levels;
  }

  // A dark picture varies along a line too, but little from one pixel to the next.
  float grain() const {
    Probes steps;
    for (int probe = 0; probe < kProbes; ++probe)
      steps[probe] = std::abs(level(0, probe) - level(0, probe, kGrainSpacing));
    return std::reduce(steps.begin(), steps.end()) / kProbes;
  }

  int lit(int line, float threshold) const {
    return static_cast<int>(std::ranges::count_if(
        probes(line), [&](float level) { return std::abs(level - bar_level_) > threshold; }));
  }

  const Frame& frame_;
  Rect rect_;
  bool rows_;
  bool from_end_;
  SampleRange range_ = frame_.layout.range(0);
  float bar_level_ = 0;
  float most_lit_ = kMostLit;
  float threshold_ = 0;
};

using Sides = std::array<Side, 2>;
using Bars = BarFinder::Bars;

bool still_there(const Sides& sides, Bars& bars, double time) {
  const std::array covered{sides[0].covered(bars.thickness[0]),
                           sides[1].covered(bars.thickness[1])};
  const auto has_edge = [&](int end) {
    return sides[end].edge_within(bars.thickness[end], bars.thickness[end]).length >= kFaintEdge;
  };
  const auto [least, most] = std::ranges::minmax(covered);
  if (least > kMostCovered) return false;
  if (most == 0 || has_edge(0) || has_edge(1)) {
    // A heavy or boxed subtitle may cover most of one bar, as long as the picture's edge shows.
    bars.last_certain = time;
    bars.covered = covered;
  } else if (most == 1 || (covered[0] > bars.covered[0] && covered[1] > bars.covered[1])) {
    return false;  // Something new in both bars, and no edge: a dark picture fills the frame.
  }
  if (sides[0].is_black() && sides[1].is_black()) bars.last_black = time;
  return time - bars.last_black <= kLongestFlash && time - bars.last_certain <= kLongestDoubt;
}

// Looks for bars that are thicker than the known ones.
std::optional<Bars> search(const Sides& sides, std::array<int, 2> known, double time) {
  const int slack = sides[0].slack();
  std::array<Side::Edge, 2> edges;
  for (int end = 0; end < 2; ++end) {
    const int first = known[end] > 0 ? known[end] + slack : 0;
    edges[end] = sides[end].find_picture(first);
    if (edges[end].line > 0 && edges[end].line <= std::max(first, 1)) return {};
  }
  for (int end = 0; end < 2; ++end) {
    const Side::Edge& edge = edges[end];
    if (edge.length < kClearEdge) continue;
    const Side& other = sides[1 - end];
    // Thin bars must agree more closely, or two posts at the picture's sides would pass for them.
    const int reach = std::clamp(edge.line / 4, 2, slack);
    const Side::Edge mirrored = other.edge_within(edge.line - reach, edge.line + reach);
    // Where the other side of the picture is too dark to show an edge, a long one has to do,
    // unless the bar is as thin as a post.
    const bool alone = known[0] == 0 && edge.length >= kLongEdge && edge.line > 2 * slack &&
                       edges[1 - end].line >= edge.line && other.covered(edge.line) == 0;
    std::array<int, 2> thickness{edge.line, edge.line};
    if (mirrored.length >= (known[0] == 0 ? kFaintEdge : kClearEdge)) {
      thickness[1 - end] = mirrored.line;
    } else if (other.is_rows() && std::min(edge.length, edges[1 - end].length) >= kLongEdge) {
      thickness[1 - end] = edges[1 - end].line;  // The picture was moved to make room for text.
    } else if (!alone) {
      continue;
    }
    const std::array covered{sides[0].covered(thickness[0]), sides[1].covered(thickness[1])};
    const bool boxed_text = std::min(edge.length, mirrored.length) >= kLongEdge &&
                            std::ranges::min(covered) == 0 && std::ranges::max(covered) < 1;
    if (boxed_text || std::ranges::max(covered) <= kMostCovered)
      return Bars{thickness, covered, time, time};
  }
  return {};
}

void follow_bars(const Frame& frame, const Rect& rect, bool rows, double time, Bars& bars) {
  Sides sides{Side(frame, rect, rows, false), Side(frame, rect, rows, true)};
  const bool known = bars.thickness[0] > 0;
  if (kThickestBar * sides[0].count() < 2 * sides[0].slack()) {
    bars = {};
    return;
  }
  if (!known && !(sides[0].starts_dark() && sides[1].starts_dark())) return;
  for (Side& side : sides) side.calibrate();
  if (known && !still_there(sides, bars, time)) bars = {};
  if (!sides[0].is_black() || !sides[1].is_black()) return;
  bars = search(sides, bars.thickness, time).value_or(bars);
}

}  // namespace

Rect BarFinder::find(const Frame& frame, double time) {
  Rect rect = frame.visible();
  if (rect != visible_) reset();
  visible_ = rect;
  follow_bars(frame, rect, true, time, rows_);
  rect.y += rows_.thickness[0];
  rect.height -= rows_.thickness[0] + rows_.thickness[1];
  follow_bars(frame, rect, false, time, columns_);
  rect.x += columns_.thickness[0];
  rect.width -= columns_.thickness[0] + columns_.thickness[1];
  return rect;
}

}  // namespace saliency
