// SPDX-License-Identifier: LGPL-2.1-or-later

#include "elements/features_meta.h"

#include <gst/video/video.h>

#include "video/owned.h"

namespace saliency::gst {
namespace {

const char* const kQueryName = "GstSaliencyFeaturesQuery";

struct FeaturesMeta {
  GstMeta meta;
  FrameFeatures contents;
};

FrameFeatures& contents_of(GstMeta* meta) {
  return reinterpret_cast<FeaturesMeta*>(meta)->contents;
}

const GstMetaInfo* meta_info() {
  static const GstMetaInfo* const info = [] {
    std::array<const char*, 5> tags{GST_META_TAG_VIDEO_STR, GST_META_TAG_VIDEO_SIZE_STR,
                                    GST_META_TAG_VIDEO_ORIENTATION_STR,
                                    GST_META_TAG_VIDEO_COLORSPACE_STR, nullptr};
    return gst_meta_register(
        gst_meta_api_type_register("GstSaliencyFeaturesMetaAPI", tags.data()),
        "GstSaliencyFeaturesMeta", sizeof(FeaturesMeta),
        [](GstMeta* meta, gpointer, GstBuffer*) -> gboolean {
          return std::construct_at(&contents_of(meta)) != nullptr;
        },
        [](GstMeta* meta, GstBuffer*) { std::destroy_at(&contents_of(meta)); },
        [](GstBuffer* to, GstMeta* meta, GstBuffer*, GQuark type, gpointer) -> gboolean {
          if (!GST_META_TRANSFORM_IS_COPY(type)) return FALSE;
          attach_features(to, contents_of(meta));
          return TRUE;
        });
  }();
  return info;
}

using WeakRequest = FeatureRequest::weak_type;

GType request_type() {
  static const GType type = g_boxed_type_register_static(
      "GstSaliencyFeatureRequest",
      [](gpointer boxed) -> gpointer { return new WeakRequest(*static_cast<WeakRequest*>(boxed)); },
      [](gpointer boxed) { delete static_cast<WeakRequest*>(boxed); });
  return type;
}

}  // namespace

void attach_features(GstBuffer* frame, const FrameFeatures& features) {
  contents_of(gst_buffer_add_meta(frame, meta_info(), nullptr)) = features;
}

std::shared_ptr<const Features> find_features(GstBuffer* frame, const FeatureSpec& spec, Size size,
                                              const Rect& visible, Orientation orientation) {
  std::shared_ptr<const Features> newest;
  gpointer state = nullptr;
  while (GstMeta* meta = gst_buffer_iterate_meta_filtered(frame, &state, meta_info()->api)) {
    const FrameFeatures& found = contents_of(meta);
    if (found.features->spec == spec && found.size == size && found.visible == visible &&
        found.features->placement.orientation == orientation) {
      newest = found.features;
    }
  }
  return newest;
}

void announce(GstPad* sink_pad, const FeatureRequest& request) {
  const WeakRequest weak = request;
  const Owned<GstQuery> query(gst_query_new_custom(
      GST_QUERY_CUSTOM, gst_structure_new(kQueryName, "request", request_type(), &weak, nullptr)));
  gst_pad_peer_query(sink_pad, query.get());
}

FeatureRequest request_in(GstQuery* query) {
  const GstStructure* fields =
      GST_QUERY_TYPE(query) == GST_QUERY_CUSTOM ? gst_query_get_structure(query) : nullptr;
  if (fields == nullptr || !gst_structure_has_name(fields, kQueryName) ||
      !gst_structure_has_field_typed(fields, "request", request_type()))
    return {};
  return static_cast<WeakRequest*>(g_value_get_boxed(gst_structure_get_value(fields, "request")))
      ->lock();
}

}  // namespace saliency::gst
