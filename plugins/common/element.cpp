// SPDX-License-Identifier: LGPL-2.1-or-later

#include "common/element.h"

#include <gst/saliency/saliency.h>

GST_DEBUG_CATEGORY(saliency_debug);

namespace saliency::gst {
namespace {

// A property's current value.
struct Value {
  GValue value = G_VALUE_INIT;

  Value(const Element& owner, const char* name) {
    GParamSpec* spec = g_object_class_find_property(G_OBJECT_GET_CLASS(owner.element()), name);
    g_value_init(&value, spec->value_type);
    owner.Element::get_property(spec, &value);
  }
  ~Value() { g_value_unset(&value); }
  Value(const Value&) = delete;
  Value& operator=(const Value&) = delete;
};

}  // namespace

void Element::set_property(GParamSpec* spec, const GValue* value) {
  const std::lock_guard lock(mutex_);
  // A structure holds only UTF-8, which a file name need not be.
  if (G_VALUE_HOLDS_STRING(value) && g_value_get_string(value) != nullptr) {
    g_autofree char* escaped = g_strescape(g_value_get_string(value), nullptr);
    gst_structure_set(values_.get(), spec->name, G_TYPE_STRING, escaped, nullptr);
  } else {
    gst_structure_set_value(values_.get(), spec->name, value);
  }
}

void Element::get_property(GParamSpec* spec, GValue* value) const {
  const std::lock_guard lock(mutex_);
  const GValue* stored = gst_structure_get_value(values_.get(), spec->name);
  if (stored == nullptr) {
    g_param_value_set_default(spec, value);
  } else if (G_VALUE_HOLDS_STRING(stored) && g_value_get_string(stored) != nullptr) {
    g_value_take_string(value, g_strcompress(g_value_get_string(stored)));
  } else {
    g_value_copy(stored, value);
  }
}

double Element::number(const char* name) const {
  const Value current(*this, name);
  const GValue* value = &current.value;
  if (G_VALUE_HOLDS_ENUM(value)) return g_value_get_enum(value);
  if (G_VALUE_HOLDS_FLAGS(value)) return g_value_get_flags(value);
  if (G_VALUE_HOLDS_BOOLEAN(value)) return g_value_get_boolean(value);
  GValue converted = G_VALUE_INIT;
  g_value_transform(value, g_value_init(&converted, G_TYPE_DOUBLE));
  return g_value_get_double(&converted);
}

std::string Element::text(const char* name) const {
  const Value current(*this, name);
  const char* text = g_value_get_string(&current.value);
  return text != nullptr ? text : "";
}

bool Element::was_set(const char* name) const {
  const std::lock_guard lock(mutex_);
  return gst_structure_has_field(values_.get(), name);
}

void Element::follow_controllers(const GstSegment& segment, GstClockTime pts) const {
  if (segment.format != GST_FORMAT_TIME) return;
  const GstClockTime time = gst_segment_to_stream_time(&segment, GST_FORMAT_TIME, pts);
  if (GST_CLOCK_TIME_IS_VALID(time)) gst_object_sync_values(GST_OBJECT(element_), time);
}

void Element::post(GstMessageType type, GQuark domain, int code, const char* sentence,
                   const std::string& cause) const {
  g_autofree char* valid = g_utf8_make_valid(cause.c_str(), -1);
  gst_element_message_full(element_, type, domain, code, g_strdup_printf("%s: %s", sentence, valid),
                           nullptr, __FILE__, GST_FUNCTION, __LINE__);
}

GType with_presets(GType type) {
  const GInterfaceInfo defaults{};
  if (!g_type_is_a(type, GST_TYPE_PRESET))
    g_type_add_interface_static(type, GST_TYPE_PRESET, &defaults);
  return type;
}

void install_properties(void* klass, std::initializer_list<GParamSpec*> specs) {
  guint id = 0;
  for (GParamSpec* spec : specs) g_object_class_install_property(G_OBJECT_CLASS(klass), ++id, spec);
}

GType enum_type(const char* name, std::vector<GEnumValue> enumerators) {
  enumerators.push_back({});
  // A static type keeps its table for good.
  const auto* table = static_cast<GEnumValue*>(
      g_memdup2(enumerators.data(), enumerators.size() * sizeof(GEnumValue)));
  const GType type = g_enum_register_static(name, table);
  gst_type_mark_as_plugin_api(type, {});
  return type;
}

void describe(void* klass, const char* name, const char* classes, const char* description) {
  gst_element_class_set_static_metadata(GST_ELEMENT_CLASS(klass), name, classes, description,
                                        "The gst-saliency authors");
}

void add_pad_template(void* klass, const char* name, GstPadDirection direction,
                      const std::string& caps, GType pad_type) {
  const Owned<GstCaps> parsed(gst_caps_from_string(caps.c_str()));
  GST_MINI_OBJECT_FLAG_SET(parsed.get(), GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
  gst_element_class_add_pad_template(
      GST_ELEMENT_CLASS(klass),
      gst_pad_template_new_with_gtype(name, direction, GST_PAD_ALWAYS, parsed.get(), pad_type));
}

void initialise_plugin(const char* category) {
  GST_DEBUG_CATEGORY_INIT(saliency_debug, category, 0, "Visual attention");
  gst_saliency_meta_get_info();
}

}  // namespace saliency::gst
