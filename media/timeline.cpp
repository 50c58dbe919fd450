// SPDX-License-Identifier: LGPL-2.1-or-later

#include "media/timeline.h"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "core/error.h"

namespace saliency {
namespace {

constexpr double kLongestSeconds = 24 * 3600;
constexpr double kHighestRate = 1000;

double rate_of(const Demuxer& file, std::vector<int64_t> timestamps) {
  std::erase(timestamps, AV_NOPTS_VALUE);
  std::ranges::sort(timestamps);
  std::vector<double> steps;
  for (size_t i = 1; i < timestamps.size(); ++i) {
    const double step = static_cast<double>(timestamps[i]) - static_cast<double>(timestamps[i - 1]);
    if (step > 0) steps.push_back(step * av_q2d(file.stream().time_base));
  }
  std::ranges::sort(steps);
  const double seen = steps.empty() ? 0 : 1 / steps[steps.size() / 4];
  // Timestamps are rounded, so a stated rate that they bear out is the more exact.
  for (const AVRational stated : {file.stream().r_frame_rate, file.stream().avg_frame_rate}) {
    const double rate = av_q2d(stated);
    if (rate > 0 && rate < kHighestRate && (steps.empty() || std::abs(seen / rate - 1) < 0.1))
      return rate;
  }
  return steps.empty() ? 25 : std::min(seen, kHighestRate);
}

}  // namespace

Timeline::Timeline(const Demuxer& file, double rate)
    : rate_(rate), scale_(rate * av_q2d(file.stream().time_base)) {}

double Timeline::tick_of(int64_t timestamp) {
  if (timestamp == AV_NOPTS_VALUE) return ++latest_;
  const double raw = static_cast<double>(timestamp) * scale_;
  if (!std::exchange(started_, true)) origin_ = raw - (latest_ + 1);
  const double tick = raw - origin_;
  if (std::abs(tick) > kLongestSeconds * rate_)
    throw InputError("the video is over the limit of 24 hours");
  latest_ = std::max(latest_, tick);
  return tick;
}

Cadence measure_cadence(Demuxer file) {
  std::vector<int64_t> timestamps;
  bool decodable = false;  // A recording may start between two key frames.
  while (const AVPacket* packet = file.next()) {
    decodable |= (packet->flags & AV_PKT_FLAG_KEY) != 0;
    if (decodable && (packet->flags & AV_PKT_FLAG_DISCARD) == 0)
      timestamps.push_back(packet->pts != AV_NOPTS_VALUE ? packet->pts : packet->dts);
  }
  if (timestamps.empty()) throw InputError("it has no frame that can be decoded");
  const double rate = rate_of(file, timestamps);
  Timeline timeline(file, rate);
  double first = 0;
  for (const int64_t timestamp : timestamps) first = std::min(first, timeline.tick_of(timestamp));
  return {rate, static_cast<int>(std::lround(timeline.latest() - first)) + 1};
}

}  // namespace saliency
