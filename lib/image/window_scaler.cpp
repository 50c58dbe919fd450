// SPDX-License-Identifier: LGPL-2.1-or-later

#include "image/window_scaler.h"

#include <utility>

namespace saliency {
namespace {

constexpr int kBatch = 6;  // Rows that are filtered across at once.

// Taps on every `step`th input from `offset`, in place of neighbours.
Filter::Taps interleaved(Filter::Taps taps, int step, int offset) {
  if (step == 1) return taps;
  Filter::Taps spread{taps.first * step + offset,
                      std::vector<float>((taps.weights.size() - 1) * step + 1)};
  for (size_t i = 0; i < taps.weights.size(); ++i) spread.weights[i * step] = taps.weights[i];
  return spread;
}

// The component that sample `index` of a plane's rows belongs to. Alpha and padding go as red does.
const Component& component_at(const PixelFormat& format, int plane, int index) {
  for (int c = 0; c < format.component_count; ++c) {
    const Component& component = format.components[c];
    if (component.plane == plane && index % component.step == component.offset) return component;
  }
  return format.components[0];
}

}  // namespace

void WindowScaler::plan_across(Plane& plane, int index) const {
  const double step = source_.width() / target_.width;
  Filter filter{plane.read.width, {}};
  filter.outputs.reserve(plane.written.width);
  for (int sample = 0; sample < plane.written.width; ++sample) {
    const Component& component = component_at(*format_, index, sample);
    const int output = sample / component.step;
    const int first = plane.read.x / component.step;
    // At an odd width, a packed row ends in a luma sample that is only padding.
    const int inputs = ((end_ - 1) >> component.shift_x) + 1 - first;
    const double middle = source_.left / (1 << component.shift_x) - first + (output + 0.5) * step;
    filter.outputs.push_back(
        interleaved(cubic_taps(inputs, middle, step), component.step, sample % component.step));
  }
  plane.across = RowFilter<float>(std::move(filter));
}

void WindowScaler::plan_down(Plane& plane, int index) const {
  const double step = source_.height() / target_.height;
  const double top = source_.top / (1 << format_->coarsest_in(index).shift_y) - plane.read.y;
  const int fields = interlaced_ && plane.read.height > 1 ? 2 : 1;
  plane.down = {plane.read.height, {}};
  int read_to = 0;
  int longest = 0;
  for (int row = 0; row < plane.written.height; ++row) {
    // The first row that is read of this row's field, and the row's place among those of it.
    const int offset = (plane.written.y + row + plane.read.y) % fields;
    const double middle = (top + (row + 0.5) * step - offset - 0.5) / fields + 0.5;
    const int inputs = (plane.read.height - offset + fields - 1) / fields;
    const auto& taps = plane.down.outputs.emplace_back(
        interleaved(cubic_taps(inputs, middle, step), fields, offset));
    read_to = std::max(read_to, taps.end());
    longest = std::max(longest, read_to - taps.first);
  }
  plane.kept_rows = round_up(longest, kBatch) + kBatch;
}

void WindowScaler::scale_plane(const Frame& from, const MutableFrame& to, int index) {
  Plane& plane = planes_[index];
  const ptrdiff_t bytes = format_->sample_bytes();
  loaded_.reshape({plane.read.width, kBatch});
  ring_.reshape({plane.written.width, plane.kept_rows});
  int done = 0;
  for (int row = 0; row < plane.written.height; ++row) {
    const Filter::Taps& taps = plane.down.outputs[row];
    for (; done < taps.end(); done += kBatch) {
      const int rows = std::min(kBatch, plane.read.height - done);
      for (int i = 0; i < rows; ++i) {
        load_samples(*format_, from.row(index, plane.read.y + done + i) + plane.read.x * bytes,
                     plane.read.width, loaded_.row(i));
      }
      plane.across.apply(loaded_.row(0), loaded_.stride(), rows, ring_.row(done % plane.kept_rows),
                         ring_.stride());
    }
    terms_.clear();
    int input = taps.first;
    for (const float weight : taps.weights) {
      if (weight != 0) terms_.push_back({ring_.row(input % plane.kept_rows), weight});
      ++input;
    }
    store_samples(*format_, terms_, plane.written.width,
                  to.row(index, plane.written.y + row) + plane.written.x * bytes);
  }
}

void WindowScaler::scale(const Frame& from, const Area& source, const MutableFrame& to,
                         const Rect& target) {
  const Rect visible = from.visible();
  const auto touched = [](double begin, double end, int start, int length) {
    constexpr double kRounding = 0.25;  // An edge this near to a pixel's is taken to be on it.
    const int first = std::clamp(static_cast<int>(begin + kRounding), start, start + length - 1);
    return std::pair{
        first,
        std::clamp(static_cast<int>(end + 1 - kRounding), first + 1, start + length) - first};
  };
  const auto [x, width] = touched(source.left, source.right, visible.x, visible.width);
  const auto [y, height] = touched(source.top, source.bottom, visible.y, visible.height);
  const bool same = std::exchange(format_, from.layout.format) == from.layout.format &&
                    interlaced_ == from.layout.interlaced && target_ == target && end_ == x + width;
  end_ = x + width;
  const Area before = std::exchange(source_, source);
  interlaced_ = from.layout.interlaced;
  target_ = target;
  for (int index = 0; index < format_->plane_count(); ++index) {
    Plane& plane = planes_[index];
    const Rect read = std::exchange(plane.read, format_->samples_of({x, y, width, height}, index));
    plane.written = format_->samples_of(target, index);
    if (!same || before.left != source.left || before.right != source.right ||
        read.x != plane.read.x || read.width != plane.read.width)
      plan_across(plane, index);
    if (!same || before.top != source.top || before.bottom != source.bottom ||
        read.y != plane.read.y || read.height != plane.read.height)
      plan_down(plane, index);
    scale_plane(from, to, index);
  }
}

}  // namespace saliency
