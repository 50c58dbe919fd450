// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <memory>
#include <mutex>
#include <vector>

namespace saliency {

/// Hands out shared objects and takes them back, with their memory, when the last user lets go.
/// The objects may outlive the recycler and be released on any thread.
template <typename T>
class Recycler {
 public:
  std::shared_ptr<T> take() {
    std::unique_ptr<T> item;
    {
      const std::lock_guard lock(free_->mutex);
      if (!free_->items.empty()) {
        item = std::move(free_->items.back());
        free_->items.pop_back();
      }
    }
    if (!item) item = std::make_unique<T>();
    return {item.release(), [list = free_](T* used) {
              std::unique_ptr<T> returned(used);
              const std::lock_guard lock(list->mutex);
              if (list->items.size() < kKept) list->items.push_back(std::move(returned));
            }};
  }

 private:
  static constexpr size_t kKept = 4;  // Idle objects. More save allocations and hold memory.

  struct FreeList {
    std::mutex mutex;
    std::vector<std::unique_ptr<T>> items;
  };
  std::shared_ptr<FreeList> free_ = std::make_shared<FreeList>();
};

}  // namespace saliency
