// SPDX-License-Identifier: LGPL-2.1-or-later

#include "check/harness.h"

#include <gst/app/app.h>

namespace saliency::test {
namespace {

std::string text_of(GstMessage* message) {
  g_autoptr(GError) error = nullptr;
  (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR
       ? gst_message_parse_error
       : gst_message_parse_warning)(message, &error, nullptr);
  return error->message;
}

std::optional<Density> read_density(GstBuffer* buffer, const GstVideoInfo& info) {
  Density density;
  return buffer != nullptr && gst::read_map(buffer, gst::visible_rect(buffer, info), density)
             ? std::optional(density)
             : std::nullopt;
}

}  // namespace

std::string caps_of(const std::string& format, Size size, const std::string& more) {
  return fmt::format("video/x-raw,format={},width={},height={}{}", format, size.width, size.height,
                     more);
}

GstVideoInfo info_of(const std::string& caps) {
  GstVideoInfo info;
  EXPECT_TRUE(gst::read_caps(Owned<GstCaps>(gst_caps_from_string(caps.c_str())).get(), info))
      << caps;
  return info;
}

Owned<GstBuffer> buffer_of(const std::string& caps, const Painting& painting, bool padded) {
  const GstVideoInfo shown = info_of(caps);
  GstVideoInfo stored = shown;
  GstVideoAlignment padding{
      .padding_top = 4, .padding_bottom = 8, .padding_left = 8, .padding_right = 24};
  if (padded) gst_video_info_align(&stored, &padding);
  Owned<GstBuffer> buffer(gst_buffer_new_allocate(nullptr, stored.size, nullptr));
  gst_buffer_memset(buffer.get(), 0, 0xEE, stored.size);
  if (padded) {
    gst_buffer_add_video_meta_full(buffer.get(), GST_VIDEO_FRAME_FLAG_NONE,
                                   GST_VIDEO_INFO_FORMAT(&stored), stored.width, stored.height + 8,
                                   GST_VIDEO_INFO_N_PLANES(&stored), stored.offset, stored.stride);
  }
  paint(gst::MappedFrame(buffer.get(), shown, GST_MAP_WRITE).writable(), painting);
  return buffer;
}

Owned<GstBuffer> with_map(Owned<GstBuffer> buffer, const Density& density, Size size) {
  gst::SharedMap(density, 0).attach(buffer.get(), {0, 0, size.width, size.height});
  return buffer;
}

std::string bytes_of(GstBuffer* buffer) {
  std::string bytes(gst_buffer_get_size(buffer), '\0');
  gst_buffer_extract(buffer, 0, bytes.data(), bytes.size());
  return bytes;
}

GstEvent* orientation_event(const char* orientation) {
  return gst_event_new_tag(gst_tag_list_new(GST_TAG_IMAGE_ORIENTATION, orientation, nullptr));
}

std::string orientation_in(GstEvent* tag_event) {
  GstTagList* tags = nullptr;
  gst_event_parse_tag(tag_event, &tags);
  const char* orientation = "";
  gst_tag_list_peek_string_index(tags, GST_TAG_IMAGE_ORIENTATION, 0, &orientation);
  return orientation;
}

int field(const GstStructure* structure, const char* name) {
  int value = INT_MIN;
  gst_structure_get_int(structure, name, &value);
  return value;
}

Harness::Harness(const std::string& launch, const std::string& caps)
    : harness_(gst_harness_new_parse(launch.c_str())) {
  gst_element_set_bus(harness_->element, bus_.get());
  gst_harness_set_live(harness_, FALSE);
  if (!caps.empty()) set_caps(caps);
}

Harness::~Harness() {
  gst_bus_set_flushing(bus_.get(), TRUE);
  gst_harness_teardown(harness_);
}

void Harness::set_caps(const std::string& caps) {
  if (std::exchange(caps_, caps).empty()) {
    gst_harness_set_src_caps_str(harness_, caps.c_str());
  } else {
    gst_harness_push_event(
        harness_, gst_event_new_caps(Owned<GstCaps>(gst_caps_from_string(caps.c_str())).get()));
  }
}

void Harness::set(const char* name, const std::string& value) {
  for (const GList* child = GST_BIN_CHILDREN(harness_->element); child != nullptr;
       child = child->next) {
    if (g_object_class_find_property(G_OBJECT_GET_CLASS(child->data), name) == nullptr) continue;
    gst_util_set_object_arg(G_OBJECT(child->data), name, value.c_str());
    return;
  }
  ADD_FAILURE() << "no element has " << name;
}

void Harness::flush() {
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_TIME);
  for (GstEvent* event : {gst_event_new_flush_start(), gst_event_new_flush_stop(TRUE),
                          gst_event_new_segment(&segment)}) {
    gst_harness_push_event(harness_, event);
  }
}

void Harness::finish() {
  gst_harness_push_event(harness_, gst_event_new_eos());
}

GstFlowReturn Harness::push(Owned<GstBuffer> buffer) {
  if (timed && gst_buffer_is_writable(buffer.get())) {
    GST_BUFFER_PTS(buffer.get()) = frames * GST_SECOND / 30;
    GST_BUFFER_DURATION(buffer.get()) = GST_SECOND / 30;
  }
  ++frames;
  return gst_harness_push(harness_, buffer.release());
}

Owned<GstBuffer> Harness::pull() {
  return Owned<GstBuffer>(gst_harness_try_pull(harness_));
}

Owned<GstBuffer> Harness::run(Owned<GstBuffer> buffer) {
  EXPECT_EQ(push(std::move(buffer)), GST_FLOW_OK);
  return pull();
}

Density Harness::analyse(Owned<GstBuffer> buffer) {
  const auto density = map_of(run(std::move(buffer)).get());
  EXPECT_TRUE(density) << "the frame has no map";
  return density.value_or(Density{Planes({1, 1})});
}

GstVideoInfo Harness::out_info() const {
  GstVideoInfo info;
  gst_video_info_init(&info);
  const Owned<GstCaps> caps(gst_pad_get_current_caps(harness_->sinkpad));
  EXPECT_TRUE(caps && gst_video_info_from_caps(&info, caps.get()));
  return info;
}

std::optional<Density> Harness::map_of(GstBuffer* buffer) const {
  return read_density(buffer, out_info());
}

std::vector<std::string> Harness::complaints(GstMessageType type) {
  std::vector<std::string> texts;
  while (const Owned<GstMessage> message{gst_bus_pop_filtered(bus_.get(), type)})
    texts.push_back(text_of(message.get()));
  return texts;
}

std::vector<Owned<GstStructure>> Harness::element_messages() {
  std::vector<Owned<GstStructure>> found;
  while (const Owned<GstMessage> message{gst_bus_pop_filtered(bus_.get(), GST_MESSAGE_ELEMENT)}) {
    found.emplace_back(gst_structure_copy(gst_message_get_structure(message.get())));
  }
  return found;
}

Pipeline::Pipeline(const std::string& launch) {
  g_autoptr(GError) error = nullptr;
  GstElement* parsed =
      gst_parse_launch_full(launch.c_str(), nullptr, GST_PARSE_FLAG_FATAL_ERRORS, &error);
  if (parsed == nullptr) throw InputError("{}: {}", launch, error->message);
  pipeline_.reset(GST_ELEMENT(gst_object_ref_sink(parsed)));
}

Pipeline::~Pipeline() {
  gst_element_set_state(raw(), GST_STATE_NULL);
}

Owned<GstElement> Pipeline::element(const char* name) const {
  return Owned<GstElement>(gst_bin_get_by_name(GST_BIN(raw()), name));
}

std::string Pipeline::run() {
  gst_element_set_state(raw(), GST_STATE_PLAYING);
  return wait_for(GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
}

std::string Pipeline::wait_for(int types) const {
  const Owned<GstMessage> end(
      gst_bus_timed_pop_filtered(Owned<GstBus>(gst_element_get_bus(raw())).get(), 120 * GST_SECOND,
                                 static_cast<GstMessageType>(types)));
  if (!end) return "the pipeline stalled";
  return GST_MESSAGE_TYPE(end.get()) == GST_MESSAGE_EOS ? "" : text_of(end.get());
}

Owned<GstSample> Pipeline::pull(const char* sink) const {
  return Owned<GstSample>(
      gst_app_sink_try_pull_sample(GST_APP_SINK(element(sink).get()), 60 * GST_SECOND));
}

std::optional<Density> map_of(GstSample* sample) {
  GstVideoInfo info;
  return sample != nullptr && gst_video_info_from_caps(&info, gst_sample_get_caps(sample))
             ? read_density(gst_sample_get_buffer(sample), info)
             : std::nullopt;
}

}  // namespace saliency::test

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  g_log_set_always_fatal(static_cast<GLogLevelFlags>(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING));
  // Saved presets must not reach the user's own.
  const saliency::test::Scratch data_home;
  g_setenv("XDG_DATA_HOME", (data_home / "").c_str(), TRUE);
  gst_init(&argc, &argv);
  gst_saliency_meta_get_info();
  return RUN_ALL_TESTS();
}
