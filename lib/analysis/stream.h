// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>

#include "analysis/mapper.h"
#include "core/recycler.h"

namespace saliency {

struct StampedDensity {
  Density density;
  uint64_t stamp = 0;  ///< As given with its scene.
  double seconds = 0;  ///< How long it took to make from its scene.
};

/// A Mapper that can also work in the background, where it takes only the newest scene, so that
/// nothing queues up. Its thread starts when it is first needed. One thread at a time may call it.
class Stream {
 public:
  Stream() = default;
  ~Stream();
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;

  /// Drops the latest map, and any that is under way. Never waits for the worker.
  void restart(std::shared_ptr<const Model> model);

  /// Analyses `scene`, at once or in the background. It may be swapped with an older scene, whose
  /// memory the caller can reuse. Rethrows what this analysis or an earlier one threw.
  void analyse(Scene& scene, uint64_t stamp, const AnalyserOptions& options, bool background);

  /// The newest finished map, or null.
  std::shared_ptr<const StampedDensity> latest() const;

  /// The seconds that an analysis takes lately; a guess before the first.
  double seconds() const;

 private:
  struct Task {
    Scene scene;
    uint64_t stamp = 0;
    AnalyserOptions options;
  };

  void run(const Task& task, std::unique_lock<std::mutex>& lock);
  void work();

  // These belong to whichever thread has set busy_.
  std::optional<Mapper> mapper_;
  Task current_;
  Recycler<StampedDensity> results_;

  mutable std::mutex mutex_;  // Guards everything up to worker_.
  std::condition_variable changed_;
  std::shared_ptr<const Model> model_;
  Task waiting_;
  bool has_waiting_ = false;
  bool busy_ = false;
  bool fresh_ = true;
  bool stopping_ = false;
  double seconds_ = 0;
  std::shared_ptr<const StampedDensity> latest_;
  std::exception_ptr failure_;
  std::jthread worker_;
};

/// Decides when a live stream's analysis moves to the background, and when it comes back.
class Pacer {
 public:
  /// `cost` is the time of an analysis, `period` the time between frames, and `late` whether frames
  /// are reaching their sink late.
  bool use_background(double cost, double period, bool late);

 private:
  bool background_ = false;
  double lateness_ = 0;  // The recent share of late frames.
  double hold_ = 0;      // Seconds for which lateness keeps it in the background.
};

}  // namespace saliency
