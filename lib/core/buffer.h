// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <cstddef>
#include <new>
#include <vector>

namespace saliency {

/// Floats in the widest vector register. Rows are padded to a multiple of this.
inline constexpr int kLanes = 16;

constexpr int round_up(int value, int multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

template <typename T>
struct AlignedAllocator {
  using value_type = T;
  static constexpr std::align_val_t kAlignment{kLanes * sizeof(float)};

  AlignedAllocator() = default;
  template <typename U>
  explicit AlignedAllocator(const AlignedAllocator<U>& /*other*/) {}
  T* allocate(size_t count) { return static_cast<T*>(operator new(count * sizeof(T), kAlignment)); }
  void deallocate(T* data, size_t /*count*/) { operator delete(data, kAlignment); }
  bool operator==(const AlignedAllocator&) const = default;
};

/// A vector that starts on a cache line.
template <typename T>
using Buffer = std::vector<T, AlignedAllocator<T>>;

/// Makes room for `count` items. Working memory never shrinks, so a steady stream never allocates.
template <typename Vector>
auto* grow(Vector& buffer, size_t count) {
  if (buffer.size() < count) buffer.resize(count);
  return buffer.data();
}

}  // namespace saliency
