// SPDX-License-Identifier: LGPL-2.1-or-later

#include "analysis/stream.h"

#include <chrono>
#include <utility>

namespace saliency {

Stream::~Stream() {
  const std::lock_guard lock(mutex_);
  stopping_ = true;
  changed_.notify_all();
}

void Stream::restart(std::shared_ptr<const Model> model) {
  // The speed that is assumed until a model has been timed. Less starts more in the background.
  constexpr double kMultiplyAddsPerSecond = 1e11;
  const std::lock_guard lock(mutex_);
  if (model != model_) seconds_ = model->cost() / kMultiplyAddsPerSecond;
  model_ = std::move(model);
  has_waiting_ = false;
  fresh_ = true;
  latest_.reset();
}

void Stream::run(const Task& task, std::unique_lock<std::mutex>& lock) {
  const bool fresh = std::exchange(fresh_, false);
  const std::shared_ptr<const Model> model = model_;
  busy_ = true;
  lock.unlock();

  const auto start = std::chrono::steady_clock::now();
  std::shared_ptr<StampedDensity> result;
  std::exception_ptr failure;
  try {
    if (!mapper_ || mapper_->model() != model) mapper_.emplace(model);
    if (fresh) mapper_->forget();
    result = results_.take();
    result->density = mapper_->map(task.scene, task.options);
    result->stamp = task.stamp;
  } catch (...) {
    failure = std::current_exception();
  }
  const double spent =
      std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();

  lock.lock();
  busy_ = false;
  changed_.notify_all();
  if (failure) failure_ = failure;
  if (failure || fresh_) return;  // fresh_ means that a restart has made this map stale.
  // One stall, such as a first frame's or a busy machine's, does not make a model slow.
  // So a time counts for at most kMostGrowth times the estimate, plus kSlackSeconds.
  constexpr int kMostGrowth = 3;
  constexpr double kSlackSeconds = 0.002;
  constexpr int kAveragedRuns = 4;  // More gives a steadier estimate that adapts later.
  seconds_ += (std::min(spent, kMostGrowth * seconds_ + kSlackSeconds) - seconds_) / kAveragedRuns;
  result->seconds = spent;
  latest_ = std::move(result);
}

void Stream::work() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [this] { return stopping_ || has_waiting_; });
    if (stopping_) return;
    std::swap(current_, waiting_);
    has_waiting_ = false;
    run(current_, lock);
  }
}

void Stream::analyse(Scene& scene, uint64_t stamp, const AnalyserOptions& options,
                     bool background) {
  std::unique_lock lock(mutex_);
  has_waiting_ = false;
  if (!background) changed_.wait(lock, [this] { return !busy_; });
  std::swap(waiting_.scene, scene);
  waiting_.stamp = stamp;
  waiting_.options = options;
  if (background) {
    if (!worker_.joinable()) worker_ = std::jthread([this] { work(); });
    has_waiting_ = true;
    changed_.notify_all();
  } else {
    run(waiting_, lock);
    std::swap(waiting_.scene, scene);  // One scene's memory is enough, and is still in the cache.
  }
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

std::shared_ptr<const StampedDensity> Stream::latest() const {
  const std::lock_guard lock(mutex_);
  return latest_;
}

double Stream::seconds() const {
  const std::lock_guard lock(mutex_);
  return seconds_;
}

bool Pacer::use_background(double cost, double period, bool late) {
  // The load is the share of a frame's time that its analysis takes. The gap between these two
  // thresholds keeps a load near one of them from switching back and forth.
  constexpr double kEnterLoad = 0.7;
  constexpr double kLeaveLoad = 0.45;
  // More ignores longer bursts of late frames, and reacts later.
  constexpr int kAveragedFrames = 8;
  constexpr double kMostLateness = 0.6;  // A greater share of late frames moves the analysis too.
  constexpr double kLightLoad = 0.15;    // A lighter analysis is not why a pipeline is late.
  constexpr double kHoldSeconds = 10;  // How long lateness keeps it there. Less tries again sooner.
  const double load = cost / period;
  lateness_ += ((late ? 1 : 0) - lateness_) / kAveragedFrames;
  hold_ =
      lateness_ > kMostLateness && load > kLightLoad ? kHoldSeconds : std::max(hold_ - period, 0.0);
  background_ = hold_ > 0 || load > (background_ ? kLeaveLoad : kEnterLoad);
  return background_;
}

}  // namespace saliency
