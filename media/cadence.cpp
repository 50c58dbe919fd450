// SPDX-License-Identifier: LGPL-2.1-or-later

#include "media/cadence.h"

#include <cmath>
#include <fstream>
#include <numeric>
#include <utility>
#include <vector>

#include "core/error.h"
#include "media/clip_source.h"

namespace saliency {
namespace {

constexpr double kLongestSeconds = 24 * 3600;
constexpr double kHighestRate = 1000;
constexpr double kUsualRate = 25;
constexpr double kSameRate = 0.4;     // Steps that differ by less than this share differ by jitter.
constexpr double kLongestPause = 10;  // In a broadcast, a longer one is a join.
// A file may state this many seconds, or frames, more than its packets reach.
constexpr double kSpareSeconds = 0.5;
constexpr double kSpareFrames = 4;

struct Packets {
  std::vector<double> shown;    // Presentation times, where they are given.
  std::vector<double> decoded;  // Decoding times, likewise.
  size_t count = 0;
  double stated_rate = 0;

  void add(GstSample* sample) {
    GstBuffer* packet = gst_sample_get_buffer(sample);
    // A recording may start between two key frames, and an edit list may hide some packets.
    if (!started_ && GST_BUFFER_FLAG_IS_SET(packet, GST_BUFFER_FLAG_DELTA_UNIT)) return;
    started_ = true;
    const GstSegment* segment = gst_sample_get_segment(sample);
    GstClockTime pts = GST_BUFFER_PTS(packet);
    // As in a decoder, a frame that is partly hidden starts with the segment.
    if (GST_CLOCK_TIME_IS_VALID(pts) && segment->format == GST_FORMAT_TIME) {
      const GstClockTime end =
          pts + (GST_BUFFER_DURATION_IS_VALID(packet) ? GST_BUFFER_DURATION(packet) : 0);
      if (!gst_segment_clip(segment, GST_FORMAT_TIME, pts, end, &pts, nullptr)) return;
    }
    ++count;
    if (GST_CLOCK_TIME_IS_VALID(pts)) shown.push_back(static_cast<double>(pts) / GST_SECOND);
    if (GST_BUFFER_DTS_IS_VALID(packet))
      decoded.push_back(static_cast<double>(GST_BUFFER_DTS(packet)) / GST_SECOND);
    read_caps(gst_caps_get_structure(gst_sample_get_caps(sample), 0));
  }

 private:
  void read_caps(const GstStructure* caps) {
    int numerator = 0;
    int denominator = 1;
    gst_structure_get_fraction(caps, "framerate", &numerator, &denominator);
    stated_rate = static_cast<double>(numerator) / denominator;
    Size size;
    gst_structure_get(caps, "width", G_TYPE_INT, &size.width, "height", G_TYPE_INT, &size.height,
                      nullptr);
    if (std::max(size.width, size.height) > kMaxFrameSide)
      throw InputError("the video is {}x{}; the limit is {} pixels a side", size.width, size.height,
                       kMaxFrameSide);
  }

  bool started_ = false;
};

double rate_of(const std::vector<double>& times, double stated) {
  std::vector<double> steps;
  for (size_t i = 1; i < times.size(); ++i) {
    if (times[i] > times[i - 1]) steps.push_back(times[i] - times[i - 1]);
  }
  const bool believable = stated > 0 && stated < kHighestRate;
  if (steps.empty()) return believable ? stated : kUsualRate;
  // The short steps give the rate. Timestamps jitter, so their mean is more exact than any
  // one.
  std::ranges::sort(steps);
  const double quick = steps[steps.size() / 4];
  std::erase_if(steps, [quick](double step) { return std::abs(step / quick - 1) > kSameRate; });
  const double seen = static_cast<double>(steps.size()) / std::reduce(steps.begin(), steps.end());
  // A stated rate that stays within half a frame of that over the whole clip is more exact still.
  const bool borne_out =
      believable && std::abs(seen / stated - 1) * static_cast<double>(times.size()) < 0.5;
  return borne_out ? stated : std::min(seen, kHighestRate);
}

// An AVI file is a row of RIFF chunks, each of which states its size unless it was streamed.
void check_riff_chunks(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  const uintmax_t size = file_size(path);
  struct {
    std::array<char, 4> kind;
    uint32_t bytes;
  } header{};
  for (uintmax_t end = 0; file.read(reinterpret_cast<char*>(&header), sizeof header);
       file.seekg(static_cast<std::streamoff>(end))) {
    if (header.kind != std::array{'R', 'I', 'F', 'F'} || header.bytes == UINT32_MAX) return;
    end += sizeof header + header.bytes;
    if (end > size) throw InputError("the video is cut short: it has {} of {} bytes", size, end);
  }
}

// An IVF file is a header and a row of frames, each of which states its size.
void check_ivf_frames(const std::filesystem::path& path) {
  constexpr uintmax_t kFileHeaderBytes = 32;
  constexpr uintmax_t kFrameHeaderBytes = 12;  // The size comes first, in four bytes.
  std::ifstream file(path, std::ios::binary);
  std::array<char, 4> word{};
  if (!file.read(word.data(), word.size()) || word != std::array{'D', 'K', 'I', 'F'}) return;
  const uintmax_t size = file_size(path);
  uintmax_t end = kFileHeaderBytes;
  while (end < size) {
    file.seekg(static_cast<std::streamoff>(end)).read(word.data(), word.size());
    end += kFrameHeaderBytes + GST_READ_UINT32_LE(word.data());
  }
  if (end > size) throw InputError("the video is cut short: it ends within a frame");
}

Cadence measure(const std::filesystem::path& path) {
  ClipSource source(path, ClipSource::Output::kPackets);
  Packets packets;
  while (const gst::Owned<GstSample> sample = source.pull()) packets.add(sample.get());
  // A parser that misunderstands a format may still give one packet before it fails.
  if (packets.count == 0 || (packets.count == 1 && !source.failure().empty())) {
    throw InputError("this is not a video that can be read{}{}",
                     source.failure().empty() ? "" : ": ", source.failure());
  }
  // Demuxers end quietly where a file was cut off, so the header's length has to be checked.
  check_riff_chunks(path);
  check_ivf_frames(path);
  const double reached = source.reached();
  const double spare =
      std::max(kSpareSeconds, kSpareFrames * reached / static_cast<double>(packets.count));
  if (reached + spare < source.stated_length())
    throw InputError("the video is cut short: it ends after {:.1f} of {:.1f} s", reached,
                     source.stated_length());
  if (!source.failure().empty())
    throw InputError("the video is damaged after {:.1f} s: {}", reached, source.failure());

  // Sorting would mix up the parts of a joined broadcast, whose decoding times rise within each.
  const bool by_decoding = packets.shown.size() < packets.count || source.is_broadcast();
  std::vector<double>& times = by_decoding ? packets.decoded : packets.shown;
  if (!by_decoding) std::ranges::sort(times);
  if (times.size() < packets.count) times.clear();
  const double rate = rate_of(times, packets.stated_rate);
  Timeline timeline(1 / rate, source.is_broadcast());
  double last = 0;
  for (size_t i = 0; i < packets.count; ++i)
    last = timeline.time_of(times.empty() ? std::nullopt : std::optional(times[i]));
  return {rate, static_cast<int>(std::lround(last * rate)) + 1};
}

}  // namespace

double Timeline::time_of(std::optional<double> timestamp) {
  const double next = latest_ + period_;
  if (timestamp) {
    const double step = *timestamp - origin_.value_or(0) - latest_;
    // Where the clock steps back, a decoder may give frames one time until it has caught up.
    const bool stalled = std::exchange(last_timestamp_, timestamp) == timestamp;
    if (!origin_ || (broadcast_ && (stalled || step < -period_ || step > kLongestPause)))
      origin_ = *timestamp - next;
  }
  latest_ = timestamp ? std::max(latest_, *timestamp - *origin_) : next;
  if (latest_ > kLongestSeconds) throw InputError("the video is over the limit of 24 hours");
  return latest_;
}

Cadence measure_cadence(const std::filesystem::path& path) {
  return naming(path.string(), [&] { return measure(path); });
}

}  // namespace saliency
