// SPDX-License-Identifier: LGPL-2.1-or-later

#include "interrupt.h"

#include <atomic>

namespace saliency::tool {
namespace {

std::atomic<int> held_back = 0;

void hold_back(int signal) {
  held_back = signal;
}

}  // namespace

InterruptGuard::InterruptGuard() {
  for (size_t i = 0; i < kSignals.size(); ++i) {
    handlers_[i] = std::signal(kSignals[i], hold_back);
    // What the process was told to ignore, as by nohup, stays ignored.
    if (handlers_[i] == SIG_IGN && kSignals[i] != SIGINT)
      static_cast<void>(std::signal(kSignals[i], SIG_IGN));
  }
}

InterruptGuard::~InterruptGuard() {
  for (size_t i = 0; i < kSignals.size(); ++i)
    static_cast<void>(std::signal(kSignals[i], handlers_[i]));
}

bool interrupted() {
  return held_back != 0;
}

void check_interrupt() {
  if (interrupted()) throw Interrupted{held_back};
}

}  // namespace saliency::tool
