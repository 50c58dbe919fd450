// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <gst/video/video.h>

#include <opencv2/imgproc.hpp>

#include "timing.h"
#include "video/owned.h"

namespace saliency::bench {

/// Footage in one of GStreamer's formats.
struct Frames {
  GstVideoInfo info{};
  gst::Owned<GstCaps> caps;
  std::vector<gst::Owned<GstBuffer>> buffers;

  Frames(const Footage& footage, Size size, const std::string& format) {
    gst_video_info_set_format(&info, GST_VIDEO_FORMAT_BGRx, size.width, size.height);
    info.fps_n = 30;
    const gst::Owned<GstCaps> from(gst_video_info_to_caps(&info));
    gst_video_info_set_format(&info, gst_video_format_from_string(format.c_str()), size.width,
                              size.height);
    info.fps_n = 30;
    caps.reset(gst_video_info_to_caps(&info));
    for (const cv::Mat& image : footage) {
      cv::Mat scaled;
      cv::resize(image, scaled, {size.width, size.height});
      cv::cvtColor(scaled, scaled, cv::COLOR_BGR2BGRA);
      const gst::Owned<GstBuffer> pixels(gst_buffer_new_memdup(scaled.data, scaled.total() * 4));
      const gst::Owned<GstSample> sample(
          gst_sample_new(pixels.get(), from.get(), nullptr, nullptr));
      const gst::Owned<GstSample> converted(
          gst_video_convert_sample(sample.get(), caps.get(), GST_CLOCK_TIME_NONE, nullptr));
      buffers.push_back(gst::share(gst_sample_get_buffer(converted.get())));
    }
  }
};

}  // namespace saliency::bench
