// SPDX-License-Identifier: LGPL-2.1-or-later

#include "core/thread_pool.h"

#include <glib.h>

#include <utility>

namespace saliency {

ThreadPool::ThreadPool(int threads) {
  if (threads == 0) threads = static_cast<int>(g_get_num_processors());
  for (int thread = 1; thread < threads; ++thread) {
    try {
      workers_.emplace_back([this, thread] {
        std::unique_lock lock(mutex_);
        while (!stopping_) {
          drain(lock, thread);
          wake_.wait(lock, [this] { return stopping_ || next_ < count_; });
        }
      });
    } catch (const std::system_error&) {
      break;  // The system has no more threads; fewer give the same results.
    }
  }
}

ThreadPool::~ThreadPool() {
  const std::lock_guard lock(mutex_);
  stopping_ = true;
  wake_.notify_all();
}

void ThreadPool::share(int count, const std::function<void(int, int)>& task) {
  std::unique_lock lock(mutex_);
  task_ = &task;
  next_ = 0;
  count_ = count;
  wake_.notify_all();
  drain(lock, 0);
  finished_.wait(lock, [this] { return running_ == 0; });
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void ThreadPool::drain(std::unique_lock<std::mutex>& lock, int thread) {
  while (next_ < count_) {
    const int item = next_++;
    ++running_;
    lock.unlock();
    std::exception_ptr failure;
    try {
      (*task_)(item, thread);
    } catch (...) {
      failure = std::current_exception();
    }
    lock.lock();
    if (failure && !failure_) {
      failure_ = failure;
      next_ = count_;
    }
    --running_;
  }
  finished_.notify_all();
}

}  // namespace saliency
