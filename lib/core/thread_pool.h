// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <condition_variable>
#include <exception>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace saliency {

/// Runs loops on a fixed number of threads, of which the caller is one: a pool of one starts none.
/// One thread at a time may use a pool.
class ThreadPool {
 public:
  /// 0 takes one thread for each processor that the process may use.
  explicit ThreadPool(int threads = 1);
  ~ThreadPool();
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  int size() const { return static_cast<int>(workers_.size()) + 1; }

  /// Calls `task(item, thread)` for each item below `count`, with `thread` below size(), and
  /// waits. Rethrows the first exception.
  template <typename Task>
  void for_each(int count, const Task& task) {
    if (workers_.empty() || count == 1) {
      for (int item = 0; item < count; ++item) task(item, 0);
    } else {
      share(count, std::cref(task));
    }
  }

 private:
  void share(int count, const std::function<void(int, int)>& task);
  void drain(std::unique_lock<std::mutex>& lock, int thread);

  std::mutex mutex_;  // Guards everything up to workers_.
  std::condition_variable wake_;
  std::condition_variable finished_;
  const std::function<void(int, int)>* task_ = nullptr;
  int next_ = 0;
  int count_ = 0;
  int running_ = 0;
  bool stopping_ = false;
  std::exception_ptr failure_;
  std::vector<std::jthread> workers_;
};

}  // namespace saliency
