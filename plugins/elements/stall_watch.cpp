// SPDX-License-Identifier: LGPL-2.1-or-later

#include "elements/stall_watch.h"

#include <condition_variable>
#include <mutex>
#include <utility>

#include "video/owned.h"

namespace saliency::gst {
namespace {

using namespace std::chrono_literals;

constexpr auto kCheckPeriod = 100ms;
// A stall is a wait of at least this long, and of several times the wait for the last frame.
constexpr auto kLeastStall = 1s;
constexpr int kWaitsInAStall = 4;
// A frame that comes this soon after others were given up was held up by them.
constexpr auto kReaction = 300ms;

// A pipeline that is paused, and has prerolled, is meant to stand still.
bool is_waiting_for_data(GstPad* pad) {
  Owned<GstObject> object(gst_object_get_parent(GST_OBJECT(pad)));
  for (; object; object.reset(gst_object_get_parent(object.get()))) {
    GstState state = GST_STATE_NULL;
    if (gst_element_get_state(GST_ELEMENT(object.get()), &state, nullptr, 0) ==
            GST_STATE_CHANGE_ASYNC ||
        state == GST_STATE_PLAYING) {
      return true;
    }
  }
  return false;
}

}  // namespace

StallWatch::StallWatch(GstPad* sink_pad, GiveUp give_up)
    : sink_pad_(sink_pad), give_up_(std::move(give_up)) {
  thread_ = std::jthread([this](const std::stop_token& stop) {
    std::mutex mutex;
    std::condition_variable_any stopping;
    std::unique_lock lock(mutex);
    while (!stopping.wait_for(lock, stop, kCheckPeriod, [&] { return stop.stop_requested(); })) {
      // Whoever holds the lock is at work, or is waiting for this thread to end.
      if (!GST_PAD_STREAM_TRYLOCK(sink_pad_)) continue;
      check();
      GST_PAD_STREAM_UNLOCK(sink_pad_);
    }
  });
}

void StallWatch::check() {
  if (!is_waiting_for_data(sink_pad_)) {
    frame_done();
    stalled_ = false;
  }
  const Clock::duration patience =
      stalled_ ? kReaction : std::max<Clock::duration>(kLeastStall, kWaitsInAStall * last_wait_);
  if (Clock::now() - idle_since_ < patience) return;
  const bool first = !std::exchange(stalled_, true);
  if (give_up_(first)) frame_done();
}

bool StallWatch::frame_arrived() {
  const Clock::duration wait = Clock::now() - idle_since_;
  const bool relieved = std::exchange(stalled_, false) && wait < kReaction + kCheckPeriod;
  last_wait_ = wait;
  return relieved;
}

}  // namespace saliency::gst
