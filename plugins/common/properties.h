// SPDX-License-Identifier: LGPL-2.1-or-later

// GObject properties whose values live in typed fields of an element:
//
//     std::atomic<double> opacity_;
//     install_properties(klass, {field(&OverlayElement::opacity_, g_param_spec_double(...))});
//
// A field starts at the default of its GParamSpec, and any thread may read it.
#pragma once

#include <atomic>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "common/element.h"

namespace saliency::gst {

/// Flags of a property that may change at any time, of one that a GstController may drive too, and
/// of one that is read when the element starts.
inline constexpr auto kLive = static_cast<GParamFlags>(G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS |
                                                       GST_PARAM_MUTABLE_PLAYING);
inline constexpr auto kControllable = static_cast<GParamFlags>(kLive | GST_PARAM_CONTROLLABLE);
inline constexpr auto kAtStart =
    static_cast<GParamFlags>(G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_READY);
inline constexpr auto kReadOnly =
    static_cast<GParamFlags>(G_PARAM_READABLE | G_PARAM_STATIC_STRINGS);

struct Fraction {
  int numerator;
  int denominator;

  double value() const { return static_cast<double>(numerator) / denominator; }
};

/// The field of a string property. It offers what std::atomic does.
class Text {
 public:
  using value_type = std::optional<std::string>;

  value_type load() const {
    const std::lock_guard lock(mutex_);
    return value_;
  }
  void store(value_type value) {
    const std::lock_guard lock(mutex_);
    value_ = std::move(value);
  }
  /// With NULL as the empty string.
  std::string str() const { return load().value_or(""); }

 private:
  mutable std::mutex mutex_;
  value_type value_;
};

/// A field of the type T holds the GValue's C type. An `int` also holds a guint or flags.
template <typename T>
T from_value(const GValue* value) {
  if constexpr (std::is_same_v<T, bool>) {
    return g_value_get_boolean(value) != FALSE;
  } else if constexpr (std::is_same_v<T, double>) {
    return g_value_get_double(value);
  } else if constexpr (std::is_same_v<T, guint64>) {
    return g_value_get_uint64(value);
  } else if constexpr (std::is_enum_v<T>) {
    return static_cast<T>(g_value_get_enum(value));
  } else if constexpr (std::is_same_v<T, Fraction>) {
    return {gst_value_get_fraction_numerator(value), gst_value_get_fraction_denominator(value)};
  } else if constexpr (std::is_same_v<T, Text::value_type>) {
    return g_value_get_string(value) != nullptr ? T(g_value_get_string(value)) : std::nullopt;
  } else {
    static_assert(std::is_same_v<T, int>);
    if (G_VALUE_HOLDS_INT(value)) return g_value_get_int(value);
    if (G_VALUE_HOLDS_ENUM(value)) return g_value_get_enum(value);
    return static_cast<int>(G_VALUE_HOLDS_FLAGS(value) ? g_value_get_flags(value)
                                                       : g_value_get_uint(value));
  }
}

template <typename T>
void to_value(const T& from, GValue* value) {
  if constexpr (std::is_same_v<T, bool>) {
    g_value_set_boolean(value, from);
  } else if constexpr (std::is_same_v<T, double>) {
    g_value_set_double(value, from);
  } else if constexpr (std::is_same_v<T, guint64>) {
    g_value_set_uint64(value, from);
  } else if constexpr (std::is_same_v<T, Fraction>) {
    gst_value_set_fraction(value, from.numerator, from.denominator);
  } else if constexpr (std::is_same_v<T, Text::value_type>) {
    g_value_set_string(value, from ? from->c_str() : nullptr);
  } else if (G_VALUE_HOLDS_ENUM(value) || G_VALUE_HOLDS_INT(value)) {
    (G_VALUE_HOLDS_INT(value) ? g_value_set_int : g_value_set_enum)(value, static_cast<int>(from));
  } else {
    (G_VALUE_HOLDS_FLAGS(value) ? g_value_set_flags : g_value_set_uint)(value,
                                                                        static_cast<guint>(from));
  }
}

struct Property {
  using Setter = std::function<void(Element&, const GValue*)>;

  GParamSpec* spec;
  std::function<void(const Element&, GValue*)> get;
  Setter set{};
  Setter set_default{};  ///< Takes the default in a new element, if the property needs it.
};

/// A property that lives in `member`, a std::atomic or a Text. `changed` is called after each
/// change, on the thread that made it.
template <typename Impl, typename Field>
Property field(Field Impl::* member, GParamSpec* spec,
               std::type_identity_t<void (Impl::*)()> changed = nullptr) {
  const auto store = [member](Element& owner, const GValue* value) {
    (static_cast<Impl&>(owner).*member).store(from_value<typename Field::value_type>(value));
  };
  return {spec,
          [member](const Element& owner, GValue* value) {
            to_value((static_cast<const Impl&>(owner).*member).load(), value);
          },
          [store, changed](Element& owner, const GValue* value) {
            store(owner, value);
            if (changed != nullptr) (static_cast<Impl&>(owner).*changed)();
          },
          store};
}

void install_properties(void* klass, std::vector<Property> properties);

/// Registers an enumeration whose values are `enumerators`.
GType enum_type(const char* name, std::vector<GEnumValue> enumerators);

/// The same for a library's list of names, which ends with a null pointer and lasts for good. They
/// are numbered from 0, or from 1 if `none` names a value before them.
GType numbered_type(const char* name, const char* const* names, const char* none = nullptr);

}  // namespace saliency::gst
