// SPDX-License-Identifier: LGPL-2.1-or-later

#pragma once

#include <array>
#include <csignal>

namespace saliency::tool {

/// What check_interrupt() throws. It is no std::exception, so that it ends a whole batch.
struct Interrupted {
  int signal;
};

/// While one lives, Ctrl-C and its kin do not end the process, so that it can tidy up first.
class InterruptGuard {
 public:
  InterruptGuard();
  ~InterruptGuard();
  InterruptGuard(const InterruptGuard&) = delete;
  InterruptGuard& operator=(const InterruptGuard&) = delete;

 private:
  static constexpr std::array kSignals{SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE};
  std::array<void (*)(int), kSignals.size()> handlers_{};
};

/// Whether a guard has held such a signal back.
bool interrupted();
void check_interrupt();

}  // namespace saliency::tool
