// SPDX-License-Identifier: LGPL-2.1-or-later

// GLib's locks and GStreamer's reference counts are in libraries that ThreadSanitizer cannot see
// into. These stand-ins call the real functions and tell it what order they impose.
#include <dlfcn.h>
#include <gst/gst.h>
#include <sanitizer/tsan_interface.h>

#define REAL(name) \
  static const auto real = reinterpret_cast<decltype(&(name))>(dlsym(RTLD_NEXT, #name))

void g_mutex_lock(GMutex* mutex) {
  REAL(g_mutex_lock);
  real(mutex);
  __tsan_acquire(mutex);
}

void g_mutex_unlock(GMutex* mutex) {
  REAL(g_mutex_unlock);
  __tsan_release(mutex);
  real(mutex);
}

void g_cond_wait(GCond* cond, GMutex* mutex) {
  REAL(g_cond_wait);
  __tsan_release(mutex);
  real(cond, mutex);
  __tsan_acquire(mutex);
}

gboolean g_cond_wait_until(GCond* cond, GMutex* mutex, gint64 end_time) {
  REAL(g_cond_wait_until);
  __tsan_release(mutex);
  const gboolean signalled = real(cond, mutex, end_time);
  __tsan_acquire(mutex);
  return signalled;
}

// Whoever next finds a buffer unshared, as a pool does, comes after all who have let go of it.
void gst_mini_object_unref(GstMiniObject* mini_object) {
  REAL(gst_mini_object_unref);
  __tsan_release(mini_object);
  real(mini_object);
}

gboolean gst_mini_object_is_writable(const GstMiniObject* mini_object) {
  REAL(gst_mini_object_is_writable);
  const gboolean writable = real(mini_object);
  if (writable) __tsan_acquire(const_cast<GstMiniObject*>(mini_object));
  return writable;
}
