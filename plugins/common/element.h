// SPDX-License-Identifier: LGPL-2.1-or-later

// What joins a GObject to the C++ object that does its work.
#pragma once

#include <gst/gst.h>

#include <exception>
#include <source_location>
#include <string>

#include "video/owned.h"

// GST_DEBUG_OBJECT and its kin log to the category of the element whose code calls them.
#define GST_CAT_DEFAULT debug_category()

namespace saliency::gst {

/// An error or a warning for the bus.
struct Complaint {
  GQuark domain;
  int code;
  const char* sentence;  ///< What went wrong, for the user.
  std::string cause;     ///< Why, which follows the sentence.
  std::string detail{};  ///< For the debug text, beside the element's formats.
};

class Element {
 public:
  explicit Element(void* element) : element_(static_cast<GstElement*>(element)) {}
  virtual ~Element() = default;
  Element(const Element&) = delete;
  Element& operator=(const Element&) = delete;

  GstElement* element() const { return element_; }
  GstDebugCategory* debug_category() const { return category_; }
  /// Finishes construction: takes the element's category, and gives each property its default.
  void initialise(GstDebugCategory* category, void* klass);

  /// Brings properties that a GstController drives up to a frame's time.
  void follow_controllers(const GstSegment& segment, GstClockTime pts) const;

  /// `type` is GST_MESSAGE_ERROR or GST_MESSAGE_WARNING.
  void post(GstMessageType type, const Complaint& complaint,
            std::source_location where = std::source_location::current()) const;

  /// Runs `step`. An exception becomes an element error and gives `failure`.
  template <typename Result, typename Step>
  Result guarded(Result failure, const Step& step,
                 std::source_location where = std::source_location::current()) const noexcept {
    try {
      return step();
    } catch (const std::exception& error) {
      post_exception(error, where);
      return failure;
    }
  }

 private:
  void post_exception(const std::exception& error, std::source_location caught) const;

  GstElement* element_;
  GstDebugCategory* category_ = nullptr;
};

/// At the log level, says how long an element has spent on a frame when this goes out of scope.
class FrameTimer {
 public:
  FrameTimer(const Element& element, GstBuffer* frame);
  ~FrameTimer();
  FrameTimer(const FrameTimer&) = delete;
  FrameTimer& operator=(const FrameTimer&) = delete;

 private:
  const Element& element_;
  GstClockTime pts_;
  GstClockTime start_ = GST_CLOCK_TIME_NONE;  // The clock is read only if the log is on.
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

/// Read and write the field that a property was installed with; see properties.h.
void set_field(Element& owner, GParamSpec* spec, const GValue* value);
void get_field(const Element& owner, GParamSpec* spec, GValue* value);

/// Gives a type the GstPreset interface, unless it inherits it, and returns the type.
GType with_presets(GType type);

/// The debug category of the element `Impl`, which has the element's name.
template <typename Impl>
GstDebugCategory* category_of() {
  static GstDebugCategory* const category = [] {
    GstDebugCategory* made = nullptr;
    GST_DEBUG_CATEGORY_INIT(made, Impl::kName, 0, Impl::kName);
    return made;
  }();
  return category;
}

/// Registers the GType for `Impl`, which gives Parent, ParentClass, kTypeName, parent_type() and
/// class_init(). An abstract `Impl` gives an abstract type; any other has a kName too.
template <typename Impl>
GType type_of() {
  using Object = Instance<typename Impl::Parent>;
  const auto class_init = [](gpointer klass, gpointer) {
    GObjectClass* object_class = G_OBJECT_CLASS(klass);
    object_class->set_property = [](GObject* object, guint, const GValue* value, GParamSpec* spec) {
      set_field(self<Impl>(object), spec, value);
    };
    object_class->get_property = [](GObject* object, guint, GValue* value, GParamSpec* spec) {
      get_field(self<Impl>(object), spec, value);
    };
    if constexpr (!std::is_abstract_v<Impl>) {
      category_of<Impl>();
      object_class->finalize = [](GObject* object) {
        delete &self<Impl>(object);
        G_OBJECT_CLASS(g_type_class_peek(Impl::parent_type()))->finalize(object);
      };
    }
    Impl::class_init(static_cast<typename Impl::ParentClass*>(klass));
  };
  const auto instance_init = []([[maybe_unused]] GTypeInstance* instance,
                                [[maybe_unused]] gpointer klass) {
    if constexpr (!std::is_abstract_v<Impl>) {
      auto* object = reinterpret_cast<Object*>(instance);
      object->self = new Impl(&object->parent);
      object->self->initialise(category_of<Impl>(), klass);
    }
  };
  static const GType type = with_presets(g_type_register_static_simple(
      Impl::parent_type(), Impl::kTypeName, sizeof(typename Impl::ParentClass), class_init,
      sizeof(Object), instance_init,
      std::is_abstract_v<Impl> ? G_TYPE_FLAG_ABSTRACT : GTypeFlags{}));
  return type;
}

template <typename Impl>
bool register_element(GstPlugin* plugin) {
  return gst_element_register(plugin, Impl::kName, GST_RANK_NONE, type_of<Impl>()) != FALSE;
}

void describe(void* klass, const char* name, const char* classes, const char* description);
void add_pad_template(void* klass, const char* name, GstPadDirection direction,
                      const std::string& caps, GType pad_type = GST_TYPE_PAD);

}  // namespace saliency::gst
