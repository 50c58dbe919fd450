// SPDX-License-Identifier: LGPL-2.1-or-later

#include "video/video.h"

#include <cmath>
#include <utility>

#include "core/error.h"

namespace saliency::gst {
namespace {

Colorimetry colorimetry_of(const GstVideoInfo& info) {
  const GstVideoColorimetry& given = info.colorimetry;
  Colorimetry result;
  double kr = 0;
  double kb = 0;
  if (GST_VIDEO_INFO_IS_YUV(&info) && gst_video_color_matrix_get_Kr_Kb(given.matrix, &kr, &kb)) {
    result.kr = static_cast<float>(kr);
    result.kb = static_cast<float>(kb);
  }
  result.full_range = given.range == GST_VIDEO_COLOR_RANGE_UNKNOWN
                          ? !GST_VIDEO_INFO_IS_YUV(&info)
                          : given.range == GST_VIDEO_COLOR_RANGE_0_255;
  if (given.transfer == GST_VIDEO_TRANSFER_SMPTE2084) result.transfer = Transfer::kPq;
  if (given.transfer == GST_VIDEO_TRANSFER_ARIB_STD_B67) result.transfer = Transfer::kHlg;
  result.bt2020_primaries = given.primaries == GST_VIDEO_COLOR_PRIMARIES_BT2020;
  return result;
}

// With a video meta, GStreamer maps the planes without checking that their rows are all there.
void check_planes(const GstVideoFrame& video) {
  for (guint c = 0; c < GST_VIDEO_FRAME_N_COMPONENTS(&video); ++c) {
    const guint plane = GST_VIDEO_FRAME_COMP_PLANE(&video, c);
    const GstMapInfo& map = video.map[video.meta != nullptr ? plane : 0];
    const ptrdiff_t first = GST_VIDEO_FRAME_COMP_DATA(&video, c) - map.data;
    const ptrdiff_t last = first + ptrdiff_t{GST_VIDEO_FRAME_COMP_STRIDE(&video, c)} *
                                       (GST_VIDEO_FRAME_COMP_HEIGHT(&video, c) - 1);
    const ptrdiff_t row = ptrdiff_t{GST_VIDEO_FRAME_COMP_PSTRIDE(&video, c)} *
                              (GST_VIDEO_FRAME_COMP_WIDTH(&video, c) - 1) +
                          (GST_VIDEO_FRAME_COMP_DEPTH(&video, c) + 7) / 8;
    if (std::min(first, last) < 0 || static_cast<gsize>(std::max(first, last) + row) > map.size) {
      throw InputError("the buffer is too small for plane {} of its frame", plane);
    }
  }
}

}  // namespace

std::string video_caps(const std::string& formats) {
  std::string names = formats;
  if (names.empty()) {
    for (const PixelFormat& format : PixelFormat::all())
      names += fmt::format("{}{}", names.empty() ? "" : ", ", format.name);
  }
  return fmt::format(
      "video/x-raw, format = (string) {{ {0} }}, width = (int) [ 1, {1} ], height = (int) [ 1, {1} "
      "], framerate = " GST_VIDEO_FPS_RANGE,
      names, kMaxFrameSide);
}

std::string gray_caps() {
  return video_caps("GRAY8, GRAY16_LE");
}

bool read_caps(const GstCaps* caps, GstVideoInfo& info) {
  if (!gst_video_info_from_caps(&info, caps)) return false;
  const char* text = gst_structure_get_string(gst_caps_get_structure(caps, 0), "colorimetry");
  GstVideoColorimetry given{};
  if (text == nullptr || !gst_video_colorimetry_from_string(&given, text)) return true;
  if (given.range != GST_VIDEO_COLOR_RANGE_UNKNOWN) info.colorimetry.range = given.range;
  if (given.transfer != GST_VIDEO_TRANSFER_UNKNOWN) info.colorimetry.transfer = given.transfer;
  return true;
}

double pixel_aspect_of(const GstVideoInfo& info) {
  return info.par_n > 0 && info.par_d > 0 ? static_cast<double>(info.par_n) / info.par_d : 1;
}

Rect visible_rect(GstBuffer* buffer, const GstVideoInfo& info) {
  const GstVideoCropMeta* crop = gst_buffer_get_video_crop_meta(buffer);
  if (crop == nullptr || crop->width == 0 || crop->height == 0)
    return {0, 0, info.width, info.height};
  const auto bounded = [](guint value) {
    return static_cast<int>(std::min<guint>(value, 2 * kMaxFrameSide));
  };
  return {bounded(crop->x), bounded(crop->y), bounded(crop->width), bounded(crop->height)};
}

Owned<GstBuffer> shallow_copy(GstBuffer* buffer) {
  Owned<GstBuffer> copy(gst_buffer_copy(buffer));
  if (!copy) throw InputError("the buffer cannot be copied");
  // A pool drops a buffer that comes back while its memory is still shared.
  if (buffer->pool != nullptr && gst_buffer_n_memory(buffer) > 0 &&
      gst_buffer_peek_memory(buffer, 0) == gst_buffer_peek_memory(copy.get(), 0)) {
    gst_buffer_add_parent_buffer_meta(copy.get(), buffer);
  }
  return copy;
}

Owned<GstBuffer> with_writable_metas(Owned<GstBuffer> buffer) {
  return gst_buffer_is_writable(buffer.get()) ? std::move(buffer) : shallow_copy(buffer.get());
}

VideoMapping::VideoMapping(GstBuffer* buffer, const GstVideoInfo& info, GstMapFlags flags) {
  const GstVideoMeta* meta = gst_buffer_get_video_meta(buffer);
  if (meta != nullptr &&
      (meta->format != GST_VIDEO_INFO_FORMAT(&info) || std::cmp_less(meta->width, info.width) ||
       std::cmp_less(meta->height, info.height))) {
    throw InputError("the buffer's video meta disagrees with the caps");
  }
  if ((meta == nullptr && gst_buffer_get_size(buffer) < info.size) ||
      !gst_video_frame_map(
          &video_, &info, buffer,
          static_cast<GstMapFlags>(flags | int{GST_VIDEO_FRAME_MAP_FLAG_NO_REF}))) {
    throw InputError("a buffer of {} bytes cannot be mapped as a {}x{} frame",
                     gst_buffer_get_size(buffer), info.width, info.height);
  }
  mapped_.reset(&video_);
  check_planes(video_);
}

MappedFrame::MappedFrame(GstBuffer* buffer, const GstVideoInfo& info, GstMapFlags flags,
                         Orientation orientation)
    : mapping_(buffer, info, flags) {
  const GstVideoFrame& video = mapping_.video();
  static constexpr PixelFormat kGray16{
      .name = "GRAY16_LE", .components = {}, .component_count = 1, .depth = 16};
  const bool gray16 = GST_VIDEO_INFO_FORMAT(&info) == GST_VIDEO_FORMAT_GRAY16_LE;
  frame_.layout = {gray16 ? &kGray16 : &PixelFormat::named(GST_VIDEO_INFO_NAME(&info)),
                   {video.info.width, video.info.height},
                   colorimetry_of(info),
                   pixel_aspect_of(info),
                   GST_VIDEO_FRAME_IS_INTERLACED(&video) != 0,
                   orientation};
  for (guint plane = 0; plane < GST_VIDEO_FRAME_N_PLANES(&video); ++plane) {
    frame_.planes[plane] = static_cast<uint8_t*>(video.data[plane]);
    frame_.strides[plane] = video.info.stride[plane];
  }
  frame_.crop = visible_rect(buffer, info);
  frame_.check();
}

GrayImage MappedFrame::gray() const {
  const Rect visible = frame_.visible();
  return {frame_.sample(0, visible.x, visible.y), frame_.strides[0], visible.size(),
          frame_.layout.format->depth};
}

}  // namespace saliency::gst
