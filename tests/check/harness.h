// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <gst/check/gstharness.h>

#include <optional>
#include <string>

#include "common/map_meta.h"
#include "common/region_meta.h"
#include "support/pictures.h"
#include "support/scratch.h"
#include "video/video.h"

namespace saliency::test {

using gst::Owned;

/// Raw video caps. `more` is further fields, each after a comma.
std::string caps_of(const std::string& format, Size size,
                    const std::string& more = ",framerate=30/1");
GstVideoInfo info_of(const std::string& caps);

/// A buffer of these caps. With `padded`, it has a video meta, wider rows and more lines.
Owned<GstBuffer> buffer_of(const std::string& caps, const Painting& painting, bool padded = false);
Owned<GstBuffer> with_map(Owned<GstBuffer> buffer, const Density& density, Size size);
std::string bytes_of(GstBuffer* buffer);

GstEvent* orientation_event(const char* orientation);
/// The image-orientation of a tag event; empty if it has none.
std::string orientation_in(GstEvent* tag_event);
/// A whole number of a structure; INT_MIN if it is missing.
int field(const GstStructure* structure, const char* name);

/// A GstHarness around one element or a launch line, with a bus of its own.
class Harness {
 public:
  explicit Harness(const std::string& launch, const std::string& caps = {});
  ~Harness();
  Harness(const Harness&) = delete;
  Harness& operator=(const Harness&) = delete;

  GstHarness* raw() const { return harness_; }
  void set_caps(const std::string& caps);
  /// Sets a property of the first element that has it.
  void set(const char* name, const std::string& value);
  /// Sends a flush and a new segment, as a seek does.
  void flush();
  void finish();

  /// Gives the buffer the next frame's time, unless timing is off, and pushes it.
  GstFlowReturn push(Owned<GstBuffer> buffer);
  /// Null if nothing is waiting.
  Owned<GstBuffer> pull();
  Owned<GstBuffer> run(Owned<GstBuffer> buffer);
  Owned<GstBuffer> run(const Painting& painting) { return run(buffer_of(caps_, painting)); }
  /// Runs a frame and returns its map; an empty one, and a failure, if it has none.
  Density analyse(Owned<GstBuffer> buffer);
  Density analyse(const Painting& painting) { return analyse(buffer_of(caps_, painting)); }

  GstVideoInfo out_info() const;
  std::optional<Density> map_of(GstBuffer* buffer) const;
  /// The texts of the errors or warnings that have been posted since the last look at the bus.
  std::vector<std::string> complaints(GstMessageType type);
  std::vector<Owned<GstStructure>> element_messages();

  bool timed = true;
  uint64_t frames = 0;

 private:
  GstHarness* harness_;
  Owned<GstBus> bus_{gst_bus_new()};
  std::string caps_;
};

/// A whole pipeline, whose appsinks keep what they are given.
class Pipeline {
 public:
  explicit Pipeline(const std::string& launch);
  ~Pipeline();
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;

  GstElement* raw() const { return pipeline_.get(); }
  Owned<GstElement> element(const char* name) const;
  /// Plays to the end. Returns the first error's text, or an empty one.
  std::string run();
  /// The text of the next such message: empty for EOS, and a complaint if none comes.
  std::string wait_for(int types) const;
  /// Null at the end.
  Owned<GstSample> pull(const char* sink) const;

 private:
  Owned<GstElement> pipeline_;
};

std::optional<Density> map_of(GstSample* sample);

}  // namespace saliency::test
