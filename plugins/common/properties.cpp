// SPDX-License-Identifier: LGPL-2.1-or-later

#include "common/properties.h"

#include <span>

namespace saliency::gst {
namespace {

// Under which a GParamSpec keeps its Property.
GQuark property_key() {
  static const GQuark key = g_quark_from_static_string("gst-saliency-property");
  return key;
}

const Property* property_of(GParamSpec* spec) {
  return static_cast<const Property*>(g_param_spec_get_qdata(spec, property_key()));
}

}  // namespace

void install_properties(void* klass, std::vector<Property> properties) {
  guint id = 0;
  for (Property& property : properties) {
    GParamSpec* spec = property.spec;
    // A static type keeps its properties for good.
    g_param_spec_set_qdata(spec, property_key(), new Property(std::move(property)));
    g_object_class_install_property(G_OBJECT_CLASS(klass), ++id, spec);
  }
}

void Element::initialise(GstDebugCategory* category, void* klass) {
  category_ = category;
  guint count = 0;
  g_autofree GParamSpec** specs = g_object_class_list_properties(G_OBJECT_CLASS(klass), &count);
  for (GParamSpec* spec : std::span(specs, count)) {
    const Property* property = property_of(spec);
    if (property != nullptr && property->set_default)
      property->set_default(*this, g_param_spec_get_default_value(spec));
  }
}

void set_field(Element& owner, GParamSpec* spec, const GValue* value) {
  owner.guarded(false, [&] {
    property_of(spec)->set(owner, value);
    return true;
  });
}

void get_field(const Element& owner, GParamSpec* spec, GValue* value) {
  owner.guarded(false, [&] {
    property_of(spec)->get(owner, value);
    return true;
  });
}

GType enum_type(const char* name, std::vector<GEnumValue> enumerators) {
  enumerators.push_back({});
  const auto* table = static_cast<GEnumValue*>(
      g_memdup2(enumerators.data(), enumerators.size() * sizeof(GEnumValue)));
  const GType type = g_enum_register_static(name, table);
  gst_type_mark_as_plugin_api(type, {});
  return type;
}

GType numbered_type(const char* name, const char* const* names, const char* none) {
  std::vector<GEnumValue> enumerators;
  if (none != nullptr) enumerators.push_back({0, none, none});
  for (; *names != nullptr; ++names)
    enumerators.push_back({static_cast<int>(enumerators.size()), *names, *names});
  return enum_type(name, std::move(enumerators));
}

}  // namespace saliency::gst
