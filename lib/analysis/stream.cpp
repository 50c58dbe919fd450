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
  if (failure || fresh_) return;  // A restart came meanwhile.
  // One stall, such as a first frame's or a busy machine's, does not make a model slow.
  seconds_ += (std::min(spent, 3 * seconds_ + 0.002) - seconds_) / 4;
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
  constexpr double kHoldSeconds = 10;
  const double load = cost / period;
  lateness_ += ((late ? 1 : 0) - lateness_) / 8;
  // A light analysis is not why a pipeline is late, and moving it would not help.
  hold_ = lateness_ > 0.6 && load > 0.15 ? kHoldSeconds : std::max(hold_ - period, 0.0);
  background_ = hold_ > 0 || load > (background_ ? 0.45 : 0.7);
  return background_;
}

}  // namespace saliency
