// SPDX-License-Identifier: LGPL-2.1-or-later

#include <gst/app/app.h>
#include <gst/video/video.h>

#include <atomic>
#include <map>
#include <opencv2/core.hpp>

#include "clip_table.h"
#include "commands.h"
#include "core/error.h"
#include "media/clip_reader.h"
#include "media/images.h"
#include "media/transcode.h"
#include "scores/scores.h"
#include "trainer/scores/rate_curve.h"

namespace saliency::tool {
namespace {

// Seconds between the frames whose PSNR is measured. Shorter is less noisy, and takes more memory.
constexpr double kPsnrPeriod = 0.1;
// Sides are multiples of this, so that GStreamer's I420 rows, chroma included, have no padding.
constexpr int kSideMultiple = 8;
// Keeps the PSNR of a lossless encoding finite.
constexpr double kMinError = 1e-9;
// How long to wait for a frame before looking on the bus for an error.
constexpr GstClockTime kPollTime = GST_SECOND / 5;
// The points of each rate-distortion curve. Each costs one more run of both encoders on each clip.
constexpr size_t kPoints = 4;

// How a codec is measured. Each encoder keeps to one thread, so that its result is always the same.
struct Method {
  const char* plain;    // The encoder that is compared with.
  const char* speed;    // The properties that the user may replace.
  const char* quality;  // Those of a point, with a place for its number.
  std::array<int, kPoints> points;
  const char* stream;
  const char* decoder;
};

// In the order of VideoCodec. Few distributions have svtav1enc.
constexpr std::array<Method, 3> kMethods{{{"x264enc",
                                           "speed-preset=veryfast",
                                           "pass=qual quantizer={} bitrate=100000 threads=1",
                                           {26, 30, 34, 38},
                                           "video/x-h264,stream-format=byte-stream,profile=high",
                                           "avdec_h264 max-threads=1"},
                                          {"x265enc",
                                           "speed-preset=veryfast",
                                           "option-string=crf={}:pools=1:frame-threads=1 tune=0",
                                           {26, 30, 34, 38},
                                           "video/x-h265",
                                           "avdec_h265 max-threads=1"},
                                          {"saliencysvtav1enc strength=0",
                                           "preset=10",
                                           "crf={} level-of-parallelism=1",
                                           {32, 39, 46, 53},
                                           "video/x-av1",
                                           "av1dec"}}};

// The start of a clip as I420, with the gaze on the frames that are scored.
struct Footage {
  Size size;
  double rate;
  std::vector<cv::Mat> frames;
  std::map<size_t, Planes> gaze;

  Footage(const Stimulus& clip, const DataSet& set, size_t most_frames, double most_width)
      : rate(clip.rate) {
    const double shrink = std::min(1.0, most_width / clip.size.width);
    const auto side = [shrink](int pixels) {
      return kSideMultiple * std::max(1, cvRound(pixels * shrink / kSideMultiple));
    };
    size = {side(clip.size.width), side(clip.size.height)};
    for (ClipReader reader(clip.path, clip.cadence());
         frames.size() < most_frames && reader.advance();)
      frames.push_back(to_i420(upright_image(reader.frame(), size), size));
    for (const int frame : clip.watched_frames(kPsnrPeriod)) {
      if (frame < std::ssize(frames))
        gaze[frame] = fixation_density(places_of(clip.points_during(frame)), size,
                                       set.degree_of(clip) * shrink);
    }
  }
};

// Encodes footage with the given elements, decodes it again, and measures its size and quality.
class Trial {
 public:
  Trial(const std::string& elements, const Method& method) {
    g_autoptr(GError) error = nullptr;
    const std::string launch = fmt::format(
        "appsrc name=in format=time max-bytes=0 ! {} ! {} ! identity name=coded ! {} ! "
        "appsink name=out sync=false max-buffers=4",
        elements, method.stream, method.decoder);
    GstElement* parsed =
        gst_parse_launch_full(launch.c_str(), nullptr, GST_PARSE_FLAG_FATAL_ERRORS, &error);
    if (parsed == nullptr) throw InputError("cannot run \"{}\": {}", elements, error->message);
    pipeline_ = GST_ELEMENT(gst_object_ref_sink(parsed));
  }
  ~Trial() {
    gst_element_set_state(pipeline_, GST_STATE_NULL);
    gst_object_unref(pipeline_);
  }
  Trial(const Trial&) = delete;
  Trial& operator=(const Trial&) = delete;

  // Returns the encoded size twice: with the gaze-weighted PSNR of luma, and with its plain PSNR.
  std::array<RatePoint, 2> run(const Footage& footage) {
    g_autoptr(GstElement) coded = gst_bin_get_by_name(GST_BIN(pipeline_), "coded");
    g_signal_connect(coded, "handoff",
                     G_CALLBACK(+[](GstElement*, GstBuffer* buffer, Trial* trial) {
                       trial->bytes_ += static_cast<double>(gst_buffer_get_size(buffer));
                     }),
                     this);
    gst_element_set_state(pipeline_, GST_STATE_PLAYING);
    feed(footage);
    double weighted = kMinError;
    double plain = kMinError;
    for (size_t frame = 0; frame < footage.frames.size(); ++frame) {
      g_autoptr(GstSample) sample = pull();
      const auto gaze = footage.gaze.find(frame);
      if (gaze == footage.gaze.end()) continue;
      cv::Mat error;
      cv::subtract(luma_of(sample), footage.frames[frame].rowRange(0, footage.size.height), error,
                   cv::noArray(), CV_32F);
      error = error.mul(error);
      weighted += error.dot(mat_of(gaze->second));
      plain += cv::mean(error)[0];
    }
    const auto psnr = [&](double error) {
      return 10 * std::log10(255.0 * 255 * static_cast<double>(footage.gaze.size()) / error);
    };
    return {{{bytes_, psnr(weighted)}, {bytes_, psnr(plain)}}};
  }

 private:
  void feed(const Footage& footage) {
    GstVideoInfo info;
    gst_video_info_set_format(&info, GST_VIDEO_FORMAT_I420, footage.size.width,
                              footage.size.height);
    gst_video_colorimetry_from_string(&info.colorimetry, GST_VIDEO_COLORIMETRY_BT601);
    gst_util_double_to_fraction(footage.rate, &info.fps_n, &info.fps_d);
    g_autoptr(GstCaps) caps = gst_video_info_to_caps(&info);
    g_autoptr(GstElement) source = gst_bin_get_by_name(GST_BIN(pipeline_), "in");
    gst_app_src_set_caps(GST_APP_SRC(source), caps);
    uint64_t number = 0;
    for (const cv::Mat& frame : footage.frames) {
      GstBuffer* buffer = gst_buffer_new_wrapped_full(GST_MEMORY_FLAG_READONLY, frame.data,
                                                      info.size, 0, info.size, nullptr, nullptr);
      GST_BUFFER_PTS(buffer) = gst_util_uint64_scale(number++ * GST_SECOND, info.fps_d, info.fps_n);
      gst_app_src_push_buffer(GST_APP_SRC(source), buffer);
    }
    gst_app_src_end_of_stream(GST_APP_SRC(source));
  }

  GstSample* pull() {
    g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline_), "out");
    g_autoptr(GstBus) bus = gst_element_get_bus(pipeline_);
    while (true) {
      if (GstSample* sample = gst_app_sink_try_pull_sample(GST_APP_SINK(sink), kPollTime))
        return sample;
      g_autoptr(GstMessage) message = gst_bus_pop_filtered(bus, GST_MESSAGE_ERROR);
      g_autoptr(GError) error = nullptr;
      if (message != nullptr) gst_message_parse_error(message, &error, nullptr);
      if (error != nullptr) throw InputError("{}", error->message);
      if (gst_app_sink_is_eos(GST_APP_SINK(sink)))
        throw InputError("fewer frames came out of the encoder than went in");
    }
  }

  static cv::Mat luma_of(GstSample* sample) {
    GstVideoInfo info;
    GstVideoFrame frame;
    if (!gst_video_info_from_caps(&info, gst_sample_get_caps(sample)) ||
        !gst_video_frame_map(&frame, &info, gst_sample_get_buffer(sample), GST_MAP_READ)) {
      throw InputError("a decoded frame cannot be read");
    }
    cv::Mat luma =
        cv::Mat(info.height, info.width, CV_8U, frame.data[0], frame.info.stride[0]).clone();
    gst_video_frame_unmap(&frame);
    return luma;
  }

  GstElement* pipeline_ = nullptr;
  std::atomic<double> bytes_ = 0;
};

}  // namespace

void bits(Options& options) {
  std::string data;
  std::string codec_name = "h264";
  std::string elements;
  std::string shared;
  double frames = 120;
  double width = 1280;
  bool json = false;
  bool points_only = false;
  options.add("data", "A data set of clips with gaze", "DIR", data);
  options.add("codec", "h264, h265 or av1 (default: h264)", "NAME", codec_name);
  options.add("elements",
              "What is compared with the plain encoder (default: lcksvdsaliency and the codec's "
              "encoder)",
              "LAUNCH", elements);
  options.add("properties",
              "Properties for both encoders (default: speed-preset=veryfast, or preset=10)",
              "LAUNCH", shared);
  options.add("frames", "Frames from the start of each clip (default: 120)", 1, 1e5, frames);
  options.add("width", "Wider clips are scaled down to this (default: 1280)", 16, kMaxFrameSide,
              width);
  options.add("json", "Print JSON in place of a table", json);
  options.add("points", "Print each encoding's size and quality as CSV, in place of a table",
              points_only);
  if (!options.parse("", "Measure the change in bits, in percent, against a plain encoder.")
           .empty() ||
      data.empty()) {
    throw InputError("bits needs one --data DIR");
  }
  const size_t codec = check_choice("--codec", codec_name, steered_codecs());
  const Method& method = kMethods.at(codec);
  require_encoder(static_cast<VideoCodec>(codec));
  if (elements.empty())
    elements = fmt::format("lcksvdsaliency ! {}", facts_of(static_cast<VideoCodec>(codec)).encoder);
  if (shared.empty()) shared = method.speed;
  ThreadPool pool(0);
  const DataSet set = read_clips(data, pool);
  report(set.summary());

  ClipTable table({"bits_at_equal_gaze_psnr", "bits_at_equal_plain_psnr", "size_at_same_setting",
                   "gaze_db_at_same_setting"});
  if (points_only) fmt::print("clip,quality,steered,bits_per_pixel,gaze_psnr,plain_psnr\n");
  for (const Stimulus& clip : set.stimuli) {
    const Footage footage(clip, set, static_cast<size_t>(frames), width);
    if (footage.gaze.empty()) continue;
    // Indexed by the kind of PSNR, then the encoder (the plain one first), then the point.
    std::array<std::array<std::array<RatePoint, kPoints>, 2>, 2> curves{};
    pool.for_each(2 * kPoints, [&](int run, int) {
      const std::string quality = fmt::format(fmt::runtime(method.quality), method.points[run / 2]);
      const auto points =
          Trial(fmt::format("{} {} {}", run % 2 == 0 ? method.plain : elements, quality, shared),
                method)
              .run(footage);
      for (int measure = 0; measure < 2; ++measure)
        curves[measure][run % 2][run / 2] = points[measure];
    });
    if (points_only) {
      const auto pixels = static_cast<double>(footage.size.area() * footage.frames.size());
      for (size_t run = 0; run < 2 * kPoints; ++run) {
        const RatePoint& point = curves[0][run % 2][run / 2];
        fmt::print("{},{},{},{:.6g},{:.3f},{:.3f}\n", &clip - set.stimuli.data(),
                   method.points[run / 2], run % 2, CHAR_BIT * point.bytes / pixels, point.decibels,
                   curves[1][run % 2][run / 2].decibels);
      }
      continue;
    }
    const auto& [plain, ours] = curves[0];
    double size = 0;
    double decibels = 0;
    for (size_t point = 0; point < kPoints; ++point) {
      size += 100 * (ours[point].bytes / plain[point].bytes - 1) / kPoints;
      decibels += (ours[point].decibels - plain[point].decibels) / kPoints;
    }
    naming(clip.path.string(), [&] {
      table.add(clip, {rate_change(plain, ours), rate_change(curves[1][0], curves[1][1]), size,
                       decibels});
    });
  }
  if (!points_only) table.print(json);
}

}  // namespace saliency::tool
