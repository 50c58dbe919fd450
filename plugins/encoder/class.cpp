// SPDX-License-Identifier: LGPL-2.1-or-later

// What joins an EncoderElement to GObject: its properties, its presets and its class's functions.
#include "encoder/element.h"
#include "video/video.h"

namespace saliency::gst {
namespace {

EncoderElement& encoder_of(void* object) {
  return self<EncoderElement>(object);
}

GstVideoEncoderClass& base_class() {
  return *GST_VIDEO_ENCODER_CLASS(g_type_class_peek(GST_TYPE_VIDEO_ENCODER));
}

const GstPresetInterface& usual_presets() {
  return *static_cast<GstPresetInterface*>(g_type_interface_peek(&base_class(), GST_TYPE_PRESET));
}

}  // namespace

Settings EncoderElement::properties() const {
  const std::lock_guard lock(mutex_);
  return properties_;
}

Property EncoderElement::property_for(GParamSpec* spec) {
  return {spec,
          [spec](const Element& element, GValue* value) {
            const auto& encoder = static_cast<const EncoderElement&>(element);
            const Settings settings = encoder.properties();
            settings.get(spec, value);
            if (settings.is_set(spec->name)) return;
            if (const auto number = encoder.implied(spec->name, settings))
              store_number(*number, spec, value);
          },
          [spec](Element& element, const GValue* value) {
            auto& encoder = static_cast<EncoderElement&>(element);
            const std::lock_guard lock(encoder.mutex_);
            encoder.properties_.set(spec, value);
            encoder.properties_changed_ = true;
          },
          [spec](Element& element, const GValue*) {
            static_cast<EncoderElement&>(element).properties_.declare(spec);
          }};
}

// GstPreset saves every property. Loaded again, those that the speed preset had decided would be
// set, and would overrule it, some of them inexactly. So they are left out.
void EncoderElement::save_only_what_was_set(GType type) {
  static thread_local bool saving = false;
  const auto init = [](gpointer functions, gpointer) {
    auto& presets = *static_cast<GstPresetInterface*>(functions);
    presets.save_preset = [](GstPreset* preset, const char* name) {
      usual_presets().delete_preset(preset, name);
      saving = true;
      const gboolean saved = usual_presets().save_preset(preset, name);
      saving = false;
      return saved;
    };
    presets.get_property_names = [](GstPreset* preset) {
      char** names = usual_presets().get_property_names(preset);
      if (!saving) return names;
      const EncoderElement& encoder = encoder_of(preset);
      const Settings settings = encoder.properties();
      char** kept = names;
      for (char** name = names; *name != nullptr; ++name) {
        if (encoder.implied(*name, settings) && !settings.is_set(*name)) {
          g_free(*name);
        } else {
          *kept++ = *name;
        }
      }
      *kept = nullptr;
      return names;
    };
  };
  const GInterfaceInfo info{init};
  g_type_add_interface_static(type, GST_TYPE_PRESET, &info);
}

void EncoderElement::install(GstVideoEncoderClass* klass, const CodecFormats& formats,
                             const std::vector<GParamSpec*>& table) {
  g_autofree char* raw = gst_caps_to_string(formats.raw_caps(nullptr).get());
  add_pad_template(klass, "sink", GST_PAD_SINK, raw);
  add_pad_template(klass, "src", GST_PAD_SRC, formats.coded_caps());
  std::vector<Property> properties{field(
      &EncoderElement::strength_,
      g_param_spec_double("strength", "Strength",
                          "How strongly bits follow attention; 0 encodes as the plain encoder "
                          "does",
                          0, QpOffsets::kMostStrength, 1, kControllable))};
  std::ranges::transform(table, std::back_inserter(properties), property_for);
  install_properties(klass, std::move(properties));
  install_functions(klass);
}

void EncoderElement::install_functions(GstVideoEncoderClass* klass) {
  klass->start = [](GstVideoEncoder* object) -> gboolean {
    // As in x264enc, time starts late enough for the first frames' DTS not to be negative.
    gst_video_encoder_set_min_pts(object, GST_SECOND * 60 * 60 * 1000);
    encoder_of(object).maps_.reset();
    encoder_of(object).clock_ = {};
    return TRUE;
  };
  klass->flush = [](GstVideoEncoder* object) -> gboolean {
    encoder_of(object).codec_.reset();
    encoder_of(object).last_dts_.reset();
    return TRUE;
  };
  klass->stop = [](GstVideoEncoder* object) -> gboolean {
    encoder_of(object).codec_.reset();
    encoder_of(object).last_dts_.reset();
    encoder_of(object).input_.reset();
    return TRUE;
  };
  klass->set_format = [](GstVideoEncoder* object, GstVideoCodecState* state) -> gboolean {
    EncoderElement& encoder = encoder_of(object);
    return encoder.guarded(false, [&] { return encoder.set_format(state); });
  };
  klass->handle_frame = [](GstVideoEncoder* object, GstVideoCodecFrame* frame) {
    EncoderElement& encoder = encoder_of(object);
    return encoder.guarded(GST_FLOW_ERROR, [&] { return encoder.encode(CodecFrame(frame)); });
  };
  klass->finish = [](GstVideoEncoder* object) {
    EncoderElement& encoder = encoder_of(object);
    return encoder.guarded(GST_FLOW_ERROR, [&] { return encoder.drain(); });
  };
  klass->sink_event = [](GstVideoEncoder* object, GstEvent* event) {
    EncoderElement& encoder = encoder_of(object);
    if (is_serialised(event)) encoder.clock_.follow(event);
    if (GST_EVENT_TYPE(event) == GST_EVENT_SEGMENT) encoder.begin_segment(event);
    return base_class().sink_event(object, event);
  };
  klass->getcaps = [](GstVideoEncoder* object, GstCaps* filter) {
    const Owned<GstCaps> allowed(gst_pad_get_allowed_caps(object->srcpad));
    const Owned<GstCaps> raw = encoder_of(object).formats_.raw_caps(allowed.get());
    return gst_video_encoder_proxy_getcaps(object, raw.get(), filter);
  };
  klass->propose_allocation = [](GstVideoEncoder* object, GstQuery* query) {
    gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);
    return base_class().propose_allocation(object, query);
  };
}

}  // namespace saliency::gst
