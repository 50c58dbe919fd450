// SPDX-License-Identifier: LGPL-2.1-or-later

// Whatever is in a frame's metas, every consumer passes the frame on.
#include <fuzzer/FuzzedDataProvider.h>
#include <gst/check/gstharness.h>
#include <gst/saliency/saliency.h>
#include <gst/video/video.h>

#include <bit>

#include "video/owned.h"

namespace {

using saliency::gst::Owned;

double any_number(FuzzedDataProvider& input) {
  return input.ConsumeBool() ? input.ConsumeFloatingPointInRange(-100.0, 200.0)
                             : std::bit_cast<double>(input.ConsumeIntegral<uint64_t>());
}

void add_map(GstBuffer* frame, FuzzedDataProvider& input) {
  const int width = input.ConsumeIntegralInRange(1, 24);
  const int height = input.ConsumeIntegralInRange(1, 12);
  std::vector<float> cells(static_cast<size_t>(width) * height, 1);
  for (int changes = input.ConsumeIntegralInRange(0, 12); changes > 0; --changes) {
    cells[input.ConsumeIntegralInRange<size_t>(0, cells.size() - 1)] =
        input.ConsumeBool() ? input.ConsumeFloatingPointInRange(0.F, 100.F)
                            : std::bit_cast<float>(input.ConsumeIntegral<uint32_t>());
  }
  const GstSaliencyMapInfo info{width,
                                height,
                                0,
                                0,
                                64,
                                48,
                                input.ConsumeIntegral<uint64_t>(),
                                input.ConsumeIntegral<uint8_t>()};
  gst_buffer_set_saliency_map(
      frame,
      Owned<GstBuffer>(gst_buffer_new_memdup(cells.data(), cells.size() * sizeof(float))).get(),
      &info);

  GstStructure* fields =
      gst_custom_meta_get_structure(gst_buffer_get_custom_meta(frame, GST_SALIENCY_META_NAME));
  for (int faults = input.ConsumeIntegralInRange(0, 4); faults > 0; --faults) {
    const char* name = input.PickValueInArray(
        {"map", "width", "height", "left", "top", "right", "bottom", "timestamp", "shot"});
    switch (input.ConsumeIntegralInRange(0, 5)) {
      case 0:
        gst_structure_remove_field(fields, name);
        break;
      case 1:
        gst_structure_set(fields, name, G_TYPE_INT, input.ConsumeIntegral<int>(), nullptr);
        break;
      case 2:
        gst_structure_set(fields, name, GST_TYPE_BUFFER, nullptr, nullptr);
        break;
      default:
        gst_structure_set(fields, name, G_TYPE_DOUBLE, any_number(input), nullptr);
    }
  }
}

GstHarness* make_consumers() {
  gst_init(nullptr, nullptr);
  GstHarness* harness = gst_harness_new_parse(
      "saliencyoverlay ! saliencyoverlay mode=contour ! saliencyroi ! saliencyoverlay mode=regions "
      "! tee name=t allow-not-linked=true "
      "t. ! saliencyx264enc tune=zerolatency speed-preset=ultrafast threads=1 ! fakesink "
      "async=false "
      "t. ! saliencycrop aspect-ratio=1/1 ! lcksvdsaliency model=fast roi-boost=0.5");
  gst_harness_set_src_caps_str(harness,
                               "video/x-raw,format=I420,width=64,height=48,framerate=30/1");
  return harness;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static GstHarness* const harness = make_consumers();
  static GstClockTime pts = 0;
  FuzzedDataProvider input(data, size);
  GstBuffer* frame = gst_buffer_new_allocate(nullptr, 64 * 48 * 3 / 2, nullptr);
  gst_buffer_memset(frame, 0, 128, gst_buffer_get_size(frame));
  GST_BUFFER_PTS(frame) = pts += GST_SECOND / 30;
  add_map(frame, input);
  for (int regions = input.ConsumeIntegralInRange(0, 3); regions > 0; --regions) {
    std::array<guint, 4> box{};
    for (guint& side : box)
      side = input.ConsumeBool() ? input.ConsumeIntegral<guint>()
                                 : input.ConsumeIntegralInRange(0, 70);
    gst_buffer_add_video_region_of_interest_meta(
        frame, input.PickValueInArray<const char*>({"face", "saliency", nullptr}), box[0], box[1],
        box[2], box[3]);
  }
  if (gst_harness_push(harness, frame) != GST_FLOW_OK ||
      !Owned<GstBuffer>(gst_harness_try_pull(harness)))
    std::abort();
  return 0;
}
