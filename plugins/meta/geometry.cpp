#include "geometry.h"

#include <algorithm>
#include <cmath>

namespace saliency::gst {

bool follow_scale(const GstVideoMetaTransform& transform, GstBuffer* from, GstSaliencyMapInfo& info) {
  const GstVideoInfo& in = *transform.in_info;
  const GstVideoInfo& out = *transform.out_info;
  if (in.width <= 0 || in.height <= 0 || out.height <= 0) return false;
  // Added borders are not told apart from stretching, so a change of the display aspect could be either.
  const auto aspect = [](const GstVideoInfo& video) {
    return static_cast<double>(video.width) * std::max(video.par_n, 1) / video.height / std::max(video.par_d, 1);
  };
  const double change = std::abs(aspect(in) / aspect(out) - 1);
  if (change * std::min(out.width, out.height) > 2) return false;
  // Nor is it told whether the element applied a crop meta.
  const GstVideoCropMeta* crop = gst_buffer_get_video_crop_meta(from);
  if (crop != nullptr && (crop->x != 0 || crop->y != 0)) return false;

  const double across = static_cast<double>(out.width) / in.width;
  const double down = static_cast<double>(out.height) / in.height;
  info.left *= across;
  info.right *= across;
  info.top *= down;
  info.bottom *= down;
  return true;
}

}  // namespace saliency::gst
