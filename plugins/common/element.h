// SPDX-License-Identifier: LGPL-2.1-or-later

// What joins a GObject to the C++ object that does its work.
#pragma once

#include <gst/gst.h>

#include <exception>
#include <initializer_list>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "common/owned.h"

GST_DEBUG_CATEGORY_EXTERN(saliency_debug);
#define GST_CAT_DEFAULT saliency_debug

namespace saliency::gst {

/// Holds an element's property values, which may be read on any thread.
class Element {
 public:
  explicit Element(void* element) : element_(static_cast<GstElement*>(element)) {}
  virtual ~Element() = default;
  Element(const Element&) = delete;
  Element& operator=(const Element&) = delete;

  GstElement* element() const { return element_; }

  /// The default stores the value.
  virtual void set_property(GParamSpec* spec, const GValue* value);
  virtual void get_property(GParamSpec* spec, GValue* value) const;

  /// Any numeric, boolean, enumerated, flag or fraction property.
  double number(const char* name) const;
  int integer(const char* name) const { return static_cast<int>(number(name)); }
  template <typename Enum>
  Enum choice(const char* name) const {
    return static_cast<Enum>(integer(name));
  }
  std::string text(const char* name) const;
  /// Whether anyone has set the property, if only to its default.
  bool was_set(const char* name) const;

  /// Brings properties that a GstController drives up to a frame's time.
  void follow_controllers(const GstSegment& segment, GstClockTime pts) const;

  /// Posts an error or a warning: a sentence for the user, and then the cause.
  void post(GstMessageType type, GQuark domain, int code, const char* sentence,
            const std::string& cause) const;

  /// Runs `step`. An exception becomes an element error and gives `failure`.
  template <typename Result, typename Step>
  Result guarded(Result failure, const Step& step) const noexcept {
    try {
      return step();
    } catch (const std::exception& error) {
      post(GST_MESSAGE_ERROR, GST_STREAM_ERROR, GST_STREAM_ERROR_FAILED,
           "Could not process the video", error.what());
      return failure;
    }
  }

 private:
  GstElement* element_;
  mutable std::mutex mutex_;  // Guards values_.
  Owned<GstStructure> values_{gst_structure_new_empty("properties")};
};

/// The layout of every element's instance, for the C type `Parent` that it derives from.
template <typename Parent>
struct Instance {
  Parent parent;
  Element* self;
};

template <typename Impl>
Impl& self(void* object) {
  return *static_cast<Impl*>(static_cast<Instance<typename Impl::Parent>*>(object)->self);
}

/// Gives a type the GstPreset interface, unless it inherits it, and returns the type.
GType with_presets(GType type);

/// Registers the GType for `Impl`, which gives Parent, ParentClass, kTypeName, parent_type() and
/// class_init(). An abstract `Impl` gives an abstract type.
template <typename Impl>
GType type_of() {
  using Object = Instance<typename Impl::Parent>;
  const auto class_init = [](gpointer klass, gpointer) {
    GObjectClass* object_class = G_OBJECT_CLASS(klass);
    object_class->set_property = [](GObject* object, guint, const GValue* value, GParamSpec* spec) {
      self<Impl>(object).guarded(false, [&] {
        self<Impl>(object).set_property(spec, value);
        return true;
      });
    };
    object_class->get_property = [](GObject* object, guint, GValue* value, GParamSpec* spec) {
      self<Impl>(object).get_property(spec, value);
    };
    if constexpr (!std::is_abstract_v<Impl>) {
      object_class->finalize = [](GObject* object) {
        delete &self<Impl>(object);
        G_OBJECT_CLASS(g_type_class_peek(Impl::parent_type()))->finalize(object);
      };
    }
    Impl::class_init(static_cast<typename Impl::ParentClass*>(klass));
  };
  const auto instance_init = []([[maybe_unused]] GTypeInstance* instance, gpointer) {
    if constexpr (!std::is_abstract_v<Impl>) {
      auto* object = reinterpret_cast<Object*>(instance);
      object->self = new Impl(&object->parent);
    }
  };
  static const GType type = with_presets(g_type_register_static_simple(
      Impl::parent_type(), Impl::kTypeName, sizeof(typename Impl::ParentClass), class_init,
      sizeof(Object), instance_init,
      std::is_abstract_v<Impl> ? G_TYPE_FLAG_ABSTRACT : GTypeFlags{}));
  return type;
}

/// Flags of a property that may change at any time, and of one that is read when the element
/// starts.
inline constexpr auto kLive = static_cast<GParamFlags>(G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS |
                                                       GST_PARAM_MUTABLE_PLAYING);
inline constexpr auto kControllable = static_cast<GParamFlags>(kLive | GST_PARAM_CONTROLLABLE);
inline constexpr auto kAtStart =
    static_cast<GParamFlags>(G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_READY);

void install_properties(void* klass, std::initializer_list<GParamSpec*> specs);

/// Registers an enumeration whose values are `enumerators`.
GType enum_type(const char* name, std::vector<GEnumValue> enumerators);

void describe(void* klass, const char* name, const char* classes, const char* description);
void add_pad_template(void* klass, const char* name, GstPadDirection direction,
                      const std::string& caps, GType pad_type = GST_TYPE_PAD);

/// Sets up the debug category and the meta. Each plugin calls it first.
void initialise_plugin(const char* category);

}  // namespace saliency::gst
