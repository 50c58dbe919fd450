/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Prints where the map peaks in each frame. Build it against the installed header:
 *
 *   cc print_peak.c $(pkg-config --cflags --libs gstreamer-saliency-0) -o print-peak
 *   ./print-peak 'videotestsrc pattern=ball num-buffers=30'
 */
#include <gst/saliency/saliency.h>

static void print_peak(GstElement* sink, GstBuffer* frame, GstPad* pad, gpointer user_data) {
  (void)sink, (void)pad, (void)user_data;
  GstSaliencyMapInfo info;
  GstMapInfo memory;
  GstBuffer* map = gst_buffer_get_saliency_map(frame, &info);
  if (map == NULL || !gst_buffer_map(map, &memory, GST_MAP_READ)) return;

  const gfloat* density = (const gfloat*)memory.data;
  int best = 0;
  for (int cell = 1; cell < info.width * info.height; ++cell) {
    if (density[cell] > density[best]) best = cell;
  }
  const int row = best / info.width;
  g_print("%" GST_TIME_FORMAT " x=%.0f y=%.0f density=%.1f\n", GST_TIME_ARGS(info.timestamp),
          info.left + (best % info.width + 0.5) / info.width * (info.right - info.left),
          info.top + (row + 0.5) / info.height * (info.bottom - info.top), density[best]);
  gst_buffer_unmap(map, &memory);
}

int main(int argc, char** argv) {
  gst_init(&argc, &argv);
  if (argc != 2) {
    g_printerr("Usage: %s 'SOURCE ELEMENTS'\n", argv[0]);
    return 2;
  }
  g_autoptr(GError) error = NULL;  // NOLINT(modernize-use-nullptr): GCC 12 has none in C.
  g_autofree char* launch =
      g_strconcat(argv[1], " ! lcksvdsaliency ! fakesink name=sink signal-handoffs=true", NULL);
  g_autoptr(GstElement) pipeline = gst_parse_launch(launch, &error);
  if (error == NULL) {
    g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), "sink");
    g_signal_connect(sink, "handoff", G_CALLBACK(print_peak), NULL);
    gst_element_set_state(pipeline, GST_STATE_PLAYING);
    g_autoptr(GstBus) bus = gst_element_get_bus(pipeline);
    g_autoptr(GstMessage) end =
        gst_bus_timed_pop_filtered(bus, GST_CLOCK_TIME_NONE, GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
    // NOLINTNEXTLINE(modernize-use-nullptr)
    if (GST_MESSAGE_TYPE(end) == GST_MESSAGE_ERROR) gst_message_parse_error(end, &error, NULL);
    gst_element_set_state(pipeline, GST_STATE_NULL);
  }
  if (error != NULL) g_printerr("%s\n", error->message);
  return error != NULL;
}
