// SPDX-License-Identifier: LGPL-2.1-or-later

#include "image/bars.h"

#include <cstdlib>

namespace saliency {
namespace {

constexpr int kProbes = 48;  // Pixels looked at on each line.

// The rows, or the columns, of a rectangle, counted from either end.
class Lines {
 public:
  Lines(const Frame& frame, const Rect& rect, bool rows) : frame_(frame), rect_(rect), rows_(rows) {
    const SampleRange range = frame.layout.range(0);
    black_ = static_cast<int>(range.zero + 0.025F * range.span);
  }

  int count() const { return rows_ ? rect_.height : rect_.width; }

  // How many of the probes on a line are not black; counting stops at `enough`.
  int lit(int line, bool from_end, int enough) const {
    if (from_end) line = count() - 1 - line;
    const int length = rows_ ? rect_.width : rect_.height;
    const int components = frame_.layout.format->rgb ? 3 : 1;
    int found = 0;
    for (int probe = 0; probe < kProbes && found < enough; ++probe) {
      const int along = (2 * probe + 1) * length / (2 * kProbes);
      const int x = rect_.x + (rows_ ? along : line);
      const int y = rect_.y + (rows_ ? line : along);
      int brightest = 0;
      for (int c = 0; c < components; ++c) brightest = std::max(brightest, frame_.read(c, x, y));
      found += brightest > black_ ? 1 : 0;
    }
    return found;
  }

  // The number of black lines at one end, up to `most`: in strides, then line by line.
  int black_run(bool from_end, int most) const {
    int run = 0;
    for (const int step : {std::max(count() / 90, 1), 1}) {
      while (run + step <= most && lit(run + step - 1, from_end, 1) == 0) run += step;
    }
    return run;
  }

 private:
  const Frame& frame_;
  Rect rect_;
  bool rows_;
  int black_;
};

BarFinder::Bars find_bars(const Lines& lines, BarFinder::Bars known) {
  const int most = lines.count() * 2 / 5;  // 9:16 inside 2.4:1 leaves bars of 38%.
  // Compression rings for a few lines into a bar.
  const int slack = std::max(lines.count() / 100, 4);
  if (most < 2 * slack || lines.lit(0, false, 1) > 0 || lines.lit(0, true, 1) > 0) return {};
  const int before = lines.black_run(false, most);
  const int after = lines.black_run(true, most);
  const int thinner = std::min(before, after);
  if (before + slack < known.before || after + slack < known.after) known = {};
  if (thinner == most || thinner <= std::max(known.before, known.after) + slack / 2) return known;

  // The first line, near the end of a black run, that is clearly picture.
  const auto edge = [&](int run, bool from_end) {
    for (int line = run; line <= thinner + slack; ++line) {
      if (lines.lit(line, from_end, kProbes / 3) == kProbes / 3) return line;
    }
    return 0;
  };
  const int first = edge(before, false);
  const int last = edge(after, true);
  if (first > 0 && last > 0) return {first, last};
  if (first == 0 && last == 0) return known;
  // One side of the picture is dark. That is a bar too, unless the frame is black to the middle.
  return known.before > 0 || std::max(before, after) == most
             ? known
             : BarFinder::Bars{first + last, first + last};
}

}  // namespace

Rect BarFinder::find(const Frame& frame) {
  Rect rect = frame.visible();
  if (rect != visible_) reset();
  visible_ = rect;
  rows_ = find_bars(Lines(frame, rect, true), rows_);
  rect.y += rows_.before;
  rect.height -= rows_.before + rows_.after;
  columns_ = find_bars(Lines(frame, rect, false), columns_);
  rect.x += columns_.before;
  rect.width -= columns_.before + columns_.after;
  return rect;
}

}  // namespace saliency
