// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <gst/gst.h>

#include <chrono>
#include <functional>
#include <thread>

namespace saliency::gst {

/// Notices when frames stop coming to an element that is holding some back.
///
/// The held frames may be the cause: a tee or a demuxer waits for another branch, whose sink or
/// muxer waits for this one; or a source's pool has run dry. Only another thread can then let some
/// go. The pad's stream lock guards this object, and is held during the callback.
class StallWatch {
 public:
  /// Lets some frames go, and says whether there were any. It is called again and again until a
  /// frame comes; `first` marks the first call of a stall.
  using GiveUp = std::function<bool(bool first)>;

  StallWatch(GstPad* sink_pad, GiveUp give_up);

  /// Call as a frame arrives. Says whether it came because frames were given up.
  bool frame_arrived();
  /// Call after working on a frame, since the wait for the next starts only then.
  void frame_done() { idle_since_ = Clock::now(); }

 private:
  using Clock = std::chrono::steady_clock;

  void check();

  GstPad* sink_pad_;
  GiveUp give_up_;
  Clock::time_point idle_since_ = Clock::now();
  Clock::duration last_wait_{};
  bool stalled_ = false;
  std::jthread thread_;
};

}  // namespace saliency::gst
